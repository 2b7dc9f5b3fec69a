//! Which fields of the output are encrypted.

use super::{
    VALUES_RULE, WRITE, assert_holds, assert_no_secret, encrypted_fields, set_rule, source, with_rule,
};
use crate::flux::hierarchy::cluster;
use crate::flux::releases::{with_release, write_chart};
use crate::flux::{DECRYPTION, config_map, kustomization, secret};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    a_secret_is_encrypted_wherever_it_went_and_little_else_is: ["sops", "kustomize"],
    the_rule_selects_in_a_secret_but_spares_its_identity: ["sops", "kustomize"],
    a_secret_identity_is_in_no_file_name: ["sops", "kustomize"],
    every_type_of_value_comes_back: ["sops", "kustomize"],
    a_secret_key_is_refused: ["sops", "kustomize"],
    a_key_from_values_in_one_text_is_refused: ["sops", "kustomize", "helm"],
    a_plain_secret_is_encrypted_with_its_copies: ["kustomize"],
    a_password_that_a_chart_makes_is_encrypted: ["kustomize", "helm"],
    a_twin_that_fails_gets_a_warning: ["sops", "kustomize"],
    without_a_rule_one_is_shown: ["sops", "kustomize"],
}

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  paused: false
  template:
    spec:
      containers:
      - name: web
        image: web:1
        env: [{name: MODE, value: fast}, {name: URL, value: 'db://shop:?@host'}]
        envFrom: [{secretRef: {name: generated}}]
      imagePullSecrets: [{name: unset}]
";

#[track_caller]
fn write_and_read_back(sandbox: &Sandbox) {
    sandbox.sh(WRITE).ok();
    assert_holds(sandbox, "out", &sandbox.sh("unsops build app").ok());
    assert_no_secret(sandbox, "out");
}

fn a_secret_is_encrypted_wherever_it_went_and_little_else_is() {
    let top = "resources: [web.yaml, thing.yaml, plain.yaml]
secretGenerator: [{name: generated, envs: [a.env]}]
replacements:
- source: {kind: Thing, fieldPath: spec.password}
  targets:
  - {select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.env.1.value], options: {delimiter: '?', index: 1}}
  - {select: {kind: Deployment}, fieldPaths: [spec.template.spec.imagePullSecrets.0.name]}
- source: {kind: Thing, fieldPath: spec.flag}
  targets: [{select: {kind: Deployment}, fieldPaths: [spec.paused]}]";
    let files = [
        ("app/kustomization.yaml", top),
        ("app/web.yaml", DEPLOYMENT),
        ("app/plain.yaml", &config_map("plain", "{a: b}")),
    ];
    let sandbox = with_rule(VALUES_RULE, &files);
    let thing = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\nspec: {password: pw-a, flag: false, open: a}";
    source(&sandbox, "app/thing.yaml", thing, "--encrypted-regex 'password|flag'");
    source(&sandbox, "app/a.env", "A=pw-env\n", "");
    write_and_read_back(&sandbox);

    let pod = "spec.template.spec";
    let value = format!("{pod}.containers.env.value");
    let expected = ["spec.paused", &value, &value, &format!("{pod}.imagePullSecrets.name")];
    assert_eq!(encrypted_fields(&sandbox, "out/default_apps_v1_deployment_web.yaml"), expected);
    assert_eq!(
        encrypted_fields(&sandbox, "out/default_example.com_v1_thing_a.yaml"),
        ["spec.flag", "spec.password"]
    );
    assert!(!sandbox.read("out/flux-system_v1_configmap_plain.yaml").contains("sops"));
}

fn the_rule_selects_in_a_secret_but_spares_its_identity() {
    let sandbox = with_rule(VALUES_RULE, &[]);
    source(
        &sandbox,
        "app/db.yaml",
        &(secret("db", "{a: pw-a, b: open}") + "type: Opaque"),
        "--encrypted-regex ^a$",
    );
    write_and_read_back(&sandbox);
    assert_eq!(encrypted_fields(&sandbox, "out/v1_secret_db.yaml"), ["stringData.a", "stringData.b"]);
    assert!(sandbox.read("out/v1_secret_db.yaml").contains("encrypted_regex: ^(data|stringData)$"));

    set_rule(&sandbox, "age: $AGE_A, mac_only_encrypted: true");
    write_and_read_back(&sandbox);
    assert_eq!(encrypted_fields(&sandbox, "out/v1_secret_db.yaml"), ["stringData.a", "stringData.b", "type"]);
    assert!(sandbox.read("out/v1_secret_db.yaml").contains("mac_only_encrypted: true"));
    assert_eq!(sandbox.sh("unsops check out --verify --strict").ok(), "");
}

fn a_secret_identity_is_in_no_file_name() {
    let sandbox = with_rule(VALUES_RULE, &[]);
    source(&sandbox, "app/b.yaml", &secret("pw-second", "{a: pw-a}"), "");
    write_and_read_back(&sandbox);
    let first = sandbox.read("out/hidden.yaml");
    assert!(encrypted_fields(&sandbox, "out/hidden.yaml").contains(&"metadata.name".to_owned()));

    // A resource keeps its file, though another now comes before it.
    source(&sandbox, "app/a.yaml", &secret("pw-first", "{a: pw-a}"), "");
    write_and_read_back(&sandbox);
    assert_eq!(sandbox.read("out/hidden.yaml"), first);
    assert_eq!(sandbox.sh("ls out").ok(), "hidden.yaml\nhidden_2.yaml\nkustomization.yaml\n");
}

