//! The recipients of the output, and when a file keeps its data key. The key services have their own tests.

use std::env;

use rops::cryptography::{cipher::AES256GCM, hasher::SHA512};
use rops::file::format::YamlFileFormat;
use rops::file::{RopsFile, state::EncryptedFile};

use super::{VALUES_RULE, WRITE, assert_holds, set_rule, source, with_rule};
use crate::flux::secret;
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    each_kind_of_age_recipient: ["sops", "kustomize", "age-keygen", "ssh-keygen"],
    pgp_through_gpg_and_through_a_key_file: ["sops", "kustomize", "gpg"],
    key_groups_need_their_threshold: ["sops", "kustomize", "age-keygen"],
    a_removed_recipient_brings_a_new_data_key: ["sops", "kustomize"],
    a_new_secret_brings_a_new_data_key: ["sops", "kustomize"],
    the_indent_is_that_of_sops: ["sops", "kustomize"],
    rops_opens_the_output: ["sops", "kustomize"],
}

const FILE: &str = "out/v1_secret_db.yaml";

fn with_secret(rule: &str) -> Sandbox {
    let sandbox = with_rule(rule, &[]);
    source(&sandbox, "app/db.yaml", &secret("db", "{a: pw-a}"), VALUES_ONLY);
    sandbox
}

#[track_caller]
fn opens(sandbox: &Sandbox, variables: &str) -> bool {
    sandbox.sh(&format!("SOPS_AGE_KEY_FILE= {variables} sops decrypt {FILE}")).stdout.contains("a: pw-a")
}

fn each_kind_of_age_recipient() {
    let sandbox = with_secret(VALUES_RULE);
    for (make, variable) in [
        ("age-keygen -o key; age-keygen -y key", "SOPS_AGE_KEY_FILE"),
        ("age-keygen -pq -o key; age-keygen -y key", "SOPS_AGE_KEY_FILE"),
        ("ssh-keygen -q -t ed25519 -N '' -f key; cat key.pub", "SOPS_AGE_SSH_PRIVATE_KEY_FILE"),
        ("ssh-keygen -q -t rsa -N '' -f key; cat key.pub", "SOPS_AGE_SSH_PRIVATE_KEY_FILE"),
    ] {
        let recipient = sandbox.sh(&format!("rm -f key key.pub; {make}")).ok();
        set_rule(&sandbox, &format!("age: '{}'", recipient.trim()));
        sandbox.sh(WRITE).ok();
        assert!(opens(&sandbox, &format!("{variable}=key")) && !opens(&sandbox, ""), "{make}");
    }
    // Without a key for the file, a later run cannot tell what has changed.
    sandbox.sh(WRITE).refused(&[FILE, "add your own key"]);
}

fn pgp_through_gpg_and_through_a_key_file() {
    let sandbox = with_secret(VALUES_RULE).with_pgp("default");
    set_rule(&sandbox, &format!("pgp: '{}'", sandbox.var("PGP")));
    sandbox.sh("gpg --export-secret-keys --armor > ../key.asc").ok();
    for variables in ["", "GNUPGHOME=/none UNSOPS_PGP_KEY_FILE=../key.asc"] {
        sandbox.sh(&format!("rm -rf out; {variables} {WRITE}; {variables} {WRITE}")).ok();
        assert_holds(&sandbox, "out", &sandbox.sh("unsops build app").ok());
        assert!(sandbox.read(FILE).contains("BEGIN PGP MESSAGE"));
    }
    for (fingerprint, cause) in
        [("A".repeat(40), "no public key"), ("test@example.com".to_owned(), "not a fingerprint")]
    {
        set_rule(&sandbox, &format!("pgp: '{fingerprint}'"));
        sandbox.sh(WRITE).refused(&[FILE, cause]);
    }
}

fn key_groups_need_their_threshold() {
    let sandbox = with_secret(VALUES_RULE);
    let groups = [1, 2, 3].map(|key| {
        format!(
            "{{age: [{}]}}",
            sandbox.sh(&format!("age-keygen | tee key{key} | age-keygen -y")).ok().trim()
        )
    });
    for (threshold, enough) in [("shamir_threshold: 2,", "key1 key3"), ("", "key1 key2 key3")] {
        set_rule(&sandbox, &format!("{threshold} key_groups: [{}]", groups.join(", ")));
        sandbox.sh(WRITE).ok();
        assert!(opens(&sandbox, &format!("SOPS_AGE_KEY=\"$(cat {enough})\"")));
        assert!(!opens(&sandbox, &format!("SOPS_AGE_KEY=\"$(cat {})\"", &enough[5..])));
        let written = sandbox.read(FILE);
        sandbox.sh(&format!("SOPS_AGE_KEY=\"$(cat {enough})\" {WRITE}; unsops check out")).ok();
        assert_eq!(sandbox.read(FILE), written);
    }
    set_rule(&sandbox, &format!("shamir_threshold: 4, key_groups: [{}]", groups.join(", ")));
    sandbox.sh(WRITE).refused(&["shamir_threshold"]);
}

