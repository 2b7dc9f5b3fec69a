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
    no_comment_is_lost_with_its_key_or_item: ["sops", "kpt", "perl"],
    comments_follow_a_document_that_moves: ["sops", "kpt", "perl"],
    an_encrypted_comment_that_cannot_stay_is_refused: ["sops", "kpt", "perl"],
    kpt_pkg_update_still_finds_a_changed_resource: ["sops", "kpt", "perl", "git"],
    json_and_files_encrypted_whole_come_back: ["sops", "kpt", "perl"],
    patches_and_inputs_stay_and_generated_resources_are_encrypted: ["sops", "kpt", "perl"],
    a_subpackage_is_encrypted_by_its_parent: ["sops", "kpt", "perl"],
    a_copied_secret_is_refused: ["sops", "kpt", "perl"],
    a_short_value_that_is_moved_is_refused: ["sops", "kpt", "perl"],
    a_secret_passes_for_no_time_anchor_or_tag: ["sops", "kpt", "perl"],
    an_encrypted_config_of_another_function_is_refused: ["sops", "kpt", "perl"],
    decrypt_must_select_a_whole_file: ["sops", "kpt", "perl"],
    ordinary_changes_are_public: ["sops", "kpt", "perl"],
    a_subpackage_may_have_an_encrypt_of_its_own: ["sops", "kpt", "perl"],
    the_twin_writes_nothing_and_gets_no_more_than_the_host: ["sops", "kpt", "perl"],
    without_a_twin_every_change_is_secret: ["sops", "kpt", "perl"],
    a_generated_name_does_not_hash_a_secret: ["sops", "kpt", "perl", "kustomize"],
    a_value_from_a_patch_encrypted_as_binary_is_encrypted: ["sops", "kpt", "perl"],
    a_config_is_known_by_its_fields_and_not_by_its_program: ["sops", "kpt", "perl"],
    other_files_among_the_generated_ones_stay: ["sops", "kpt", "perl"],
    a_failure_leaves_the_package_as_it_was: ["sops", "kpt", "perl"],
    other_hosts_are_pointed_to_the_right_way: ["sops", "kpt", "kustomize"],
}

const ENCRYPT: &str = "{exec: unsops, configMap: {kind: Encrypt}}";
/// Perl that reads the first value of `db`.
const READ_SECRET: &str = r"($secret) = /stringData:\s+a: (\S+)/";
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

const COMMENTED: &str = "apiVersion: example.com/v1
kind: Thing
metadata:
  name: thing
spec:
  # above gone
  gone:
    # inside gone
    a: b # beside a
  list:
    # above one
    - one # beside one
    - name: two
      # above second
      second: b
      third: c
data:
  # pw-above-renamed
  old: pw-a
  list:
    # pw-above-item
    - name: item
      # pw-in-item
      b: c
    # pw-above-other
    - name: other
  inner:
    # pw-inner
    key: pw-b
  # pw-above-last
  last: pw-c
";

fn no_comment_is_lost_with_its_key_or_item() {
    let script = r"s/ old:/ new:/; s/^ +(last|second): .*\n//mg; s/^ +gone:\n(.*\n)*? +a: b.*\n//m;
        s/^ +- one.*\n//m; s/^ +- name: item\n.*\n//m; s/third: c$/third: c # added/m";
    let sandbox = package(script, "");
    source(&sandbox, "shop/thing.yaml", COMMENTED, VALUES_ONLY);
    render(&sandbox);
    let decrypted = sandbox.sh("sops decrypt shop/thing.yaml").ok();
    for comment in COMMENTED.lines().filter_map(|line| line.split_once('#')).map(|(_, comment)| comment) {
        assert_eq!(decrypted.matches(&format!("#{comment}\n")).count(), 1, "{comment} in {decrypted}");
    }
    assert!(decrypted.contains("# pw-above-renamed\n    new: pw-a") && decrypted.contains("c # added"));
    assert!(!["gone:", "- one", "name: item", "last:"].iter().any(|text| decrypted.contains(text)));
}

