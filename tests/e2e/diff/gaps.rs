//! What the report and the exit status say when a part of the cluster does not render.

use serde_json::{Value, json};

use super::{changes, commit, failed, shown};
use crate::flux::hierarchy::cluster;
use crate::flux::releases::{release, with_release};
use crate::flux::{checkout, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    a_new_gap_fails_and_the_rest_is_compared: ["kustomize", "sops"],
    an_old_gap_fails_only_if_its_inputs_are_edited: ["kustomize", "sops"],
    a_missing_artifact_may_be_made_from_any_file: ["kustomize"],
    what_fails_only_in_the_base_is_added: ["kustomize", "sops"],
    a_failed_release_leaves_its_kustomization_in_the_report: ["kustomize", "helm"],
    a_reason_shows_no_value_of_a_plain_secret: ["kustomize", "sops"],
    a_tracked_source_that_is_new_is_missing_in_the_base: ["kustomize"],
    a_plain_build_can_be_a_gap: ["kustomize"],
}

const BROKEN: &str = "a: [";

fn status(sandbox: &Sandbox, arguments: &str) -> Option<i32> {
    sandbox.sh(&format!("unsops diff {arguments}")).leaks_nothing().status
}

fn a_new_gap_fails_and_the_rest_is_compared() {
    let sandbox = cluster();
    commit(&sandbox);
    sandbox.write("apps/broken.yaml", BROKEN);
    sandbox.write("settings/b.yaml", config_map("new", "{}"));
    let report = failed(&sandbox, "--flux cluster");
    let start = "Not rendered, so not compared:\n  Kustomization flux-system/apps: only with this change\n    error: apps/broken.yaml";
    assert!(
        report.starts_with(start) && report.ends_with("1 added in what did render, and 1 gap\n"),
        "{report}"
    );
    assert!(failed(&sandbox, "--flux cluster --format markdown").contains("Kustomization flux-system/apps"));

    let mut diff: Value =
        serde_json::from_str(&shown(&sandbox, "--flux cluster --format json --skip flux-system")).unwrap();
    assert_eq!(diff["gaps"][0]["reasons"].take()[0]["file"], "apps/broken.yaml");
    let gap = json!({
        "path": "cluster", "kustomization": "flux-system/apps", "release": null, "revision": "working-tree",
        "touched": true, "accepted": true, "reasons": null,
    });
    assert_eq!((&diff["partial"], &diff["gaps"]), (&json!(true), &json!([gap])));
}

fn an_old_gap_fails_only_if_its_inputs_are_edited() {
    let sandbox = cluster();
    sandbox.write("blog/broken.yaml", BROKEN);
    commit(&sandbox);
    sandbox.write("README.md", "text");
    assert!(shown(&sandbox, "--flux cluster").contains("Kustomization flux-system/blog: in both revisions"));
    assert_eq!(status(&sandbox, "--flux cluster --exit-code"), Some(1));
    assert_eq!(status(&sandbox, "--flux cluster --exit-code --skip blog"), Some(0));
    sandbox.write("shop/b.yaml", config_map("new", "{}"));
    assert_eq!(status(&sandbox, "--flux cluster"), Some(0));
    assert_eq!(status(&sandbox, "--flux cluster --exit-code"), Some(3));
    sandbox.write("blog/a.yaml", config_map("posts", "{}"));
    assert_eq!(status(&sandbox, "--flux cluster"), Some(1));
}

fn a_missing_artifact_may_be_made_from_any_file() {
    for (kind, expected) in [("ExternalArtifact", 1), ("GitRepository", 0)] {
        let web = kustomization("web", &format!("sourceRef: {{kind: {kind}, name: other}}"));
        let sandbox =
            checkout(&[("cluster/web.yaml", &web), ("apps/a.yaml", &config_map("a", "{host: old}"))]);
        commit(&sandbox);
        assert_eq!(status(&sandbox, "--flux cluster"), Some(0));
        sandbox.write("apps/a.yaml", config_map("a", "{host: new}"));
        assert_eq!(status(&sandbox, "--flux cluster"), Some(expected), "{kind}");
    }
}

