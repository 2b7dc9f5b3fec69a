//! Faults in encrypted files.

use serde_json::Value;

use super::{assert_finds, follow_advice, headlines, set_rules, with_rules};
use crate::support::{Sandbox, VALUES_ONLY, secret};

tests! {
    a_value_typed_in_by_hand: ["sops"],
    lost_or_damaged_metadata: ["sops"],
    a_rule_that_encrypts_nothing: ["sops"],
    verify_lists_files_edited_by_hand: ["sops"],
    json_tells_a_missing_key_from_a_bad_mac: ["sops"],
    a_value_that_only_the_creation_rule_selects: ["sops"],
    public_values_under_a_wider_rule_are_no_finding: ["sops", "kustomize"],
    a_copy_in_the_last_applied_annotation: ["sops"],
}

fn a_value_typed_in_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    sandbox.encrypt("b.ini", "[s]\na = pw-a\n", "");
    sandbox.encrypt("c.json", r#"{"a": "pw-a", "b": 1}"#, "");
    sandbox.encrypt("d.yaml", secret("db"), VALUES_ONLY);
    assert_finds(&sandbox, 0, &[]);
    for (name, after, added) in [
        ("a.env", "\n", "X=pw-x\n"),
        ("b.ini", "[s]\n", "x = pw-x\n"),
        ("c.json", "{\n", "\"x\": \"pw-x\",\n"),
        ("d.yaml", "stringData:\n", "    x: pw-x\n"),
    ] {
        sandbox.write(name, sandbox.read(name).replacen(after, &format!("{after}{added}"), 1));
    }
    let cause = "this value is not encrypted";
    assert_finds(
        &sandbox,
        1,
        &["a.env:2", "b.ini:2", "c.json:2", "d.yaml:6"]
            .map(|place| format!("error {place} {cause}"))
            .each_ref()
            .map(String::as_str),
    );
}

fn lost_or_damaged_metadata() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    let good = sandbox.read("db.yaml");
    sandbox.write("README.md", &good[..good.find("sops:").unwrap()]);
    let without = |start: &str| {
        good.lines()
            .filter(|line| !line.trim_start().starts_with(start))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    for (damaged, finding) in [
        (sandbox.read("README.md"), "error db.yaml:6 there is ciphertext here"),
        (without("mac:"), "error db.yaml:7 the sops metadata is damaged or cut off: `mac`"),
        (without("version:"), "error db.yaml:7 the sops metadata is damaged or cut off: `version`"),
        (without("lastmodified:"), "error db.yaml:7 the sops metadata is damaged or cut off: `lastmodified`"),
        (without("-----END"), "error db.yaml:7 the sops metadata is damaged or cut off: a key's `enc`"),
        (good.replacen(",tag:", ",tag:A", 1), "error db.yaml:6 this value does not decrypt"),
        (
            format!("<<<<<<< ours\n{good}=======\n>>>>>>> theirs\n"),
            "error db.yaml:1 the file holds an unresolved merge conflict",
        ),
    ] {
        sandbox.write("db.yaml", damaged);
        assert_finds(&sandbox, 1, &[finding]);
    }
}

fn a_rule_that_encrypts_nothing() {
    let sandbox = with_rules("- {encrypted_regex: ^stringData$, age: $A}");
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    assert_finds(
        &sandbox,
        0,
        &["warning a.env:null this file has sops metadata, but its rule encrypts none"],
    );
}

fn verify_lists_files_edited_by_hand() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.encrypt(&format!("{name}.yaml"), secret(name), VALUES_ONLY);
    }
    sandbox.sh("unsops check --verify; sed -i.bak 's/kind: Secret/kind: Other/' a.yaml c.yaml; rm *.bak; unsops check").ok();
    let outcome = sandbox.sh("unsops check --verify");
    assert!(
        outcome.stdout.starts_with("error: a.yaml:1") && outcome.stdout.contains("1 more:\n  |   c.yaml:1"),
        "{outcome:?}"
    );
    assert_eq!((outcome.status, follow_advice(&sandbox, "--verify")), (Some(1), 1));
}

fn json_tells_a_missing_key_from_a_bad_mac() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.yaml", secret("a"), "--age $AGE_STRANGER");
    sandbox.encrypt("b.yaml", secret("b"), VALUES_ONLY);
    sandbox.write("b.yaml", sandbox.read("b.yaml").replace("name: b", "name: c"));
    let findings: Vec<Value> =
        serde_json::from_str(&sandbox.sh("unsops check --verify --format json").stdout).unwrap();
    assert_eq!(
        findings.iter().map(|finding| &finding["code"]).collect::<Vec<_>>(),
        ["missing-key", "mac-mismatch"]
    );
}

