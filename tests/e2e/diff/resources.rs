//! With keys: what is shown of a change, and what is hidden.

use super::{NONE, changes, commit, set, shown};
use crate::flux::{checkout, config_map, secret};
use crate::support::VALUES_ONLY;

tests! {
    plain_values_are_a_diff_with_context: ["kustomize"],
    a_secret_is_added_removed_or_changed: ["kustomize", "sops"],
    a_plain_secrets_values_are_hidden: ["kustomize"],
    a_copy_of_what_an_inline_patch_puts_into_a_secret_is_hidden: ["kustomize", "git"],
    a_file_that_is_decrypted_for_editing_stays_hidden: ["kustomize", "sops"],
    encrypting_again_is_no_change: ["kustomize", "sops"],
    a_generated_name_keeps_its_resource_and_hides_its_hash: ["kustomize", "sops"],
    a_secret_is_hidden_wherever_it_went: ["kustomize", "sops"],
    a_resource_that_is_encrypted_whole_is_listed_by_its_file: ["kustomize", "sops"],
    a_twin_that_fails_hides_everything: ["kustomize", "sops"],
    a_change_of_recipients_is_reported: ["kustomize", "sops"],
}

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: first
    image: a:1
    args: [one, two]
  - name: second
    image: b:1
    env: [{name: URL, value: 'db://shop:?@host'}]
    envFrom: [{secretRef: {name: db}}]
";

