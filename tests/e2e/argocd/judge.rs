//! Compares `unsops argocd` on encrypted files with a real Argo CD on their plaintext.

use std::cell::Cell;

use serde_json::{Value, json};

use super::deploy::install;
use super::documents;
use super::folders::write_both;
use super::servers::{ArgoCd, Cluster};
use super::set_ups::commit;
use crate::support::{Sandbox, diff};

/// A chart that prints all its values. A set's Applications show through it what the template has given them.
pub const ECHO: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }}}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  types: {{ range $key, $value := .Values }}{{ $key }}={{ kindOf $value }},{{ end }}.
";

pub struct Judge<'a> {
    argo: ArgoCd<'a>,
    sandbox: &'a Sandbox,
    namespace: &'a str,
    /// The address of `plain/`, which `encrypted/` has as its remote.
    pub url: String,
    names: Cell<usize>,
}

pub fn write_echo_chart(sandbox: &Sandbox, folder: &str) {
    let name = folder.rsplit('/').next().unwrap();
    write_both(
        sandbox,
        &format!("{folder}/Chart.yaml"),
        format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"),
    );
    write_both(sandbox, &format!("{folder}/templates/echo.yaml"), ECHO);
}

impl<'a> Judge<'a> {
    /// Commits `plain/` and `encrypted/`. Argo CD and unsops both get `settings` as `argocd-cm`, and the `secrets`.
    pub fn start(
        cluster: &'a Cluster,
        namespace: &'a str,
        sandbox: &'a Sandbox,
        settings: &Value,
        secrets: &[Value],
    ) -> Self {
        let [url, _] = commit(sandbox);
        sandbox.sh(&format!("git -C encrypted remote add origin {url}")).ok();
        let mut resources = install(&[], &[]);
        let config_map =
            resources.iter_mut().find(|resource| resource["metadata"]["name"] == "argocd-cm").unwrap();
        config_map["data"] = settings.clone();
        let supplied =
            json!({ "kind": "List", "items": ([secrets, std::slice::from_ref(config_map)].concat()) });
        sandbox.write("supplied.json", supplied.to_string());
        let argo = ArgoCd::start(cluster, namespace, &resources, sandbox);
        if !secrets.is_empty() {
            cluster.create(namespace, secrets);
        }
        Self { argo, sandbox, namespace, url, names: Cell::new(0) }
    }

    /// Returns the objects, as JSON, of an Application with these `sources`. `REPO` in them stands for the repository.
    #[track_caller]
    pub fn same(&self, sources: &str) -> String {
        let application = self.application(sources);
        let expected =
            self.argo.manifests(&application).unwrap_or_else(|message| panic!("{sources}: {message}"));
        let actual = documents(&self.ours(&application).ok());
        let [expected, actual] = [as_applied(expected.concat()), actual].map(sorted_text);
        assert!(expected == actual, "{sources}:\n{}", diff(&expected, &actual));
        actual
    }

    /// Both refuse an Application with these `sources`, and unsops says each of `words`.
    #[track_caller]
    pub fn both_refuse(&self, sources: &str, words: &[&str]) {
        let application = self.application(sources);
        self.argo.manifests(&application).expect_err(sources);
        self.ours(&application).refused(&[words, &["Application ", "fix: "]].concat());
    }

    /// Returns how many Applications the set with this `spec` gives, or `None` if both refuse it.
    ///
    /// Its template must name the chart `echo`, so that each Application's `valuesObject` shows in its output.
    #[track_caller]
    pub fn same_set(&self, spec: &Value) -> Option<usize> {
        let spec: Value = serde_json::from_str(&spec.to_string().replace("REPO", &self.url)).unwrap();
        let set = self.definition("ApplicationSet", spec);
        let (outcome, generated) = (self.ours(&set), self.argo.generate(&set));
        let mut names: Vec<&Value> =
            generated.iter().flatten().map(|application| &application["metadata"]["name"]).collect();
        names.sort_by_key(|name| name.to_string());
        // Only the controller refuses two Applications with one name.
        if generated.is_err() || names.windows(2).any(|pair| pair[0] == pair[1]) {
            assert_eq!(outcome.status, Some(1), "{set:#}\n{generated:?}\n{outcome:?}");
            outcome.refused(&["Application", "fix: "]);
            return None;
        }
        assert!(outcome.succeeded(), "{set:#}\n{outcome:?}");
        let expected = generated.unwrap().into_iter().map(|application| {
            let (name, spec) = (application["metadata"]["name"].as_str().unwrap(), &application["spec"]);
            json!([
                format!("{name}-echo"),
                spec["destination"]["namespace"],
                spec["source"]["helm"]["valuesObject"]
            ])
        });
        let actual = documents(&outcome.stdout).into_iter().map(|echo| {
            let values: Value = serde_json::from_str(echo["data"]["values"].as_str().unwrap()).unwrap();
            json!([echo["metadata"]["name"], echo["metadata"]["namespace"], values])
        });
        let (count, [expected, actual]) =
            (expected.len(), [expected.collect(), actual.collect()].map(sorted_text));
        assert!(expected == actual, "{set:#}\n{}", diff(&expected, &actual));
        Some(count)
    }