fn a_value_that_only_the_creation_rule_selects() {
    let sandbox = with_rules("- {encrypted_regex: ^password$, age: $A}");
    sandbox.encrypt("a.yaml", "db:\n  password: pw-a\n  token: pw-b\n---\ntoken: pw-c\n", "");
    sandbox.encrypt("b.env", "password=pw-a\ntoken=pw-b\n", "");
    sandbox.encrypt("c.json", r#"{"password": "pw-a", "list": [{"token": "pw-b"}]}"#, "");
    sandbox.encrypt("d.ini", "[s]\npassword = pw-a\ntoken = pw-b\n", "");
    sandbox.encrypt("e.yaml", "token: pw-b\n", "");
    let names = ["a.yaml", "b.env", "c.json", "d.ini", "e.yaml"];
    let decrypt = format!("for file in {}; do sops decrypt $file; done", names.join(" "));
    let plaintext = sandbox.sh(&decrypt).ok();
    for selection in ["encrypted_regex: '^(password|token)$',", "unencrypted_regex: ^name$,", ""] {
        set_rules(&sandbox, &format!("- {{{selection} age: $A}}"));
        let places = ["a.yaml:3", "b.env:2", "c.json:5", "d.ini:3", "e.yaml:1"];
        let starts = places.map(|place| format!("warning {place} this value is in clear"));
        assert_finds(&sandbox, 0, &starts.each_ref().map(String::as_str));
    }
    assert_eq!(follow_advice(&sandbox, ""), 1);
    assert!(names.iter().all(|name| !sandbox.read(name).contains("pw-")));
    assert_eq!(sandbox.sh(&decrypt).ok(), plaintext);
}

fn public_values_under_a_wider_rule_are_no_finding() {
    let sandbox = with_rules("- age: $A");
    let flags = "--encrypted-regex '^(password|stringData)$'";
    sandbox.encrypt("app/db.yaml", secret("db") + "type: Opaque\n", flags);
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {password: pw-a, host: public}\n";
    sandbox.encrypt("app/map.yaml", map, flags);
    sandbox.encrypt("values/references.yaml", "password: pw-a\na: ${A}\nb: ''\nc: null\n", flags);
    sandbox.encrypt("values/allowed.yaml", "# unsops:allow-plaintext\npassword: pw-a\nhost: public\n", flags);
    assert_finds(&sandbox, 0, &[]);
    set_rules(&sandbox, "- {encrypted_regex: '^(data|stringData)$', age: $A}");
    sandbox.sh("unsops build app --encrypt -o out; grep 'host: public' out/*map*").ok();
    assert_eq!(headlines(&sandbox, "", 0), ["warning app/map.yaml:7"]);
}

fn a_copy_in_the_last_applied_annotation() {
    let sandbox = with_rules("- {path_regex: sops, encrypted_regex: '^(data|stringData)$', age: $A}");
    let manifest = |kind: &str, value: &str, copied: &str| {
        let copy = format!(r#"{{"kind":"{kind}","data":{{"a":"{copied}"}}}}"#);
        let annotations = format!("{{kubectl.kubernetes.io/last-applied-configuration: '{copy}'}}");
        format!("{{kind: {kind}, metadata: {{name: a, annotations: {annotations}}}, data: {{a: '{value}'}}}}")
    };
    sandbox.encrypt("quiet.sops.yaml", manifest("Secret", "pw-a", "${A}"), "");
    sandbox.write("quiet.yaml", manifest("ConfigMap", "public", "public"));
    sandbox.write("allowed.yaml", manifest("Secret", "", "pw-a") + "\n# unsops:allow-plaintext\n");
    assert_finds(&sandbox, 0, &[]);

    let leaking = manifest("Secret", "pw-a", "pw-a");
    sandbox.encrypt("a.sops.yaml", format!("{leaking}\n---\n{}", secret("kept")), "");
    sandbox.encrypt("b.sops.yaml", manifest("ConfigMap", "pw-a", "pw-a"), "");
    sandbox.encrypt("c.sops.yaml", format!("kind: List\nitems: [{leaking}]"), "");
    assert_eq!(follow_advice(&sandbox, ""), 1);
    assert!(!sandbox.sh("cat *.sops.yaml").ok().contains("pw-"));
    assert!(sandbox.sh("sops decrypt a.sops.yaml").ok().contains("pw-kept"));

    sandbox.encrypt("later.sops.yaml", format!("{}---\n{leaking}", secret("first")), "");
    sandbox.write("plain.yaml", manifest("Secret", "", "pw-a"));
    sandbox.write(
        "sealed.yaml",
        format!("kind: SealedSecret\nspec: {{template: {}}}", manifest("Secret", "", "pw-a")),
    );
    assert_finds(
        &sandbox,
        1,
        &[
            "error later.sops.yaml:",
            "warning plain.yaml:1 this annotation",
            "warning sealed.yaml:2 this annotation",
        ],
    );
}