fn comments_follow_a_document_that_moves() {
    let sandbox = package(r#"s/(name: one\n.*?)(?=^\S)/$1 =~ s,(index: .)0,${1}2,gr/mse"#, "");
    let documents = ["one", "two"].map(|name| secret(name, &format!("\n  # pw-of-{name}\n  {name}: pw")));
    source(&sandbox, "shop/both.yaml", &documents.concat(), VALUES_ONLY);
    render(&sandbox);
    let decrypted = sandbox.sh("sops decrypt shop/both.yaml | grep pw | xargs").ok();
    assert_eq!(decrypted, "# pw-of-two two: pw # pw-of-one one: pw\n");
}

fn an_encrypted_comment_that_cannot_stay_is_refused() {
    let sandbox = package("", "");
    source(&sandbox, "shop/thing.yaml", COMMENTED, VALUES_ONLY);
    for script in [
        r"s/ inner:/ renamed:/",
        r"s/^ +inner:\n.*\n//m",
        r"s/inner:\n.*/inner: {}/",
        r"s/^- apiVersion: example.*?(?=^\S|\z)/$& =~ s,thing.yaml,db.yaml,gr =~ s,(index: .)0,${1}1,gr/mse",
    ] {
        mutate(&sandbox, script);
        assert_refused(&sandbox, "", &["shop/thing.yaml", "an encrypted comment would be lost", "sops edit"]);
    }
}

fn kpt_pkg_update_still_finds_a_changed_resource() {
    let sandbox = package("s/^    namespace: example/    namespace: prod/m", "");
    let db = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: example\nstringData:\n  a: pw-old\n";
    source(&sandbox, "shop/db.yaml", db, &format!("{VALUES_ONLY} --mac-only-encrypted"));
    let commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm x && git tag";
    let upstream = format!(
        r#"mkdir up && mv shop up && cd up && git init -q && {commit} v1 &&
        sops set shop/db.yaml '["stringData"]["a"]' '"pw-rotated"' && {commit} v2"#
    );
    sandbox.sh(&upstream).ok();
    sandbox.sh("kpt pkg get file://$PWD/up/.git/shop@v1 shop").ok();
    render(&sandbox);
    assert!(sandbox.read("shop/db.yaml").contains("metadata: # kpt-merge: example/db\n"));
    sandbox.sh("kpt pkg update shop@v2").ok();
    let decrypted = sandbox.sh("sops decrypt shop/db.yaml").ok();
    assert!(decrypted.contains("namespace: prod") && decrypted.contains("pw-rotated"), "{decrypted}");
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
        ("s/url: unset/url: db:$secret\\@host/", ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/'url: x' . substr($secret, 3, 2)/e", ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/'url: ' . unpack('%32C*', $secret)/e", ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/'url: ' . time . uc $secret/e", ["shop/plain.yaml", "data.url"]),
        ("s/url: unset/url: unset # $secret/", ["shop/plain.yaml", "a comment"]),
        ("s/Opaque/Opaque # $secret/", ["shop/db.yaml", "a comment"]),
        ("s/url: unset/$secret: unset/", ["shop/plain.yaml", "a key of this map"]),
        ("s/ b: / $secret: /", ["shop/db.yaml", "a key of this map"]),
        (r"s/^( +)(\S+)seqindent/$1$2x: $secret\n$&/mg", ["shop/Kptfile", "metadata.annotations"]),
        ("s/plain.yaml/$secret.yaml/g", ["a new file", "the name of"]),
        ("s/db.yaml/$secret.yaml/g", ["a new file", "the name of"]),
        ("s/Opaque/$secret/", ["shop/db.yaml", "type: this value would be written in clear"]),
        (r"s/db.yaml\/[^\n']*/moved.yaml/g", ["shop/moved.yaml", "stringData.a"]),
        (
            r"s/^- (?:(?!^- ).)*?Opaque.*?(?=^\S)//ms; s/url: unset/url: $secret/",
            ["shop/plain.yaml", "data.url"],
        ),
    ] {
        mutate(&sandbox, &format!("{READ_SECRET}; {script}"));
        assert_refused(&sandbox, "", &words);
    }
}

fn a_short_value_that_is_moved_is_refused() {
    let sandbox = package(r"s/stringData(:\s+pin)/spec$1/", "");
    source(&sandbox, "shop/pin.yaml", &secret("pin", "{pin: '123'}"), VALUES_ONLY);
    assert_refused(&sandbox, "", &["shop/pin.yaml", "spec.pin"]);
}

fn ordinary_changes_are_public() {
    let script = r"s/^  metadata:\n(?!    name: db)/$&    namespace: prod\n/mg unless /namespace: prod/;
        s/dev # kpt-set/prod # kpt-set/g; s/plain.yaml/moved.yaml/g";
    let sandbox = package(script, "patches: [{path: patch.yaml}]");
    let head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: ";
    sandbox.write("shop/plain.yaml", format!("\u{feff}{head}plain\nstringData:\n  a: open # a note\n"));
    let partly = format!(
        "{head}partly\n  labels:\n    stage: dev # kpt-set: ${{stage}}\nstringData:\n  user: me\n  a: pw-a\n"
    );
    source(&sandbox, "shop/partly.yaml", &partly, "--encrypted-regex ^a$");
    source(&sandbox, "shop/whole.yaml", &format!("{head}whole\nstringData:\n  a: pw-whole\n"), "");
    let patch = format!("{head}whole\nstringData:\n  patched: pw-patched\n");
    source(&sandbox, "shop/patch.yaml", &patch, VALUES_ONLY);
    sandbox.sh(&format!("{RENDER} --truncate-output=false shop")).ok();
    assert_no_secret(&sandbox, "shop");
    assert!(sandbox.read("shop/moved.yaml").contains("a: open # a note"));
    assert!(sandbox.read("shop/partly.yaml").contains("stage: prod # kpt-set: ${stage}"));
    let whole = sandbox.sh("sops decrypt shop/whole.yaml").ok();
    assert!(whole.contains("namespace: prod") && whole.contains("patched: pw-patched"), "{whole}");

    sandbox.write("shop/decrypt.yaml", PLUGIN_CONFIG);
    let stamp = "use POSIX; use Time::HiRes; $time = strftime('%FT%TZ', gmtime) . '-' . Time::HiRes::time";
    mutate(&sandbox, &format!("{stamp}; s/Opaque/$time/"));
    sandbox.sh(&format!("{RENDER} --truncate-output=false shop")).ok();
    assert!(sandbox.read("shop/db.yaml").contains("type: 20"));
}

fn a_subpackage_may_have_an_encrypt_of_its_own() {
    let sandbox = package("s/Inner/Outer/g", "");
    let decrypt = "{exec: unsops, configMap: {secretGenerator: '[{name: made, envs: [a.env]}]'}}";
    sandbox.write("shop/sub/Kptfile", kptfile(&format!("[{decrypt}, {{exec: inner}}, {ENCRYPT}]")));
    sandbox.program("inner", "sed 's/type: Start/type: Inner/'");
    source(&sandbox, "shop/sub/a.env", "A=pw-env\n", "");
    source(&sandbox, "shop/sub/db.yaml", &(secret("sub", "{a: pw-of-sub}") + "type: Start\n"), VALUES_ONLY);
    sandbox.sh(&format!("{RENDER} shop/sub")).ok();
    render(&sandbox);
    assert!(sandbox.read("shop/sub/db.yaml").contains("type: Outer"));
}

fn the_twin_writes_nothing_and_gets_no_more_than_the_host() {
    let sandbox = package("", "");
    let log = sandbox.outside("log").display().to_string();
    sandbox.program("mutate", &format!("echo mutator $ONLY_FOR_ENCRYPT >> {log}; sed s/Opaque/Other/"));
    sandbox.program("validate", &format!("echo validator >> {log}; cat"));
    let encrypt = "{exec: env ONLY_FOR_ENCRYPT=credential unsops, configMap: {kind: Encrypt}}";
    let pipeline =
        format!("[{{exec: unsops}}, {{exec: mutate}}, {encrypt}]\n  validators: [{{exec: validate}}]");
    sandbox.write("shop/Kptfile", kptfile(&pipeline));
    let before = snapshot(&sandbox.dir.join("shop"));

    sandbox.sh(&format!("cd shop && {RENDER} --results-dir ../results -o ../out")).ok();
    assert!(snapshot(&sandbox.dir.join("shop")) == before && sandbox.tmp_is_empty());
    assert_eq!(sandbox.read(&log), "mutator\nmutator\nvalidator\n");
    assert!(sandbox.sh("sops decrypt out/db.yaml").ok().contains("pw-second\ntype: Other"));
    sandbox.sh(&format!("{RENDER} --results-dir failed -- shop")).ok();
    assert!(!sandbox.read("failed/results.yaml").contains("placeholders"));
}

fn without_a_twin_every_change_is_secret() {
    let needs_plaintext = "die unless /pw-first/; s/pw-second/pw-new/";
    let sandbox = package(needs_plaintext, "secretGenerator: [{name: made, envs: [a.env]}]");
    source(&sandbox, "shop/a.env", "A=pw-env\n", "");
    sandbox.write("shop/plain.yaml", secret("plain", "{a: open}"));
    render(&sandbox);
    assert!(sandbox.sh("sops decrypt shop/db.yaml").ok().contains("pw-new"));
    assert_eq!(sandbox.sh("ls shop/unsops-generated").ok(), "hidden.sops.yaml\n");
    mutate(&sandbox, &format!("{needs_plaintext}; s/Opaque/Other/g"));
    assert_refused(&sandbox, "", &["shop/db.yaml", "type", "fails with placeholders"]);

    // This `Decrypt` is too far from its host to learn that it is part of a twin.
    sandbox.program("far", r#"if [ ${#1} -lt 9 ]; then far "x$1"; else unsops; fi; exit $?"#);
    sandbox.write("shop/Kptfile", kptfile(&format!("[{{exec: far}}, {{exec: mutate}}, {ENCRYPT}]")));
    mutate(&sandbox, &format!("{READ_SECRET}; s/Opaque/$secret/"));
    assert_refused(&sandbox, "", &["shop/db.yaml", "type", "has not put placeholders"]);
}

fn a_generated_name_does_not_hash_a_secret() {
    let sandbox = package("", "resources: [../app]");
    sandbox.write(
        "app/kustomization.yaml",
        "resources: [pod.yaml]\nsecretGenerator: [{name: pin, envs: [a.env], literals: [a=old]}]",
    );
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: pod}\nspec:\n  volumes: [{name: a, secret: {secretName: pin}}]\n";
    sandbox.write("app/pod.yaml", pod);
    source(&sandbox, "app/a.env", "PIN=4711\n", "");
    render(&sandbox);
    let name_in = |command: &str| sandbox.sh(&format!("{command} | grep -o 'pin-[a-z0-9]*' | sort -u")).ok();
    let written = name_in("(ls shop/unsops-generated; cat shop/unsops-generated/*)");
    assert_eq!(written.lines().count(), 1, "{written}");
    assert_ne!(written, name_in("unsops build app"));
    assert!(sandbox.read("shop/unsops-generated/v1_pod_pod.yaml").contains(&written));

    // Pods must restart even if only a value that was never encrypted has changed.
    sandbox.sh("perl -pi -e s/a=old/a=new/ app/kustomization.yaml").ok();
    render(&sandbox);
    assert_ne!(name_in("ls shop/unsops-generated"), written);
}

fn a_value_from_a_patch_encrypted_as_binary_is_encrypted() {
    let sandbox = package("", "patches: [{path: patch.enc}]");
    sandbox.write("shop/app.yaml", config_map("app", "{url: unset, open: a}"));
    source(&sandbox, "shop/patch.enc", &config_map("app", "{pw-key: a}"), "--input-type binary");
    assert_refused(&sandbox, "", &["shop/app.yaml", "a key of this map"]);
    source(&sandbox, "shop/patch.enc", &config_map("app", "{url: pw-patched}"), "--input-type binary");
    render(&sandbox);
    assert_eq!(encrypted_fields(&sandbox, "shop/app.yaml"), ["data.url"]);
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

fn a_secret_passes_for_no_time_anchor_or_tag() {
    let sandbox = package("", "");
    source(&sandbox, "shop/db.yaml", &secret("db", "{a: 48291377}"), VALUES_ONLY);
    sandbox.write("shop/plain.yaml", config_map("plain", "\n  slot: SLOT"));
    for (replacement, word) in
        [("$today-$secret", "data.slot"), ("&a$secret x", "an anchor"), ("!a$secret x", "a tag")]
    {
        mutate(
            &sandbox,
            &format!("{READ_SECRET}; $today = substr(`date +%F`, 0, 10); s/SLOT/{replacement}/"),
        );
        assert_refused(&sandbox, "", &["plain.yaml", word]);
    }
}

fn an_encrypted_config_of_another_function_is_refused() {
    let sandbox = package("", "");
    for decrypt in ["{exec: unsops}", "{exec: unsops, selectors: [{kind: Secret}]}"] {
        let mutators = format!("[{decrypt}, {{exec: mutate, configPath: db.yaml}}, {ENCRYPT}]");
        sandbox.write("shop/Kptfile", kptfile(&mutators));
        assert_refused(&sandbox, "", &["db.yaml", "`configPath`"]);
    }
}

fn decrypt_must_select_a_whole_file() {
    let sandbox = package("", "");
    source(&sandbox, "shop/db.yaml", &(secret("a", "{a: pw-a}") + &secret("b", "{a: pw-b}")), VALUES_ONLY);
    let encrypt = "{exec: unsops, configMap: {kind: Encrypt}, selectors: []}";
    sandbox
        .write("shop/Kptfile", kptfile(&format!("[{{exec: unsops, selectors: [{{name: a}}]}}, {encrypt}]")));
    assert_refused(&sandbox, "", &["db.yaml", "only some of this file's resources"]);
    sandbox.write(
        "shop/Kptfile",
        kptfile(&format!("[{{exec: unsops, selectors: [{{kind: Secret}}]}}, {encrypt}]")),
    );
    render(&sandbox);
}
