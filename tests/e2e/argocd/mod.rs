//! unsops under Argo CD: the files in `deploy/argocd`, the plugin's command, and each set-up in a real Argo CD.

mod deploy;
mod folders;
mod plugin;
mod pod;
mod servers;
mod set_ups;

use serde::Deserialize;
use serde_json::Value;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [deploy::tests, plugin::tests, set_ups::tests].into_iter().flat_map(|suite| suite()).collect()
}

fn deployed(name: &str) -> String {
    std::fs::read_to_string(crate::support::project("deploy/argocd").join(name)).unwrap()
}

fn documents(yaml: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(yaml).map(|document| Value::deserialize(document).unwrap()).collect()
}

/// The items of a list that may be missing.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn named<'a>(list: &'a [Value], name: &str) -> Option<&'a Value> {
    list.iter().find(|item| item["name"] == name || item["metadata"]["name"] == name)
}
