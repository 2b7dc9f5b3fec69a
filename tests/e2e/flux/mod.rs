//! `unsops flux`, with the real Flux CLI and the real Helm as judges.

mod artifacts;
mod batches;
mod charts;
mod clusters;
mod faults;
mod fields;
mod generator;
mod git_sources;
pub mod hierarchy;
pub mod judge;
mod makers;
mod oci_sources;
mod post_render;
pub mod releases;
mod secrets;
mod substitution;

use serde::Deserialize;
use serde_json::Value;

use crate::support::Sandbox;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    let suites = [
        batches::tests,
        charts::tests,
        artifacts::tests,
        clusters::tests,
        faults::tests,
        fields::tests,
        git_sources::tests,
        makers::tests,
        oci_sources::tests,
        generator::tests,
        hierarchy::tests,
        post_render::tests,
        releases::tests,
        secrets::tests,
        substitution::tests,
    ];
    suites.into_iter().flat_map(|suite| suite()).collect()
}

pub const DECRYPTION: &str = "decryption: {provider: sops}";

/// A git checkout with `files`, each a path and its content.
pub fn checkout(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q").ok();
    for (path, content) in files {
        sandbox.write(path, content);
    }
    sandbox
}

/// A checkout in which `root.yaml` holds one Kustomization, on the folder `app`.
fn app(spec: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = checkout(files);
    sandbox.write("root.yaml", kustomization("app", spec));
    sandbox
}

/// A Flux Kustomization on the folder called `name`. `spec` holds further lines of its spec.
pub fn kustomization(name: &str, spec: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let source = if spec.contains("sourceRef") { "" } else { source };
    let path = if spec.starts_with("path:") { String::new() } else { format!("path: ./{name}") };
    let spec = format!("interval: 1h\nprune: true\n{path}\n{source}\n{spec}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, &spec)
}

/// An object in the namespace `flux-system`.
fn object(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    let metadata = format!("{{name: {name}, namespace: flux-system}}");
    let spec = spec.replace('\n', "\n  ");
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {metadata}\nspec:\n  {spec}\n")
}

pub fn source(kind: &str, name: &str, spec: &str) -> String {
    object("source.toolkit.fluxcd.io/v1", kind, name, spec)
}

pub fn config_map(name: &str, data: &str) -> String {
    let metadata = format!("{{name: {name}, namespace: flux-system}}");
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata: {data}\n")
}

pub fn secret(name: &str, string_data: &str) -> String {
    config_map(name, string_data).replace("ConfigMap", "Secret").replace("\ndata:", "\nstringData:")
}

/// The line of a spec that takes variables from the object `name`.
pub fn variables_from(kind: &str, name: &str) -> String {
    format!("postBuild: {{substituteFrom: [{{kind: {kind}, name: {name}}}]}}")
}

pub fn parse(stream: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(stream).map(Value::deserialize);
    documents.map(Result::unwrap).filter(|document| !document.is_null()).collect()
}

/// The objects of `unsops flux ARGUMENTS`, which must succeed without a message.
#[track_caller]
fn rendered(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let (objects, said) = rendered_with_messages(sandbox, arguments);
    assert_eq!(said, "", "unsops flux {arguments}");
    objects
}

#[track_caller]
fn rendered_with_messages(sandbox: &Sandbox, arguments: &str) -> (Vec<Value>, String) {
    let outcome = sandbox.sh(&format!("unsops flux {arguments}"));
    let said = outcome.stderr.clone();
    (parse(&outcome.ok()), said)
}

/// The objects of `unsops flux ARGUMENTS`, which must succeed and say each of `words`.
#[track_caller]
fn rendered_with_warning(sandbox: &Sandbox, arguments: &str, words: &[&str]) -> Vec<Value> {
    let (objects, said) = rendered_with_messages(sandbox, arguments);
    for word in words {
        assert!(said.contains(word), "`unsops flux {arguments}` did not say `{word}`:\n{said}");
    }
    objects
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect()
}

/// The last object called `name`.
#[track_caller]
fn find<'a>(objects: &'a [Value], name: &str) -> &'a Value {
    objects.iter().rfind(|object| object["metadata"]["name"] == name).expect(name)
}
