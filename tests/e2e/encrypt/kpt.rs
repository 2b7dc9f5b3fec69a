//! `kind: Encrypt`, under the real kpt.

use super::{
    VALUES_RULE, assert_no_secret, changed_keys, changed_values, encrypted_fields, source, with_rule,
};
use crate::diff::set;
use crate::flux::{config_map, secret};
use crate::kpt::{RENDER, kptfile};
use crate::support::{FUNCTION, PLUGIN_CONFIG, Sandbox, VALUES_ONLY, function_config, snapshot};

tests! {
    a_mutator_changes_encrypted_files_in_place: ["sops", "kpt", "perl"],
    comments_stay_where_they_are: ["sops", "kpt", "perl"],
    json_and_files_encrypted_whole_come_back: ["sops", "kpt", "perl"],
    patches_and_inputs_stay_and_generated_resources_are_encrypted: ["sops", "kpt", "perl"],
    a_subpackage_is_encrypted_by_its_parent: ["sops", "kpt", "perl"],
    a_copied_secret_is_refused: ["sops", "kpt", "perl"],
    a_short_value_that_is_moved_is_refused: ["sops", "kpt", "perl"],
    a_config_is_known_by_its_fields_and_not_by_its_program: ["sops", "kpt", "perl"],
    other_files_among_the_generated_ones_stay: ["sops", "kpt", "perl"],
    a_failure_leaves_the_package_as_it_was: ["sops", "kpt", "perl"],
    other_hosts_are_pointed_to_the_right_way: ["sops", "kpt", "kustomize"],
}

const ENCRYPT: &str = "{exec: unsops, configMap: {kind: Encrypt}}";
const FIELDS: &str = "type: Opaque\n";

/// A package in `shop` whose mutator runs the Perl `script` on the whole list. `config` has the fields of `Decrypt`.
fn package(script: &str, config: &str) -> Sandbox {
    let mutators = format!("[{{exec: unsops, configPath: decrypt.yaml}}, {{exec: mutate}}, {ENCRYPT}]");
    let files =
        [("shop/Kptfile", &*kptfile(&mutators)), ("shop/decrypt.yaml", &format!("{PLUGIN_CONFIG}{config}"))];
    let sandbox = with_rule(VALUES_RULE, &files);
    mutate(&sandbox, script);
    source(&sandbox, "shop/db.yaml", &(secret("db", "{a: pw-first, b: pw-second}") + FIELDS), VALUES_ONLY);
    sandbox
}

fn mutate(sandbox: &Sandbox, script: &str) {
    sandbox.program("mutate", &format!("perl -0777 -pe {}", shell_words::quote(script)));
}

/// Renders twice. The second run must change nothing, and every MAC must verify.
#[track_caller]
fn render(sandbox: &Sandbox) {
    sandbox.sh(&format!("{RENDER} --truncate-output=false shop")).ok();
    let first = snapshot(&sandbox.dir);
    assert_no_secret(sandbox, "shop");
    sandbox.sh(&format!("{RENDER} --truncate-output=false shop")).ok();
    assert!(snapshot(&sandbox.dir) == first, "the second run has changed something");
    sandbox.sh("for file in $(grep -rl AES256_GCM shop); do sops decrypt $file; done").ok();
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, variables: &str, words: &[&str]) {
    let before = snapshot(&sandbox.dir);
    sandbox.sh(&format!("{variables} {RENDER} --truncate-output=false shop")).refused(words);
    assert!(snapshot(&sandbox.dir) == before);
}

