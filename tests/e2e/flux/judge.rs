//! Renders a cluster with the real Flux CLI, and shares no code with unsops.
//!
//! The CLI builds one Kustomization, decrypts nothing and skips `substituteFrom`. So it gets a decrypted copy of the
//! checkout, and each spec with its variables written out.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::parse;
use crate::support::{Sandbox, diff, snapshot};

/// The CLI retypes the values under `stringData`, so that the string "123" becomes a number. The controller does not.
const STRING_DATA_ALIAS: &str = "stringDatX";

pub struct Judge<'a> {
    sandbox: &'a Sandbox,
    /// Further flags for `flux build`.
    pub flags: &'a str,
    /// The output for each Kustomization, as it was given to the CLI.
    builds: HashMap<String, Vec<Value>>,
}

impl<'a> Judge<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let copy = "rm -rf ../copy; cp -R . ../copy; cd ../copy; rm -rf .git";
        let decrypt = "for file in $(grep -rl AES256_GCM .); do sops decrypt -i $file; done";
        let rename = format!("find . -type f | xargs perl -pi -e 's/stringData:/{STRING_DATA_ALIAS}:/'");
        sandbox.sh(&format!("{copy}; {decrypt}; {rename}")).ok();
        Self { sandbox, flags: "", builds: HashMap::new() }
    }

    /// The objects of each Kustomization below `path`, followed by those of its children, or else the CLI's error.
    pub fn cluster(&mut self, path: &str) -> Result<Vec<Value>, String> {
        let mut roots = if self.sandbox.dir.join(path).is_dir() {
            parse(&super::kustomization("flux-system", &format!("path: ./{path}")))
        } else {
            parse(&self.sandbox.read(path)).into_iter().filter(is_kustomization).collect()
        };
        let mut known = Vec::new();
        loop {
            let (mut objects, mut seen) = (Vec::new(), HashSet::new());
            for root in &roots {
                self.visit(root, &known, &mut seen, &mut objects)?;
            }
            if objects == known {
                return Ok(objects);
            }
            for root in &mut roots {
                if let Some(rendered) = objects.iter().find(|object| id(object) == id(root)) {
                    root.clone_from(rendered);
                }
            }
            known = objects;
        }
    }

    fn visit(
        &mut self,
        kustomization: &Value,
        known: &[Value],
        seen: &mut HashSet<String>,
        objects: &mut Vec<Value>,
    ) -> Result<(), String> {
        if seen.insert(id(kustomization))
            && let Some(complete) = self.with_variables(kustomization, known)
        {
            let own = self.build(&complete)?;
            objects.extend(own.iter().cloned());
            for child in own.iter().filter(|object| is_kustomization(object)) {
                self.visit(child, known, seen, objects)?;
            }
        }
        Ok(())
    }

    /// Moves the values of `substituteFrom` under `substitute`. Returns `None` while a required object is not known.
    fn with_variables(&self, kustomization: &Value, known: &[Value]) -> Option<Value> {
        let post_build = &kustomization["spec"]["postBuild"];
        let mut variables = Map::new();
        for entry in post_build["substituteFrom"].as_array().into_iter().flatten() {
            let metadata =
                json!({"name": entry["name"], "namespace": kustomization["metadata"]["namespace"]});
            let wanted = id(&json!({"kind": entry["kind"], "metadata": metadata}));
            let Some(object) = known.iter().find(|object| id(object) == wanted) else {
                if entry["optional"] == true {
                    continue;
                }
                return None;
            };
            for (name, value) in pairs(&object["data"]) {
                let decode = || self.sandbox.sh(&format!("echo {value} | base64 -d")).ok().into();
                variables.insert(name, if object["kind"] == "Secret" { decode() } else { value.clone() });
            }
            variables.extend(pairs(&object["stringData"]));
        }
        variables.extend(pairs(&post_build["substitute"]));
        let mut complete = kustomization.clone();
        if !post_build.is_null() {
            complete["spec"]["postBuild"] = json!({ "substitute": variables });
        }
        Some(complete)
    }

    pub fn build(&mut self, kustomization: &Value) -> Result<Vec<Value>, String> {
        let text = kustomization.to_string().replace("stringData:", &format!("{STRING_DATA_ALIAS}:"));
        if let Some(objects) = self.builds.get(&text) {
            return Ok(objects.clone());
        }
        self.sandbox.write("../kustomization.json", &text);
        let Value::Object(metadata) = &kustomization["metadata"] else { panic!("{text}") };
        let outcome = self.sandbox.sh(&format!(
            "flux build kustomization {} -n {} --path ../copy/{} --kustomization-file ../kustomization.json \
             --dry-run --ignore-paths .git/ {}",
            metadata["name"], metadata["namespace"], kustomization["spec"]["path"], self.flags
        ));
        if !outcome.succeeded() {
            return Err(outcome.stderr);
        }
        let objects = parse(&outcome.stdout.replace(STRING_DATA_ALIAS, "stringData"));
        self.builds.insert(text, objects.clone());
        Ok(objects)
    }
}

fn is_kustomization(object: &Value) -> bool {
    object["apiVersion"].as_str().is_some_and(|version| version.starts_with("kustomize.toolkit.fluxcd.io/"))
}

fn id(object: &Value) -> String {
    format!("{} {} {}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"])
}

fn pairs(map: &Value) -> Map<String, Value> {
    map.as_object().cloned().unwrap_or_default()
}

#[track_caller]
pub fn assert_same_objects(expected: &[Value], actual: &[Value], context: &str) {
    let [expected_text, actual_text] = [expected, actual].map(|all| serde_yaml::to_string(all).unwrap());
    assert!(expected == actual, "{context}\n{}", diff(&expected_text, &actual_text));
}

/// Renders `path` with both, and returns the objects on which they agree. unsops must leave no trace.
#[track_caller]
pub fn agreed(sandbox: &Sandbox, path: &str) -> Vec<Value> {
    let expected = Judge::new(sandbox).cluster(path).unwrap();
    let before = snapshot(&sandbox.dir);
    let actual = parse(&sandbox.sh(&format!("unsops flux {path}")).ok());
    assert_same_objects(&expected, &actual, path);
    assert!(snapshot(&sandbox.dir) == before && sandbox.tmp_is_empty());
    actual
}

/// Both must fail on `root.yaml`, and unsops must say each of `words`.
#[track_caller]
pub fn both_refuse(sandbox: &Sandbox, words: &[&str]) {
    let verdict = Judge::new(sandbox).cluster("root.yaml");
    assert!(verdict.is_err(), "Flux renders this: {verdict:#?}");
    sandbox.sh("unsops flux root.yaml").refused(words);
}
