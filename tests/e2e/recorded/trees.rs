//! Sends unsops what kustomize and kpt sent it for a tree. The answer must hold the resources that
//! `sops decrypt` plus `kustomize build` gave.

use std::fs;

use libtest_mimic::Trial;
use regex::Regex;
use serde_json::Value;

use super::{read_text, sandbox_with_demo_key, yaml};
use crate::support::{Outcome, Sandbox, diff, project, snapshot, test};

/// Annotations with these prefixes pass between a host and its function, and the host does not print them.
const HOST_ANNOTATIONS: [&str; 4] =
    ["config.kubernetes.io/", "internal.config.kubernetes.io/", "config.k8s.io/", "kustomize.config.k8s.io/"];
/// This stands in a name for the hash suffix that kustomize adds after the function has run.
const HASH_SUFFIX: &str = "-HASH";

/// How unsops is started.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Function,
    Plugin,
    Kpt,
}

impl Form {
    fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Plugin => "plugin",
            Self::Kpt => "kpt",
        }
    }
}

pub fn tests() -> Vec<Trial> {
    let mut trials = Vec::new();
    for folder in fs::read_dir(project("tests/recorded/trees")).unwrap().map(Result::unwrap) {
        let is_package = folder.path().join("source/Kptfile").exists();
        let forms: &[Form] = if is_package { &[Form::Kpt] } else { &[Form::Function, Form::Plugin] };
        for &form in forms {
            let tree = folder.file_name().into_string().unwrap();
            let name = format!("recorded::{}/{tree}", form.name());
            trials.push(test(name, &[], move || renders_as_the_plain_tree_does(&tree, form)));
        }
    }
    for (tree, form) in [("secrets", Form::Function), ("secrets", Form::Plugin), ("kpt-secrets", Form::Kpt)] {
        let name = format!("recorded::mac/edited-source/{}", form.name());
        trials.push(test(name, &[], move || an_edited_source_is_refused_unless_waived(tree, form)));
    }
    trials
}

fn renders_as_the_plain_tree_does(tree: &str, form: Form) {
    let mut sandbox = sandbox_with_source(tree);
    // Every source file is at hand, so every MAC can be verified.
    sandbox.set("UNSOPS_MAC", "require");
    let resources = printed_resources(replay(&sandbox, tree, form), form);
    if form == Form::Kpt {
        for resource in &resources {
            let path = annotation(resource, "internal.config.kubernetes.io/path").unwrap_or_default();
            assert!(path.contains("/..decrypted: "), "kpt could write plaintext to `{path}`");
        }
    }
    assert_as_expected(resources, tree);
}

fn an_edited_source_is_refused_unless_waived(tree: &str, form: Form) {
    let mut sandbox = sandbox_with_source(tree);
    let edited = sandbox.read("secret.sops.yaml").replace("kind: Secret\n", "kind: Secret\ntype: Edited\n");
    sandbox.write("secret.sops.yaml", edited);
    replay(&sandbox, tree, form).refused(&["secret.sops.yaml", "MAC mismatch", "fix:"]);
    // The recorded input predates the edit, so the waiver gives the recorded result.
    sandbox.set("UNSOPS_MAC", "ignore");
    assert_as_expected(printed_resources(replay(&sandbox, tree, form), form), tree);
}

fn sandbox_with_source(tree: &str) -> Sandbox {
    let sandbox = sandbox_with_demo_key();
    for (path, content) in snapshot(&project(&format!("tests/recorded/trees/{tree}/source"))) {
        sandbox.write(path, content);
    }
    sandbox
}

/// Starts unsops as the host did, on the input that the host sent.
fn replay(sandbox: &Sandbox, tree: &str, form: Form) -> Outcome {
    let input = read_text(&format!("trees/{tree}/{}-input.yaml", form.name()));
    assert!(!input.contains("pw-"), "the recorded input holds plaintext");
    sandbox.write("../input.yaml", input.replace("@PACKAGE@", sandbox.dir.to_str().unwrap()));
    match form {
        Form::Function => sandbox.sh("unsops < ../input.yaml"),
        // kpt does not start its function inside the package.
        Form::Kpt => sandbox.sh("cd ..; unsops < input.yaml"),
        Form::Plugin => {
            let config = read_text(&format!("trees/{tree}/plugin-config.yaml"));
            sandbox.write("functions.yaml", &config);
            sandbox.write("../config.yaml", &config);
            sandbox.sh("KUSTOMIZE_PLUGIN_HOME=$HOME/plugins unsops install").ok();
            let plugin = "$HOME/plugins/unsops/v1/decrypt/Decrypt";
            sandbox.sh(&format!(
                "KUSTOMIZE_PLUGIN_CONFIG_ROOT=$PWD {plugin} $PWD/../config.yaml < ../input.yaml"
            ))
        }
    }
}

/// The resources in unsops's answer that the host would print.
fn printed_resources(outcome: Outcome, form: Form) -> Vec<Value> {
    assert_eq!(outcome.stderr, "");
    let mut resources = yaml::parse(&outcome.ok());
    if form != Form::Plugin {
        let [list] = resources.as_slice() else { panic!("the answer is not one document") };
        assert_eq!(list["kind"], "ResourceList");
        resources = list["items"].as_array().unwrap().clone();
    }
    resources.retain(|resource| annotation(resource, "config.kubernetes.io/local-config").is_none());
    resources
}

fn annotation<'a>(resource: &'a Value, name: &str) -> Option<&'a str> {
    resource["metadata"]["annotations"][name].as_str()
}

fn assert_as_expected(mut resources: Vec<Value>, tree: &str) {
    resources.iter_mut().for_each(finish_as_the_host_does);
    let hash_suffix = Regex::new(r"(?m)-[245-9bcdfghkmt]{10}$").unwrap();
    let recorded = read_text(&format!("trees/{tree}/expected.yaml"));
    let expected = yaml::parse(&hash_suffix.replace_all(&recorded, HASH_SUFFIX));
    assert!(!expected.is_empty(), "the recorded result is empty");
    let (expected, actual) = (to_sorted_json(expected), to_sorted_json(resources));
    assert!(actual == expected, "{}", diff(&expected, &actual));
}

/// Marks a name that is due a hash suffix, and removes the host's annotations.
fn finish_as_the_host_does(resource: &mut Value) {
    let needs_hash = annotation(resource, "kustomize.config.k8s.io/needs-hash") == Some("true")
        || annotation(resource, "internal.config.kubernetes.io/needsHashSuffix") == Some("enabled");
    let metadata = resource["metadata"].as_object_mut().unwrap();
    if needs_hash {
        metadata["name"] = format!("{}{HASH_SUFFIX}", metadata["name"].as_str().unwrap()).into();
    }
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.retain(|name, _| !HOST_ANNOTATIONS.iter().any(|prefix| name.starts_with(prefix)));
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
}

/// kustomize sorts resources and keys when it prints, so their order is not compared.
fn to_sorted_json(mut resources: Vec<Value>) -> String {
    resources
        .sort_by_key(|resource| (resource["kind"].to_string(), resource["metadata"]["name"].to_string()));
    let mut list = Value::Array(resources);
    list.sort_all_objects();
    format!("{list:#}\n")
}