fn a_mutator_changes_encrypted_files_in_place() {
    let sandbox = package("", "");
    let plain = "# A plain file keeps its style.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain}\ndata:\n  a: &a 'quoted'\n  b: *a\n";
    sandbox.write("shop/plain.yaml", plain);
    let several = [secret("one", "{a: pw-one}"), config_map("two", "{}"), secret("three", "{a: pw-three}")];
    source(
        &sandbox,
        "shop/several.yaml",
        &several.concat(),
        "--encrypted-regex ^a$ --age $AGE_B,$AGE_STRANGER",
    );
    let stored = sandbox.read("shop/several.yaml");
    render(&sandbox);
    assert_eq!(sandbox.read("shop/plain.yaml"), plain);
    assert!(sandbox.read("shop/several.yaml").split_whitespace().eq(stored.split_whitespace()));

    let before = ["db", "several"].map(|name| sandbox.read(format!("shop/{name}.yaml")));
    mutate(&sandbox, "s/Opaque/Other/; s/pw-second/pw-new/; s/name: two/name: renamed/");
    render(&sandbox);
    assert_eq!(changed_keys(&before[0], &sandbox.read("shop/db.yaml")), ["b", "type", "mac"]);
    assert_eq!(changed_keys(&before[1], &sandbox.read("shop/several.yaml")), ["mac", "name", "mac", "mac"]);
    assert!(sandbox.sh("sops decrypt shop/db.yaml").ok().contains("b: pw-new\ntype: Other"));
}

fn comments_stay_where_they_are() {
    let sandbox = package(r"s/^( +)- one$/$1- added\n$1- one/m unless /added/", "");
    let commented = "# top
apiVersion: example.com/v1
kind: Thing
metadata:
  name: a # beside
data:
  # pw-above
  a: pw-first-value # pw-beside
  list:
    # pw-in-list
    - one
    # pw-further
    - name: two
      # pw-inside
      b: pw-other-value
# foot
---
apiVersion: example.com/v1
kind: Thing
metadata:
  name: second
# last
";
    source(&sandbox, "shop/thing.yaml", commented, VALUES_ONLY);
    let before = sandbox.sh("sops decrypt shop/thing.yaml").ok();
    render(&sandbox);
    let expected = before.replace("        # pw-in-list", "        - added\n        # pw-in-list");
    assert_eq!(sandbox.sh("sops decrypt shop/thing.yaml").ok(), expected);

    let by_comment =
        "apiVersion: v1\nkind: Thing\nmetadata: {name: b}\nopen: a\n# sops:enc\nclosed: pw-closed\n";
    source(&sandbox, "shop/thing.yaml", by_comment, "--encrypted-comment-regex sops:enc");
    mutate(&sandbox, "s/open: a/open: b/");
    render(&sandbox);
    assert_eq!(encrypted_fields(&sandbox, "shop/thing.yaml"), ["closed"]);
}

fn json_and_files_encrypted_whole_come_back() {
    let sandbox = package("s/pw-old/pw-new/g", "");
    let json = r#"{"kind": "Thing", "apiVersion": "v1", "metadata": {"name": "j"}, "n": 1.5, "data": {"z": 7, "a": "pw-old"}}"#;
    source(&sandbox, "shop/thing.json", json, VALUES_ONLY);
    source(&sandbox, "shop/whole.yaml", &secret("pw-name", "{a: pw-old}"), "");
    render(&sandbox);
    assert_eq!(
        sandbox
            .sh("sops decrypt shop/thing.json; sops decrypt shop/whole.yaml")
            .ok()
            .matches("pw-new")
            .count(),
        2
    );
    assert_eq!(encrypted_fields(&sandbox, "shop/whole.yaml").len(), 5);
}