fn a_removed_recipient_brings_a_new_data_key() {
    let sandbox = with_secret(VALUES_RULE);
    let token_with = |recipients: &str| {
        set_rule(&sandbox, &format!("encrypted_regex: stringData, age: '{recipients}'"));
        sandbox
            .sh(&format!(
                "{WRITE}; unsops check out --verify; sops decrypt {FILE} > /dev/null; grep ' a: ENC' {FILE}"
            ))
            .ok()
    };
    let first = token_with("$AGE_A");
    assert_eq!(token_with("$AGE_STRANGER,$AGE_A"), first);
    assert_ne!(token_with("$AGE_A"), first);
}

fn a_new_secret_brings_a_new_data_key() {
    let before = "{a: pw-a, b: pw-b, list: [pw-c, pw-d]}";
    for (values, label, keeps_key) in [
        (before, "changed", true),
        ("{a: pw-a, list: [pw-c]}", "same", true),
        ("{a: pw-a, b: pw-new, list: [pw-c, pw-d]}", "same", false),
        ("{a: pw-a, b: pw-b, c: pw-b, list: [pw-c, pw-d]}", "same", false),
        ("{a: pw-b, b: pw-a, list: [pw-c, pw-d]}", "same", false),
        ("{a: pw-a, b: pw-b, list: [pw-d, pw-c]}", "same", false),
        ("{a: pw-a, b: pw-b, list: [pw-c, pw-d, pw-d]}", "same", false),
    ] {
        let sandbox = with_rule(VALUES_RULE, &[]);
        let mut wrapped_keys = Vec::new();
        for (values, label) in [(before, "same"), (values, label)] {
            let resource = format!(
                "{{apiVersion: v1, kind: Thing, metadata: {{name: a}}, label: {label}, data: {values}}}"
            );
            source(&sandbox, "app/a.yaml", &resource, VALUES_ONLY);
            wrapped_keys
                .push(sandbox.sh(&format!("{WRITE}; sed -n /BEGIN/,/END/p out/v1_thing_a.yaml")).ok());
            assert_holds(&sandbox, "out", &sandbox.sh("unsops build app").ok());
        }
        assert_eq!(wrapped_keys[0] == wrapped_keys[1], keeps_key, "{values}");
    }
}

fn the_indent_is_that_of_sops() {
    let sandbox = with_rule(VALUES_RULE, &[]);
    let long_key = "k".repeat(130);
    let resource = format!(
        "{{apiVersion: v1, kind: Thing, metadata: {{name: a}}, data: {{a: pw-a}}, \
         spec: {{indented: \" a\\nb\", list: [{{a: {{b: [[c]]}}, text: \"a\\nb\", {long_key}: {{a: b}}}}]}}}}"
    );
    source(&sandbox, "app/a.yaml", &resource, VALUES_ONLY);
    let rules = sandbox.read(".sops.yaml");
    let set_indent =
        |indent: i32| sandbox.write(".sops.yaml", format!("{rules}\nstores: {{yaml: {{indent: {indent}}}}}"));
    for indent in [0, 1, 2, 3, 5, 9, 10] {
        set_indent(indent);
        sandbox
            .sh(&format!("{WRITE}; cp out/v1_thing_a.yaml by-sops.yaml; sops rotate -i by-sops.yaml"))
            .ok();
        // Rotation changes each token, the wrapped key and the date, and must change nothing else.
        let [ours, by_sops] = ["out/v1_thing_a.yaml", "by-sops.yaml"].map(|path| {
            let random = r"s/(ENC|lastmodified|version:).*//; /BEGIN/,/END/s/[^ ].*//";
            sandbox.sh(&format!("sed -E '{random}' {path} | uniq")).ok()
        });
        assert_eq!(ours, by_sops, "{indent}");
    }
    set_indent(-1);
    sandbox.sh(WRITE).refused(&["stores.yaml.indent"]);
}

/// rops takes its key only from the environment, so this test starts itself again with that key.
fn rops_opens_the_output() {
    if let Ok(text) = env::var("UNSOPS_TEST_ROPS_FILE") {
        let file: RopsFile<EncryptedFile<AES256GCM, SHA512>, YamlFileFormat> = text.parse().unwrap();
        return println!("{}", file.decrypt::<YamlFileFormat>().unwrap().map());
    }
    let sandbox = with_secret(VALUES_RULE);
    let variables = format!("ROPS_AGE=$(head -n 1 $SOPS_AGE_KEY_FILE) UNSOPS_TEST_ROPS_FILE=$(cat {FILE})");
    let again = format!("{variables} '{}' rops_opens_the_output", env::current_exe().unwrap().display());
    for rule in [VALUES_RULE, "age: $AGE_A"] {
        set_rule(&sandbox, rule);
        assert!(sandbox.sh(&format!("{WRITE}; {again}")).ok().contains("a: pw-a"), "{rule}");
    }
}
