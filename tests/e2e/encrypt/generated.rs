//! A chart's generated values, and the gaps of a cluster: what a second run must leave alone.

use crate::flux::releases::{release, with_release};
use crate::flux::{checkout, config_map, kustomization};
use crate::support::{Sandbox, snapshot};

tests! {
    generated_values_stay_until_their_files_are_deleted: ["kustomize", "helm", "sops"],
    a_generated_value_follows_its_release_and_never_goes_stale: ["kustomize", "helm", "sops"],
    a_gap_removes_nothing: ["kustomize", "helm"],
}

const TEMPLATE: &str = "{{ $password := .Values.password | default (randAlphaNum 12) }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: {{ b64enc $password }}}
---
apiVersion: v1
kind: Pod
metadata: {name: db, annotations: {checksum: x{{ sha256sum $password }}}}
spec: {level: {{ .Values.level }}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ .Values.job | default (randAlpha 9 | lower) }}}
";

fn with_rule(sandbox: Sandbox) -> Sandbox {
    let rule = format!("{{encrypted_regex: ^data$, age: {}}}", sandbox.var("AGE_A"));
    sandbox.write(".sops.yaml", format!("creation_rules: [{rule}]"));
    sandbox
}

fn generated_values_stay_until_their_files_are_deleted() {
    let sandbox = with_rule(with_release("values: {level: info}"));
    sandbox.write("chart/templates/printer.yaml", TEMPLATE);
    let run = || sandbox.sh("unsops flux root.yaml --helm --encrypt -o out");
    let written = || snapshot(&sandbox.dir.join("out"));
    run().ok();
    let first = written();
    run().ok();
    assert!(written() == first);

    // The release is unchanged, though its Kustomization is not.
    sandbox.write("app/a.yaml", config_map("a", "{}"));
    run().ok();
    let second = written();
    assert!(first.iter().all(|(path, bytes)| path.ends_with("kustomization.yaml") || second[path] == *bytes));

    sandbox.write("app/release.yaml", release("web", "values: {level: debug}"));
    let said = run().refused(&[
        "v1_secret_db.yaml: data.password",
        "metadata.annotations.checksum",
        "values",
        "delete",
    ]);
    assert!(written() == second);
    for line in said.lines().filter_map(|line| line.strip_prefix("  |   ")) {
        sandbox.sh(&format!("rm {}", line.split_once(": ").unwrap().0)).ok();
    }
    run().ok();
    assert!(sandbox.sh("unsops build out").ok().contains("level: debug"));

    sandbox.write("app/release.yaml", release("web", "values: {level: info, password: fixed, job: fixed}"));
    run().ok();
    assert!(sandbox.sh("unsops build out").ok().contains("password: Zml4ZWQ="));
}

fn a_gap_removes_nothing() {
    let elsewhere = "sourceRef: {kind: GitRepository, name: other}";
    let chart = format!("chart: {{spec: {{chart: ./chart, {elsewhere}}}}}");
    let sandbox = with_rule(checkout(&[
        ("root.yaml", &(kustomization("app", "") + &kustomization("top", elsewhere))),
        ("app/release.yaml", &release("web", &chart)),
        ("../other/top/child.yaml", &kustomization("child", elsewhere)),
        ("../other/child/a.yaml", &config_map("a", "{}")),
    ]));
    crate::flux::releases::write_chart(&sandbox, "../other/chart", "c", "1.0.0");
    let run = |flags: &str| sandbox.sh(&format!("unsops flux root.yaml --helm --encrypt -o out {flags}"));
    run("--source flux-system/other=../other").ok();
    let whole = snapshot(&sandbox.dir.join("out"));
    run("").refused(&["flux-system/top", "HelmRelease/web"]);
    run("--keep-going").refused(&["flux-system/top"]);
    run("--skip top --skip app").ok();
    assert!(snapshot(&sandbox.dir.join("out")) == whole);
}

fn a_generated_value_follows_its_release_and_never_goes_stale() {
    let sandbox = with_rule(with_release("values: {password: old}"));
    let template = "apiVersion: v1\nkind: Secret\nmetadata: {name: login, annotations: {at: '{{ now | unixEpoch }}'}}\n\
                    data: {users: {{ htpasswd \"admin\" .Values.password | b64enc }}}\n";
    sandbox.write("chart/templates/printer.yaml", template);
    let run = || sandbox.sh("unsops flux root.yaml --helm --encrypt -o out");
    let login = || sandbox.sh("sops decrypt out/*/*_secret_login.yaml").ok();
    run().ok();
    let (first, written) = (login(), snapshot(&sandbox.dir.join("out")));
    sandbox.write("chart/templates/printer.yaml", format!("# A note.\n{template}"));
    run().ok();
    assert!(snapshot(&sandbox.dir.join("out")) == written);
    assert!(!sandbox.sh("unsops build out").ok().contains("GeneratedFrom"));

    sandbox.write("root.yaml", kustomization("renamed", "path: ./app"));
    run().ok();
    assert_eq!(login(), first);

    sandbox.write("app/release.yaml", release("web", "values: {password: new}"));
    run().refused(&["may depend on that", "data.users", "_generatedfrom_"]);
    sandbox.sh("rm out/*/*_secret_login.yaml").ok();
    run().ok();
    assert_ne!(login(), first);
}