fn patches_and_inputs_stay_and_generated_resources_are_encrypted() {
    let config = "patches: [{path: db-patch.yaml}, {path: web-patch.yaml}]
secretGenerator: [{name: made, envs: [a.env]}]
configMapGenerator: [{name: open, literals: [a=b]}, {name: closed, envs: [a.env]}]
";
    let sandbox = package("s/Opaque/Other/g", config);
    let web = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: web}\nspec:\n  open: a\n";
    sandbox.write("shop/web.yaml", web);
    source(&sandbox, "shop/web-patch.yaml", &web.replace("open: a", "pin: 7"), "--encrypted-regex pin");
    source(&sandbox, "shop/db-patch.yaml", &(secret("db", "{c: pw-third}") + FIELDS), VALUES_ONLY);
    source(&sandbox, "shop/a.env", "A=pw-env\nB=1\n", "");
    sandbox.write("shop/.krmignore", "web-patch.yaml");
    let inputs = || ["a.env", "web-patch.yaml"].map(|name| sandbox.read(format!("shop/{name}")));
    let (before, patch) = (inputs(), sandbox.read("shop/db-patch.yaml"));
    render(&sandbox);

    assert_eq!(inputs(), before);
    assert!(sandbox.read("shop/db-patch.yaml").split_whitespace().eq(patch.split_whitespace()));
    assert_eq!(encrypted_fields(&sandbox, "shop/db.yaml"), ["stringData.a", "stringData.b", "stringData.c"]);
    assert_eq!(encrypted_fields(&sandbox, "shop/web.yaml"), ["spec.pin"]);
    let names = "v1_configmap_closed.sops.yaml v1_configmap_open.yaml v1_secret_made.sops.yaml\n";
    assert_eq!(sandbox.sh("ls shop/unsops-generated | xargs").ok(), names);
    assert_eq!(
        encrypted_fields(&sandbox, "shop/unsops-generated/v1_configmap_closed.sops.yaml"),
        ["data.A", "data.B"]
    );

    let made = "shop/unsops-generated/v1_secret_made.sops.yaml";
    let first = sandbox.read(made);
    set(&sandbox, "shop/a.env", "A", "pw-changed");
    render(&sandbox);
    // A generated file is output, so its new secret goes under a new data key.
    assert_eq!(changed_values(&first, &sandbox.read(made)), ["A", "B"]);
}

fn a_subpackage_is_encrypted_by_its_parent() {
    let sandbox = package("s/Opaque/Other/g", "");
    sandbox.write(
        "shop/sub/Kptfile",
        kptfile("[{exec: unsops, configMap: {secretGenerator: '[{name: own, envs: [a.env]}]'}}]"),
    );
    source(&sandbox, "shop/sub/a.env", "A=pw-env\n", "");
    source(&sandbox, "shop/sub/db.yaml", &(secret("sub", "{a: pw-of-sub}") + FIELDS), VALUES_ONLY);
    render(&sandbox);
    assert!(sandbox.read("shop/sub/db.yaml").contains("type: Other"));
    assert_eq!(encrypted_fields(&sandbox, "shop/sub/unsops-generated/v1_secret_own.sops.yaml"), ["data.A"]);
}