    /// Argo CD learns of a new Secret only after a moment.
    pub fn knows_clusters(&self, count: usize) -> bool {
        let spec = json!({ "generators": [{ "clusters": {} }], "template": template("a", &json!({})) });
        self.argo
            .generate(&self.definition("ApplicationSet", spec))
            .is_ok_and(|generated| generated.len() == count)
    }

    fn application(&self, sources: &str) -> Value {
        let sources: Value =
            serde_yaml::from_str(&sources.replace("REPO", &format!("'{}'", self.url))).unwrap();
        let mut spec = json!({ "project": "default", "destination": { "server": "https://kubernetes.default.svc", "namespace": "shop" } });
        let field = if sources.is_array() { "sources" } else { "source" };
        spec[field] = sources;
        self.definition("Application", spec)
    }

    fn definition(&self, kind: &str, spec: Value) -> Value {
        self.names.set(self.names.get() + 1);
        let metadata = json!({ "name": format!("app-{}", self.names.get()), "namespace": self.namespace });
        json!({ "apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec })
    }

    fn ours(&self, definition: &Value) -> crate::support::Outcome {
        self.sandbox.write("root.json", definition.to_string());
        let outcome =
            self.sandbox.sh("cd encrypted; unsops argocd - --supply ../supplied.json < ../root.json");
        assert_eq!(self.sandbox.sh("git -C encrypted status --porcelain --ignored").ok(), "");
        outcome
    }
}

/// A template whose Application is called `name`, and gives the chart `echo` these `values`.
pub fn template(name: &str, values: &Value) -> Value {
    json!({
        "metadata": { "name": name },
        "spec": {
            "project": "default",
            "destination": { "server": "https://kubernetes.default.svc", "namespace": "shop" },
            "source": { "repoURL": "REPO", "path": "echo", "helm": { "valuesObject": values } },
        },
    })
}

/// A Secret that declares a cluster. Its address is on a closed port, and Argo CD does not call it for a set.
pub fn cluster_secret(name: &str, port: u16, labels: &Value) -> Value {
    let mut labels = labels.clone();
    labels["argocd.argoproj.io/secret-type"] = json!("cluster");
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": { "name": format!("cluster-{port}"), "labels": labels, "annotations": { "owner": "ops" } },
        "stringData": { "name": name, "server": format!("https://127.0.0.1:{port}"), "config": "{}" },
    })
}

/// Does to the repo-server's answer what the controller would, for the kinds that these tests have.
fn as_applied(mut objects: Vec<Value>) -> Vec<Value> {
    for object in &mut objects {
        let is_cluster_wide = ["ClusterRole", "CustomResourceDefinition", "Namespace"]
            .iter()
            .any(|kind| object["kind"] == *kind);
        let metadata = object["metadata"].as_object_mut().unwrap();
        if is_cluster_wide {
            metadata.remove("namespace");
        } else {
            metadata.entry("namespace").or_insert(json!("shop"));
        }
    }
    let identity =
        |object: &Value| json!([object["kind"], object["metadata"]["namespace"], object["metadata"]["name"]]);
    let is_last = |index: &usize| {
        objects[*index]["metadata"]["name"].is_null()
            || !objects[index + 1..].iter().any(|later| identity(later) == identity(&objects[*index]))
    };
    (0..objects.len()).filter(is_last).map(|index| objects[index].clone()).collect()
}

fn sorted_text(mut values: Vec<Value>) -> String {
    values.iter_mut().for_each(Value::sort_all_objects);
    values.sort_by_key(Value::to_string);
    format!("{:#}", json!(values))
}
