//! unsops and Argo CD: the files in `deploy/argocd`, the plugin's command, each set-up in a real Argo CD, and `unsops argocd`.

mod deploy;
mod faults;
mod folders;
mod hierarchy;
pub mod judge;
mod plugin;
mod pod;
mod review;
pub mod servers;
mod set_ups;
mod sets;
mod sources;

use serde::Deserialize;
use serde_json::Value;

use crate::support::Sandbox;

/// The address of the repository that [`repository`] makes.
pub const URL: &str = "https://git.example.test/cluster.git";
pub const HOME: &str = "server: 'https://kubernetes.default.svc'";

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [
        deploy::tests,
        faults::tests,
        hierarchy::tests,
        plugin::tests,
        review::tests,
        set_ups::tests,
        sets::tests,
        sources::tests,
    ]
    .into_iter()
    .flat_map(|suite| suite())
    .collect()
}

fn deployed(name: &str) -> String {
    std::fs::read_to_string(crate::support::project("deploy/argocd").join(name)).unwrap()
}

fn documents(yaml: &str) -> Vec<Value> {
    let all = serde_yaml::Deserializer::from_str(yaml).map(|document| Value::deserialize(document).unwrap());
    all.filter(|document| !document.is_null()).collect()
}

/// The items of a list that may be missing.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn named<'a>(list: &'a [Value], name: &str) -> Option<&'a Value> {
    list.iter().find(|item| item["name"] == name || item["metadata"]["name"] == name)
}

/// A git repository with these files, which has [`URL`] as its remote.
pub fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("git init -q -b main; git remote add origin {URL}")).ok();
    files.iter().for_each(|(path, content)| sandbox.write(path, content));
    sandbox
}

/// An Application for the namespace `shop`. `source` holds the fields of its source in this repository.
pub fn application(name: &str, source: &str) -> String {
    let spec = format!(
        "project: default, destination: {{{HOME}, namespace: shop}}, source: {{repoURL: '{URL}', {source}}}"
    );
    definition("Application", name, &spec)
}

pub fn definition(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}, namespace: argocd}}\nspec: {{{spec}}}\n"
    )
}

/// `NAMESPACE/NAME` of each object that `unsops argocd ARGUMENTS` prints.
#[track_caller]
fn rendered(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let objects = documents(&sandbox.sh(&format!("unsops argocd {arguments}")).ok());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    objects
        .iter()
        .map(|object| text(&object["metadata"]["namespace"]) + "/" + &text(&object["metadata"]["name"]))
        .collect()
}