fn a_copied_secret_is_refused() {
    let sandbox = package("", "");
    sandbox.write("shop/plain.yaml", config_map("plain", "\n  url: unset"));
    for (script, words) in [
        ("s/url: unset/url: db:pw-first\\@host/", ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/url: Basic dXNlcjpwdy1maXJzdA==/", ["shop/plain.yaml", "data.url"]),
        ("s,url: unset,url: a/dXNlcjpwdy1maXJzdA,", ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/url: db:pw%2Dfirst/", ["shop/plain.yaml", "data.url"]),
        (r#"s/url: unset/url: '{"a":"pw\\u002dfirst"}'/"#, ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/url: unset # pw-first/", ["shop/plain.yaml", "a comment"]),
        ("s/url: unset/pw-first: unset/", ["shop/plain.yaml", "a key of this map"]),
        ("s/plain.yaml/pw-first.yaml/g", ["a new file", "the name of a file"]),
        ("s/Opaque/pw-second/", ["shop/db.yaml", "type: a decrypted value"]),
        (r"s/db.yaml\/[^\n']*/moved.yaml/g", ["a new file", "stringData.a"]),
        (
            r"s/^- (?:(?!^- ).)*?Opaque.*?(?=^\S)//ms; s/url: unset/url: pw-first/",
            ["shop/plain.yaml", "data.url"],
        ),
    ] {
        mutate(&sandbox, script);
        assert_refused(&sandbox, "", &words);
    }
}

fn a_short_value_that_is_moved_is_refused() {
    let sandbox = package(r"s/stringData(:\s+pin)/spec$1/", "");
    source(&sandbox, "shop/pin.yaml", &secret("pin", "{pin: '123'}"), VALUES_ONLY);
    assert_refused(&sandbox, "", &["shop/pin.yaml", "spec.pin"]);
}

fn a_config_is_known_by_its_fields_and_not_by_its_program() {
    let sandbox = package("", "");
    sandbox.program("wrapper", "exec unsops");
    sandbox.program("unsops-mutator", "exec cat");
    let decrypt = "{exec: wrapper, configMap: {patches: '[{path: patch.yaml}]'}}";
    let mutator = "{exec: unsops-mutator, configMap: {color: red}}";
    sandbox.write("shop/Kptfile", kptfile(&format!("[{decrypt}, {mutator}, {ENCRYPT}]")));
    sandbox.write("shop/plain.yaml", config_map("plain", "{}"));
    source(&sandbox, "shop/patch.yaml", &config_map("plain", "{v: abc}"), VALUES_ONLY);
    render(&sandbox);
    for file in ["shop/plain.yaml", "shop/patch.yaml"] {
        assert_eq!(encrypted_fields(&sandbox, file), ["data.v"]);
    }
}

fn other_files_among_the_generated_ones_stay() {
    let sandbox = package("", "configMapGenerator: [{name: first, literals: [a=b]}]");
    let mine = "shop/unsops-generated/mine.yaml";
    source(&sandbox, mine, &format!("# mine\n{}", secret("mine", "{a: pw-mine}")), VALUES_ONLY);
    render(&sandbox);
    sandbox.sh("perl -pi -e s/first/second/ shop/decrypt.yaml").ok();
    render(&sandbox);
    assert_eq!(sandbox.sh("ls shop/unsops-generated | xargs").ok(), "mine.yaml v1_configmap_second.yaml\n");
    assert!(sandbox.read(mine).contains("# mine"));
}

fn a_failure_leaves_the_package_as_it_was() {
    let sandbox = package("die 'broken'", "secretGenerator: [{name: made, envs: [a.env]}]");
    source(&sandbox, "shop/a.env", "A=pw-env\n", "");
    assert_refused(&sandbox, "", &["broken"]);
    mutate(&sandbox, "s/Opaque/Other/");
    assert_refused(&sandbox, "SOPS_AGE_KEY_FILE=", &["no key"]);
    assert_refused(&sandbox, "UNSOPS_REDACT=1", &["placeholders"]);
    assert_refused(&sandbox, "SOPS_CONFIG=/dev/null", &["unsops-generated", "no creation rule"]);

    let embedded = serde_json::json!({"a.env": sandbox.read("shop/a.env")}).to_string();
    sandbox.write("shop/embedded.yaml", config_map("embedded", &embedded));
    assert_refused(&sandbox, "", &["shop/embedded.yaml", "unsops/decrypt: disabled"]);
    sandbox.sh("rm shop/embedded.yaml").ok();

    sandbox.write("shop/Kptfile", kptfile(&format!("[{{exec: unsops}}, {ENCRYPT}, {{exec: mutate}}]")));
    assert_refused(&sandbox, "", &["last mutator"]);
    sandbox.write(
        "shop/Kptfile",
        kptfile(&format!("[{{exec: unsops}}, {ENCRYPT}]\n  validators: [{{exec: 'false'}}]")),
    );
    assert_refused(&sandbox, "", &["false"]);
    sandbox.write("shop/Kptfile", kptfile("[{exec: unsops}]"));
    assert_refused(&sandbox, "", &["use -o unwrap", "Encrypt"]);
}

fn other_hosts_are_pointed_to_the_right_way() {
    let config = function_config("").replace("Decrypt", "Encrypt");
    let sandbox = with_rule(VALUES_RULE, &[("encrypt.yaml", &config), ("a.yaml", &config_map("a", "{}"))]);
    sandbox.write("kustomization.yaml", "resources: [a.yaml]\ntransformers: [encrypt.yaml]");
    for command in [FUNCTION, "unsops build"] {
        sandbox.sh(command).refused(&["build --encrypt"]);
    }
    let eval = "kpt fn eval --truncate-output=false --exec unsops --fn-config encrypt.yaml a.yaml";
    sandbox.sh(eval).refused(&["kpt fn render"]);
    sandbox.write("encrypt.yaml", config + "mac: ignore");
    sandbox.sh(eval).refused(&["unknown field `mac`"]);
}