fn plain_values_are_a_diff_with_context() {
    let text = |middle: &str| config_map("text", &format!(r#"{{file: "a\nb\nc\nd\n{middle}\ne\n"}}"#));
    let sandbox =
        checkout(&[("pod.yaml", POD), ("text.yaml", &text("old")), ("gone.yaml", &config_map("gone", "{}"))]);
    commit(&sandbox);
    assert_eq!(shown(&sandbox, "--exit-code"), "");
    sandbox.write("pod.yaml", POD.replace("one, two", "one, '1', two").replace("b:1", "b:2"));
    sandbox.write("text.yaml", text("new"));
    sandbox.write("gone.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: added}");
    let expected = r#"Images:
  b:1 -> b:2

=== Namespace added: added
+ apiVersion: v1
+ kind: Namespace
+ metadata:
+   name: added

=== ConfigMap flux-system/text: changed
@@ data.file @@
      b
      c
      d
-     old
+     new
      e
  kind: ConfigMap
  metadata:

=== Pod web: changed
@@ spec.containers[0].args[1] @@
    containers:
    - args:
      - one
+     - "1"
      - two
      image: a:1
      name: first
@@ spec.containers[1].image @@
      envFrom:
      - secretRef:
          name: db
-     image: b:1
+     image: b:2
      name: second

=== ConfigMap flux-system/gone: removed
- apiVersion: v1
- data: {}
- kind: ConfigMap
- metadata:
-   name: gone
-   namespace: flux-system

2 changed, 1 added, 1 removed
"#;
    assert_eq!(shown(&sandbox, ""), expected);
    assert_eq!(sandbox.sh("unsops diff --exit-code").status, Some(3));
}

fn a_secret_is_added_removed_or_changed() {
    let sandbox = checkout(&[]);
    sandbox.encrypt("db.yaml", secret("db", "{changed: pw-a, gone: pw-b, same: pw-c}"), VALUES_ONLY);
    commit(&sandbox);
    sandbox.encrypt(
        "db.yaml",
        secret("db", r#"{added: pw-d, changed: "pw-e\npw-f\n", same: pw-c}"#),
        VALUES_ONLY,
    );
    let expected = [
        "=== Secret flux-system/db: changed",
        "+ added: <secret added>",
        "! changed: <secret changed>",
        "- gone: <secret removed>",
    ];
    assert_eq!(changes(&sandbox, ""), expected);
    assert!(shown(&sandbox, "--unmask").contains("\n    same: <secret>\n"));
}

fn encrypting_again_is_no_change() {
    let manifest = secret("db", "{a: pw-a}");
    let sandbox = checkout(&[("db.yaml", &manifest)]);
    commit(&sandbox);
    sandbox.encrypt("db.yaml", &manifest, VALUES_ONLY);
    assert_eq!(shown(&sandbox, "--exit-code"), "");

    // The value stays hidden, though the earlier revision has it in plaintext.
    sandbox.encrypt("db.yaml", format!("{manifest}type: Opaque"), VALUES_ONLY);
    assert_eq!(changes(&sandbox, "")[1..], ["+ type: Opaque"]);

    commit(&sandbox);
    sandbox.sh("sops decrypt -i db.yaml").ok();
    assert!(changes(&sandbox, "").contains(&"+ anyone, since the file is no longer encrypted".into()));
    sandbox.encrypt_in_place("db.yaml", "--encrypted-regex ^type$").ok();
    assert_eq!(changes(&sandbox, ""), ["=== db.yaml: changed", "! stringData.a: <no longer encrypted>"]);

    sandbox.sh("git checkout -q .").ok();
    for command in ["sops rotate -i db.yaml", "sops decrypt -i db.yaml; sops encrypt -i --age $AGE_A db.yaml"]
    {
        sandbox.sh(command).ok();
        assert_eq!(changes(&sandbox, "--exit-code"), NONE);
    }
}

fn a_generated_name_keeps_its_resource_and_hides_its_hash() {
    let top = "resources: [pod.yaml]\nsecretGenerator: [{name: db, envs: [db.env]}]\n\
               configMapGenerator: [{name: plain, literals: [a=1], files: [app.yaml]}]";
    let sandbox = checkout(&[("kustomization.yaml", top), ("pod.yaml", POD)]);
    sandbox.encrypt("db.env", "A=pw-a\nB=pw-b\n", "");
    sandbox.encrypt("app.yaml", "mode: slow\nport: 4711\ntoken: pw-token\n", "--unencrypted-regex mode");
    commit(&sandbox);
    set(&sandbox, "db.env", "A", "pw-new");
    set(&sandbox, "app.yaml", "mode", "fast");
    let expected = [
        "=== ConfigMap plain-<hash>: changed",
        "- mode: slow",
        "+ mode: fast",
        "! name: plain-<hash changed>",
        "=== Secret db-<hash>: changed",
        "! A: <secret changed>",
        "! name: db-<hash changed>",
        "=== Pod web: changed",
        "! name: db-<hash changed>",
    ];
    assert_eq!(changes(&sandbox, ""), expected);
    assert!(!shown(&sandbox, "").contains("4711"));

    sandbox.write("app.yaml", "a: b");
    commit(&sandbox);
    sandbox.write("app.yaml", "a: c");
    let actual = changes(&sandbox, "");
    assert!(actual.len() == 5 && !actual.concat().contains('<'), "{actual:#?}");
}

fn a_secret_is_hidden_wherever_it_went() {
    let top = "resources: [pod.yaml, db.yaml]
replacements:
- source: {kind: Secret, fieldPath: stringData.password}
  targets:
  - select: {kind: Pod}
    fieldPaths: [spec.containers.1.env.0.value]
    options: {delimiter: '?', index: 1}";
    let sandbox = checkout(&[("kustomization.yaml", top), ("pod.yaml", POD)]);
    sandbox.encrypt("db.yaml", secret("db", "{password: pw-a}"), VALUES_ONLY);
    commit(&sandbox);
    sandbox.write("pod.yaml", POD.replace("shop", "store"));
    assert_eq!(changes(&sandbox, "")[1..], ["- value: db://shop:?<secret>", "+ value: db://store:?<secret>"]);
    set(&sandbox, "db.yaml", "stringData.password", "pw-b");
    assert_eq!(
        changes(&sandbox, "")[3..],
        ["- value: db://shop:?<secret>", "+ value: db://store:?<secret changed>"]
    );
}

fn a_resource_that_is_encrypted_whole_is_listed_by_its_file() {
    let sandbox = checkout(&[("kustomization.yaml", "resources: [a.yaml, b.yaml]\nnamePrefix: prod-")]);
    sandbox.encrypt("a.yaml", secret("pw-first", "{same: pw-a, token: pw-a}"), "");
    sandbox.encrypt("b.yaml", secret("pw-second", "{token: pw-b}"), "");
    commit(&sandbox);
    set(&sandbox, "a.yaml", "stringData.token", "pw-new");
    for flag in ["", "--redact"] {
        assert_eq!(changes(&sandbox, flag), ["=== a.yaml: changed", "! token: <secret changed>"]);
    }

    commit(&sandbox);
    sandbox.write("kustomization.yaml", "resources: [a.yaml]\nnamePrefix: prod-");
    for flag in ["", "--redact"] {
        let actual = changes(&sandbox, flag);
        assert!(
            actual[0] == "=== b.yaml: removed" && actual.contains(&"- token: <secret removed>".into()),
            "{actual:#?}"
        );
    }
}

fn a_twin_that_fails_hides_everything() {
    let top = "resources: [db.yaml]\npatches:\n- target: {kind: Secret}\n  \
               patch: '- {op: test, path: /stringData/a, value: pw-a}'";
    let sandbox = checkout(&[("kustomization.yaml", top)]);
    sandbox.encrypt("db.yaml", secret("db", "{a: pw-a, b: pw-b}"), VALUES_ONLY);
    commit(&sandbox);
    set(&sandbox, "db.yaml", "stringData.b", "pw-new");
    let expected = ["=== a resource whose name is secret: changed", "! <secret keys>: <secret changed>"];
    assert_eq!(changes(&sandbox, ""), expected);
    assert!(sandbox.sh("unsops diff").stderr.contains("hidden whole"));
}

fn a_change_of_recipients_is_reported() {
    let sandbox = checkout(&[]);
    sandbox.encrypt("db.yaml", secret("db", "{a: pw-a}"), &format!("{VALUES_ONLY} --age $AGE_A,$AGE_B"));
    commit(&sandbox);
    sandbox.write(
        ".sops.yaml",
        format!("creation_rules: [{{age: '{},{}'}}]", sandbox.var("AGE_A"), sandbox.var("AGE_STRANGER")),
    );
    sandbox.sh("sops updatekeys -y db.yaml 2>&1; mv db.yaml moved.yaml").ok();
    let expected = [
        "=== moved.yaml: changed".to_owned(),
        format!("- age {}", sandbox.var("AGE_B")),
        format!("+ age {}", sandbox.var("AGE_STRANGER")),
    ];
    for flag in ["", "--redact"] {
        let mut actual = changes(&sandbox, flag);
        actual[1..].sort_by_key(|line| line.starts_with('+'));
        assert_eq!(actual, expected);
    }
    assert_eq!(sandbox.sh("unsops diff --exit-code").status, Some(3));
}

fn a_plain_secrets_values_are_hidden() {
    let write = |password: &str| {
        let copy = format!(r#"'{{"kind":"Secret","stringData":{{"password":"{password}"}}}}'"#);
        let metadata =
            format!("name: db, annotations: {{kubectl.kubernetes.io/last-applied-configuration: {copy}}},");
        secret("db", &format!("{{password: {password}}}")).replace("name: db,", &metadata)
    };
    let sandbox = checkout(&[("db.yaml", &write("pw-old"))]);
    commit(&sandbox);
    sandbox.write("db.yaml", write("pw-new"));
    for mode in ["", "--redact"] {
        assert_eq!(shown(&sandbox, mode).matches("<secret changed>").count(), 2);
    }
}

fn a_copy_of_what_an_inline_patch_puts_into_a_secret_is_hidden() {
    let top = "resources: [all.yaml]
patches:
- patch: '{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: flux-system}, stringData: {a: pw-old}}'
- {target: {kind: Secret}, patch: '[{\"op\": \"add\", \"path\": \"/stringData/b\", \"value\": \"pw-old\"}]'}
replacements:
- {source: {name: db, fieldPath: stringData.a}, targets: [{select: {name: map}, fieldPaths: [data.a]}]}
- {source: {name: db, fieldPath: stringData.b}, targets: [{select: {name: map}, fieldPaths: [data.b]}]}";
    let older_fields = top
        .replace("patches:\n- patch: ", "patchesStrategicMerge:\n- ")
        .replace("- {target: {kind: Secret}", "patchesJson6902:\n- {target: {kind: Secret, name: db}")
        .replace(r#"/b", "value": "pw-old""#, r#"", "value": {"a": "pw-old", "b": "pw-old"}"#);
    for top in [top, &older_fields] {
        let all = secret("db", "{}") + &config_map("map", "{a: x, b: x}");
        let sandbox = checkout(&[("kustomization.yaml", top), ("all.yaml", &all)]);
        commit(&sandbox);
        sandbox.write("kustomization.yaml", top.replace("pw-old", "pw-new"));
        assert_eq!(shown(&sandbox, "").matches("<secret changed>").count(), 4, "{top}");
    }
}

fn a_file_that_is_decrypted_for_editing_stays_hidden() {
    let sandbox = checkout(&[]);
    sandbox.encrypt("map.yaml", config_map("map", "{password: pw-old}"), VALUES_ONLY);
    commit(&sandbox);
    sandbox.sh("sops decrypt -i map.yaml; perl -pi -e s/old/new/ map.yaml").ok();
    for mode in ["", "--redact"] {
        assert!(shown(&sandbox, mode).contains("password: <secret changed>"));
    }
}