fn what_fails_only_in_the_base_is_added() {
    let sandbox = cluster();
    sandbox.write("apps/broken.yaml", BROKEN);
    commit(&sandbox);
    sandbox.sh("rm apps/broken.yaml").ok();
    let report = shown(&sandbox, "--flux cluster");
    assert!(
        report.contains("flux-system/apps: only in the base revision\n    error: apps/broken.yaml"),
        "{report}"
    );
    let headings: Vec<&str> = report.lines().filter(|line| line.starts_with("===")).collect();
    assert_eq!(headings.len(), 4);
    assert!(
        headings.iter().all(|heading| heading.ends_with("added; it did not render in the base revision"))
    );
}

fn a_failed_release_leaves_its_kustomization_in_the_report() {
    let sandbox = with_release("values: {a: b}");
    sandbox.write("chart/templates/check.yaml", "{{ required \"a is needed\" .Values.a | trunc 0 }}");
    commit(&sandbox);
    sandbox.write("app/release.yaml", release("web", "values: {c: d}"));
    let report = failed(&sandbox, "--flux root.yaml --helm");
    assert!(
        report.contains("HelmRelease flux-system/web (Kustomization flux-system/app): only with this change"),
        "{report}"
    );
    assert!(
        report.contains("a is needed") && report.ends_with("1 changed in what did render, and 1 gap\n"),
        "{report}"
    );
}

fn a_plain_build_can_be_a_gap() {
    let sandbox = checkout(&[("kustomization.yaml", "resources: [a.yaml]")]);
    commit(&sandbox);
    assert!(
        failed(&sandbox, "--exit-code").contains(".: in both revisions\n    error: a.yaml: no such file")
    );
    sandbox.write("a.yaml", config_map("a", "{}"));
    assert_eq!(
        changes(&sandbox, "")[0],
        "=== ConfigMap flux-system/a: added; it did not render in the base revision"
    );
    commit(&sandbox);
    sandbox.write("a.yaml", BROKEN);
    let report = failed(&sandbox, "");
    assert!(!report.contains("removed") && !report.contains(sandbox.var("TMPDIR")), "{report}");
}

fn a_reason_shows_no_value_of_a_plain_secret() {
    let root = kustomization("apps", &variables_from("Secret", "own"))
        + &kustomization("own", "decryption: {provider: sops}");
    let sandbox = checkout(&[
        ("root.yaml", &root),
        ("own/a.yaml", &secret("own", "{A: pw-plain}")),
        ("apps/a.yaml", &config_map("a", "{}")),
    ]);
    sandbox.encrypt(
        "apps/b.yaml",
        kustomization("b", "path: ./own\nnamePrefix: pw-b"),
        "--encrypted-regex namePrefix",
    );
    sandbox.encrypt("own/b.yaml", secret("other", "{A: pw-a}"), VALUES_ONLY);
    commit(&sandbox);
    sandbox.write("apps/a.yaml", kustomization("a", "path: ./${A}"));
    for flag in ["", "--redact"] {
        assert!(failed(&sandbox, &format!("--flux root.yaml {flag}")).contains("is not a folder"));
    }
    // While a file is decrypted, the twin takes its values for public.
    sandbox.write("apps/b.yaml", kustomization("b", "path: ./pw-b"));
    assert!(failed(&sandbox, "--flux root.yaml").contains("no longer encrypted"));
}

fn a_tracked_source_that_is_new_is_missing_in_the_base() {
    let web = kustomization("web", "sourceRef: {kind: Bucket, name: other}");
    let sandbox = checkout(&[("cluster/web.yaml", &web), ("old/web/a.yaml", &config_map("a", "{a: old}"))]);
    commit(&sandbox);
    sandbox.sh("cp -R old untracked; git mv old new").ok();
    assert_eq!(shown(&sandbox, "--flux cluster --source flux-system/other=untracked"), "");
    assert!(
        shown(&sandbox, "--flux cluster --source flux-system/other=new")
            .contains(": added; it did not render")
    );
}
