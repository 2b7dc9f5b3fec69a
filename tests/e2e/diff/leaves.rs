//! A Kustomization that is not built must hide nothing. `--exit-code` builds them all, and is the judge here.

use super::{changes, commit};
use crate::flux::{checkout, config_map, kustomization, secret, variables_from};
use crate::trace::{deployment, reading};

tests! {
    an_unchanged_kustomization_is_built_if_the_change_needs_it: ["kustomize"],
    the_twin_gets_the_original_of_a_reflected_object: ["kustomize"],
}

fn an_unchanged_kustomization_is_built_if_the_change_needs_it() {
    let child = kustomization("child", "");
    let to_child =
        "patches: [{target: {name: child}, patch: '- {op: replace, path: /kind, value: Kustomization}'}]";
    let optional = "postBuild: {substituteFrom: [{kind: ConfigMap, name: a-vars, optional: true}]}";
    let flux = |version: &str| {
        let labels = format!("{{app.kubernetes.io/part-of: flux, app.kubernetes.io/version: {version}}}");
        format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: flux-system, labels: {labels}}}}}")
    };
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}\n";
    let kept = config_map("kept", "{}")
        .replace("}\ndata", ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}\ndata");
    let uses = |text: &str| config_map("uses", &format!("{{a: '{text}'}}"));
    let (one, two) = (config_map("vars", "{A: one}"), config_map("vars", "{A: two}"));

    // The specs of the Kustomizations `edited` and `other`, the file of `other`, a file before and after, and a word of the report.
    for (edited, other, objects, (file, before, after), word) in [
        ("", "", child.clone(), ("child/a.yaml", uses("old"), uses("new")), "a: new"),
        (
            "",
            to_child,
            child.replace("kind: Kustomization", "kind: Other"),
            ("child/a.yaml", uses("old"), uses("new")),
            "a: new",
        ),
        (
            "",
            "postBuild: {substitute: {K: Kustomization}}",
            child.replace("kind: Kustomization", "kind: ${K}"),
            ("child/a.yaml", uses("old"), uses("new")),
            "a: new",
        ),
        (
            &*variables_from("ConfigMap", "vars"),
            "",
            one.clone(),
            ("edited/a.yaml", uses("old"), uses("${A}")),
            "a: one",
        ),
        (
            optional,
            "namePrefix: a-",
            one.clone(),
            ("edited/a.yaml", uses("old"), uses("${A:=none}")),
            "a: one",
        ),
        (
            "",
            &*variables_from("ConfigMap", "vars"),
            uses("${A}"),
            ("edited/a.yaml", one.clone(), two),
            "a: two",
        ),
        (
            "",
            "",
            deployment("web", "", &reading("db", "a")),
            ("edited/a.yaml", secret("db", "{a: b}"), secret("db", "{a: c}")),
            "read by Deployment",
        ),
        (
            "",
            "",
            namespace.to_owned(),
            ("edited/a.yaml", namespace.to_owned() + &kept, one),
            "it stays in the cluster",
        ),
        (
            "",
            "postBuild: {substitute: {B: b}}",
            uses("${A}"),
            ("edited/a.yaml", flux("v2.8.0"), flux("v2.9.0")),
            "only with this change",
        ),
    ] {
        let root = kustomization("edited", edited) + &kustomization("other", other);
        let sandbox = checkout(&[
            ("root.yaml", &root),
            ("other/a.yaml", &objects),
            ("edited/c.yaml", &config_map("c", "{}")),
            (file, &before),
        ]);
        commit(&sandbox);
        sandbox.write(file, after);
        let [report, whole] = ["", "--exit-code"]
            .map(|flag| sandbox.sh(&format!("unsops diff --flux root.yaml --no-remote-bases {flag}")).stdout);
        assert!(report == whole && report.contains(word), "{objects}\n{report}\n{whole}");
    }
}

fn the_twin_gets_the_original_of_a_reflected_object() {
    let optional = "postBuild: {substituteFrom: [{kind: ConfigMap, name: copy, optional: true}]}";
    let annotation = "annotations: {reflector.v1.k8s.emberstack.com/reflects: flux-system/vars}";
    let sandbox = checkout(&[
        (
            "root.yaml",
            &(kustomization("app", optional) + &kustomization("copy", "") + &kustomization("vars", "")),
        ),
        ("vars/a.yaml", &config_map("vars", "{A: open}")),
        (
            "copy/a.yaml",
            &config_map("copy", "{}").replace("name: copy", &format!("name: copy, {annotation}")),
        ),
        ("app/a.yaml", &config_map("app", "{a: old}")),
    ]);
    commit(&sandbox);
    sandbox.write("app/a.yaml", config_map("app", "{a: '${A:=none}'}"));
    assert_eq!(changes(&sandbox, "--flux root.yaml")[1..], ["- a: old", "+ a: open"]);
}
