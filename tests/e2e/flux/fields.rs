//! No field of a spec is ignored unknowingly.

use serde_json::{Value, json};

use super::releases::release;
use super::{checkout, kustomization, parse};

tests! {
    every_field_of_fluxs_own_definitions_is_known: ["flux", "kustomize", "helm"],
    an_unknown_field_is_a_gap_by_name: ["kustomize"],
}

const UNKNOWN: &str = "madeUp";

/// A value with every field that `schema` has.
fn with_all_fields(schema: &Value) -> Value {
    match (&schema["properties"], &schema["items"]) {
        (Value::Object(fields), _) => {
            fields.iter().map(|(name, field)| (name.clone(), with_all_fields(field))).collect()
        }
        (_, items @ Value::Object(_)) => json!([with_all_fields(items)]),
        _ => json!("a"),
    }
}

/// The manifest that has unsops read the object `subject` of `kind`. The first two kinds need none.
fn reader_of(kind: &str) -> Option<String> {
    let chart_in =
        |source: &str| release("reader", &format!("chart: {{spec: {{chart: c, sourceRef: {source}}}}}"));
    let reference = format!("{{kind: {kind}, name: subject}}");
    Some(match kind {
        "Kustomization" | "HelmRelease" => String::new(),
        "GitRepository" | "OCIRepository" | "Bucket" => {
            kustomization("reader", &format!("sourceRef: {reference}"))
        }
        "ArtifactGenerator" => kustomization("reader", "sourceRef: {kind: ExternalArtifact, name: a}"),
        "HelmRepository" => chart_in(&reference),
        "HelmChart" => release("reader", &format!("chartRef: {reference}")),
        _ => return None,
    })
}

/// Each object gets one made-up field too, which proves that unsops has looked at its fields.
fn every_field_of_fluxs_own_definitions_is_known() {
    let sandbox = checkout(&[]);
    let installation = parse(&sandbox.sh("flux install --export --components-extra=source-watcher").ok());
    let mut checked = Vec::new();
    for definition in installation.iter().filter(|object| object["kind"] == "CustomResourceDefinition") {
        let (kind, group) =
            (definition["spec"]["names"]["kind"].as_str().unwrap(), &definition["spec"]["group"]);
        let Some(reader) = reader_of(kind) else { continue };
        for version in definition["spec"]["versions"].as_array().unwrap() {
            let mut spec = with_all_fields(&version["schema"]["openAPIV3Schema"]["properties"]["spec"]);
            spec[UNKNOWN] = true.into();
            let api_version = format!("{}/{}", group.as_str().unwrap(), version["name"].as_str().unwrap());
            let metadata = json!({"name": "subject", "namespace": "flux-system"});
            let subject =
                json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
            sandbox.write(
                "cluster/a.yaml",
                format!("{reader}---\n{}", serde_yaml::to_string(&subject).unwrap()),
            );
            let said =
                sandbox.sh("unsops flux cluster --helm").refused(&[&format!("`spec.{UNKNOWN}` of a {kind}")]);
            assert_eq!(said.matches("does not know the field").count(), 1, "{said}");
        }
        checked.push(kind);
    }
    assert_eq!(checked.len(), 8, "{checked:?}");
}

fn an_unknown_field_is_a_gap_by_name() {
    let sandbox = checkout(&[("app/a.yaml", "")]);
    for (spec, words) in [
        (
            "postBuild: {substituteFrom: [{kind: Secret, name: a, optinal: true}]}",
            "`spec.postBuild.substituteFrom.optinal`",
        ),
        ("patchesStrategicMerge: [{kind: Secret}]", "move its patches to `patches`"),
    ] {
        sandbox.write("root.yaml", kustomization("app", spec));
        sandbox.sh("unsops flux root.yaml").refused(&["root.yaml", "flux-system/app", words]);
    }
}