fn every_type_of_value_comes_back() {
    let values = r#"[1, -7, 1.5, 1e-7, 1e21, true, null, '', 'yes', '0755', '2024-01-02', "a\nb\n", " é\t", {}, [], {'on': [[a]]}]"#;
    let thing = format!(
        "apiVersion: example.com/v1\nkind: Thing\nmetadata: {{name: a}}\nclear: {values}\n'se.c|(ret': {values}"
    );
    let sandbox = with_rule(VALUES_RULE, &[]);
    source(&sandbox, "app/thing.yaml", &thing, "--encrypted-regex ^se");
    write_and_read_back(&sandbox);
    assert_eq!(encrypted_fields(&sandbox, "out/example.com_v1_thing_a.yaml").len(), 12);
}

fn a_secret_key_is_refused() {
    let sandbox = cluster();
    set_rule(&sandbox, VALUES_RULE);
    sandbox.write("shop/a.yaml", config_map("hosts", "{'${DOMAIN}.conf': a}"));
    sandbox
        .sh("unsops flux cluster --encrypt -o out")
        .refused(&["ConfigMap/hosts: data", "a key of this map"]);
    assert!(!sandbox.dir.join("out").exists());
}

fn a_key_from_values_in_one_text_is_refused() {
    let sandbox = with_release("valuesFrom: [{kind: Secret, name: values}]");
    set_rule(&sandbox, VALUES_RULE);
    sandbox.write("chart/templates/printer.yaml", config_map("users", "{{ toJson .Values.users }}"));
    source(
        &sandbox,
        "app/values.yaml",
        &secret("values", "{values.yaml: 'users: {pw-name: admin}'}"),
        VALUES_ONLY,
    );
    sandbox
        .sh("unsops flux root.yaml --helm --encrypt -o out")
        .refused(&["ConfigMap/users: data", "as one text"]);
}

fn a_plain_secret_is_encrypted_with_its_copies() {
    let copy = "replacements: [{source: {kind: Secret, fieldPath: data.TOKEN}, \
                targets: [{select: {kind: ConfigMap}, fieldPaths: [data.copy]}]}]";
    for secret_from in [
        "resources: [map.yaml]\nsecretGenerator: [{name: api, envs: [.env]}]",
        "resources: [map.yaml]\nsecretGenerator: [{name: api, files: [TOKEN]}]",
        "resources: [map.yaml]\nsecretGenerator: [{name: api, literals: [TOKEN=pw-local]}]",
        "resources: [map.yaml, secret.yaml]",
    ] {
        let files = [
            ("app/kustomization.yaml", &*format!("{secret_from}\n{copy}")),
            ("app/map.yaml", &config_map("map", "{copy: unset}")),
            ("app/.env", "TOKEN=pw-local\r\n"),
            ("app/TOKEN", "pw-local\n"),
            (
                "app/secret.yaml",
                "apiVersion: v1\nkind: Secret\nmetadata: {name: api}\ndata: {TOKEN: cHctbG9jYWw=}",
            ),
        ];
        // The rule alone would encrypt none of these values.
        let sandbox = with_rule("encrypted_regex: ^other$, age: $AGE_A", &files);
        sandbox.sh(WRITE).ok();
        assert_no_secret(&sandbox, "out");
    }
}

fn a_password_that_a_chart_makes_is_encrypted() {
    let sandbox = with_rule(
        VALUES_RULE,
        &[("app/kustomization.yaml", "helmCharts: [{name: c}]"), ("app/charts/c/values.yaml", "{}")],
    );
    write_chart(&sandbox, "app/charts/c", "c", "1.0.0");
    sandbox.write(
        "app/charts/c/templates/printer.yaml",
        config_map("made", "\n  password: pw-{{ randAlphaNum 16 }}"),
    );
    sandbox.sh(&format!("{WRITE} --enable-helm")).ok();
    assert_eq!(encrypted_fields(&sandbox, "out/v1_configmap_made.yaml"), ["data.password"]);
}

fn a_twin_that_fails_gets_a_warning() {
    let top = "resources: [db.yaml, map.yaml]
replacements:
- source: {kind: Secret, fieldPath: stringData.login, options: {delimiter: ':', index: 1}}
  targets: [{select: {kind: ConfigMap}, fieldPaths: [data.copy]}]";
    let files = [
        ("root.yaml", &*kustomization("app", DECRYPTION)),
        ("app/kustomization.yaml", top),
        ("app/map.yaml", &config_map("map", "{copy: unset}")),
    ];
    let sandbox = with_rule(VALUES_RULE, &files);
    source(&sandbox, "app/db.yaml", &secret("db", "{login: 'shop:pw-a'}"), VALUES_ONLY);
    for command in [WRITE, "unsops flux root.yaml --encrypt -o out"] {
        let outcome = sandbox.sh(&format!("rm -rf out; {command}"));
        assert!(outcome.stderr.contains("every resource is encrypted whole"), "{outcome:?}");
        outcome.ok();
        assert_no_secret(&sandbox, "out");
    }
}

fn without_a_rule_one_is_shown() {
    let sandbox =
        with_rule("path_regex: other, age: $AGE_A", &[("app/plain.yaml", &config_map("plain", "{a: b}"))]);
    sandbox.sh(&format!("{WRITE}; rm -r out")).ok();
    sandbox.write("app/db.yaml", secret("db", "{a: pw-a}"));
    let said = sandbox.sh(WRITE).refused(&["out/v1_secret_db.yaml", "no creation rule"]);
    assert!(!sandbox.dir.join("out").exists());

    let shown = said[said.find("creation_rules").unwrap()..].replace("  | ", "");
    sandbox.write(".sops.yaml", shown.replace("RECIPIENT", sandbox.var("AGE_A")));
    write_and_read_back(&sandbox);
}
