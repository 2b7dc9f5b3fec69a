//! Reading `.sops.yaml`. The real sops is the judge of each rule, for `--encrypt` and for `check`.

use serde_json::{Value, json};

use super::{assert_finds, follow_advice, headlines, set_rules, with_rules};
use crate::flux::parse;
use crate::support::mock::{Mock, transit};
use crate::support::{Sandbox, secret};

tests! {
    a_broken_sops_config: [],
    sops_config_names_the_rules: ["sops"],
    rules_give_the_keys_that_sops_gives: ["sops", "kustomize", "gpg", "ssh-keygen"],
    keys_differ_when_updatekeys_has_work_to_do: ["sops", "gpg", "ssh-keygen"],
    an_azure_key_without_a_version_fits_any: ["sops"],
    a_faulty_key_is_reported_but_not_quoted: ["sops"],
}

fn a_broken_sops_config() {
    assert_finds(&with_rules("- path_regex: '('"), 1, &["error .sops.yaml:2 `path_regex`"]);
}

fn sops_config_names_the_rules() {
    let mut sandbox = with_rules("- {path_regex: never, age: $A}");
    sandbox.write(
        "config/rules.yaml",
        format!("creation_rules: [{{path_regex: 'app/.*env', age: {}}}]", sandbox.var("AGE_A")),
    );
    sandbox.write("app/a.env", "A=pw-a\n");
    assert!(headlines(&sandbox, "", 0).is_empty());
    sandbox.set("SOPS_CONFIG", "config/rules.yaml");
    assert_eq!(follow_advice(&sandbox, ""), 1);
    assert!(headlines(&sandbox, "--verify", 0).is_empty());
    assert!(sandbox.sh("SOPS_CONFIG=gone unsops check").stdout.contains("SOPS_CONFIG"));
}

/// Each is the list under `creation_rules`, as a shell's here-document expands it.
const RULES: &[&str] = &[
    // Strings and lists.
    "{age: ' $AGE_B ,, $AGE_A,$AGE_B,'}",
    "{age: ['$AGE_B, $AGE_A', '$SSH']}",
    "{age: \"$AGE_A\\n$AGE_B\"}",
    "{age: '$AGE_A $AGE_B'}",
    "{age: [$AGE_A, '']}",
    "{age: [$AGE_A, null]}",
    "{age: ${AGE_A^^}}",
    "{age: $AGE_A, pgp: ['']}",
    "{age: $AGE_A, pgp: 12}",
    "{age: {recipient: $AGE_A}}",
    "{pgp: '0x$PGP'}",
    "{pgp: '${PGP,,}, ${PGP:0:20} ${PGP:20}'}",
    "{pgp: '${PGP:24}', age: null}",
    // Fields that only a rule has, or only a key group.
    "{age: $AGE_A, merge: [{age: [$AGE_B]}], hc_vault: [$VAULT_ADDR/v1/transit/keys/k], Pgp: $PGP}",
    "{key_groups: [{age: [$AGE_A], hc_vault_transit_uri: $VAULT_ADDR/v1/transit/keys/k}]}",
    "{key_groups: [{age: [$AGE_A, null, '', '$AGE_B,$AGE_A'], merge: [{merge: [{age: [$AGE_B]}]}]}, null]}",
    "{key_groups: [{age: ['$SSH', '$SSH two']}]}",
    "{key_groups: [{age: ['$AGE_A,']}]}",
    "{key_groups: [{age: $AGE_A}]}",
    "{key_groups: [{pgp: ['$PGP,$PGP']}]}",
    "{key_groups: [{age: [$AGE_A]}], age: 12}",
    "{key_groups: [null], age: $AGE_A}",
    "{key_groups: [{age: [$AGE_A]}, {}]}",
    "{<<: {age: $AGE_B}}",
    // Vault addresses.
    "{hc_vault_transit_uri: '$VAULT_ADDR/v1/transit/keys/k/'}",
    "{hc_vault_transit_uri: ['$VAULT_ADDR/v2/team/transit/key/k', '']}",
    "{hc_vault_transit_uri: '${VAULT_ADDR^^}//v1/transit/keys/k'}",
    "{hc_vault_transit_uri: '$VAULT_ADDR/proxy/v1/transit/keys/k'}",
    "{hc_vault_transit_uri: [' $VAULT_ADDR/v1/transit/keys/k']}",
    "{key_groups: [{hc_vault: ['$VAULT_ADDR/v1/transit/keys/k', '$VAULT_ADDR/v1/transit/keys/k/']}]}",
    // Thresholds and flags.
    "{shamir_threshold: 0x2, key_groups: [{age: [$AGE_A]}, {age: [$AGE_B]}, {age: [$AGE_A]}]}",
    "{shamir_threshold: 2.5, key_groups: [{age: [$AGE_A]}, {age: [$AGE_B]}, {age: [$AGE_A]}]}",
    "{shamir_threshold: 0, key_groups: [{age: [$AGE_A]}, {age: [$AGE_B]}]}",
    "{shamir_threshold: 1, key_groups: [{age: [$AGE_A]}, {age: [$AGE_B]}]}",
    "{shamir_threshold: -2, key_groups: [{age: [$AGE_A]}, {age: [$AGE_B]}]}",
    "{shamir_threshold: 3, age: $AGE_A}",
    "{shamir_threshold: '2', age: $AGE_A}",
    "{mac_only_encrypted: 'yes', age: $AGE_A}",
    "{mac_only_encrypted: off, age: $AGE_A}",
    "{mac_only_encrypted: 'true', age: $AGE_A}",
    // Faults in other rules.
    "{age: $AGE_A}, {path_regex: '*'}",
    "{path_regex: '*'}, {age: $AGE_A}",
    "{path_regex: never, age: 12, encrypted_regex: a, encrypted_suffix: b}, {age: $AGE_A}",
    "{age: $AGE_A, encrypted_regex: a, encrypted_suffix: b}",
    "{age: $AGE_A}, {hckms: text}",
    "{age: $AGE_A}, {key_groups: [{kms: [text]}]}",
    "{age: $AGE_A}, text",
    "{age: $AGE_A}]\nstores: {yaml: {indent: wide}}\nother: [",
    "{age: $AGE_A}]\ndestination_rules: [{recreation_rule: {key_groups: text}}",
    // Paths.
    "null, {path_regex: '', age: $AGE_A}",
    "{path_regex: 12, age: $AGE_A}, {age: $AGE_B}",
    "{path_regex: [out], age: $AGE_A}",
    "{path_regex: ^v1_, age: $AGE_A}, {path_regex: ^out/, age: $AGE_B}",
    "{path_regex: /out/, age: $AGE_A}",
];

/// A sandbox with `$PGP`, `$SSH`, and a mock Vault at `$VAULT_ADDR`.
fn with_every_offline_key() -> (Sandbox, Mock) {
    let mut sandbox = Sandbox::new().with_pgp("future-default");
    let vault = Mock::start(transit);
    sandbox.set("VAULT_ADDR", &vault.url);
    sandbox.set("VAULT_TOKEN", "pw-token");
    let ssh = sandbox.sh("ssh-keygen -q -t ed25519 -N '' -C one -f ../ssh; cat ../ssh.pub").ok();
    sandbox.set("SSH", ssh.trim());
    sandbox.set("SOPS_AGE_SSH_PRIVATE_KEY_FILE", sandbox.outside("ssh").display().to_string());
    (sandbox, vault)
}

fn expand_rules(sandbox: &Sandbox, rules: &str) {
    sandbox.sh(&format!("cat > .sops.yaml << END\ncreation_rules: [{rules}]\nEND")).ok();
}

/// What the `sops` block of `file` says about its keys and its MAC, without the parts that differ on each run.
fn settings(file: &str) -> Value {
    fn remove_wrapped_keys(value: &mut Value) {
        match value {
            Value::Object(map) => {
                map.retain(|field, value| field != "enc" && field != "created_at" && *value != json!([]));
                map.values_mut().for_each(remove_wrapped_keys);
            }
            Value::Array(items) => items.iter_mut().for_each(remove_wrapped_keys),
            _ => {}
        }
    }
    let mut block = parse(file)[0]["sops"].take();
    remove_wrapped_keys(&mut block);
    let threshold = block.get("key_groups").map(|_| &block["shamir_threshold"]);
    let fields = ["age", "pgp", "hc_vault", "key_groups", "mac_only_encrypted"];
    fields.iter().map(|field| &block[field]).chain(threshold).cloned().collect()
}

fn rules_give_the_keys_that_sops_gives() {
    const FILE: &str = "out/v1_secret_db.yaml";
    let (sandbox, _vault) = with_every_offline_key();
    sandbox.encrypt("app/db.yaml", secret("db"), "--encrypted-regex stringData");
    sandbox.write("../plain.yaml", secret("db"));
    let mut accepted = 0;
    for rules in RULES {
        expand_rules(&sandbox, rules);
        let judge = sandbox.sh(&format!("sops encrypt --filename-override {FILE} ../plain.yaml"));
        let ours = sandbox.sh(&format!("rm -rf out; unsops build app --encrypt -o out; cat {FILE}"));
        assert_eq!(ours.succeeded(), judge.succeeded(), "{rules}\n{}{}", ours.stderr, judge.stderr);
        if judge.succeeded() {
            assert_eq!(settings(&ours.stdout), settings(&judge.stdout), "{rules}");
            sandbox.write(FILE, judge.stdout);
            assert_eq!(sandbox.sh(&format!("unsops check --strict {FILE}")).stdout, "", "{rules}");
            accepted += 1;
        }
    }
    assert!(accepted > RULES.len() / 3, "sops took only {accepted} rules");
}

fn keys_differ_when_updatekeys_has_work_to_do() {
    let (sandbox, _vault) = with_every_offline_key();
    let vault = "hc_vault_transit_uri: $VAULT_ADDR/v1/transit/keys/k";
    for (before, after) in [
        ("age: '$AGE_A,$AGE_B'", "age: [$AGE_B, $AGE_A, $AGE_B]"),
        ("age: '$SSH'", "age: '$SSH two'"),
        ("pgp: '$PGP'", "pgp: '${PGP:0:20} ${PGP:20}'"),
        ("pgp: '$PGP'", "pgp: '${PGP,,}'"),
        ("pgp: '$PGP'", "pgp: '0x$PGP'"),
        (vault, &format!("{vault}/")),
    ] {
        expand_rules(&sandbox, &format!("{{{before}}}"));
        sandbox.encrypt("a.yaml", "a: pw-a\n", "");
        expand_rules(&sandbox, &format!("{{{after}}}"));
        let outcome = sandbox.sh("unsops check");
        let stored = sandbox.read("a.yaml");
        sandbox.sh("sops updatekeys --yes a.yaml").ok();
        assert_eq!(outcome.succeeded(), sandbox.read("a.yaml") == stored, "{after}: {outcome:?}");
        // The same people can read the file as before.
        assert!(!outcome.stdout.contains("rotate"), "{outcome:?}");
        assert_finds(&sandbox, 0, &[]);
    }
}

fn an_azure_key_without_a_version_fits_any() {
    let sandbox = with_rules("- age: $A");
    sandbox.encrypt("a.yaml", "a: pw-a\n", "");
    let key = "sops:\n    azure_kv: [{vault_url: 'https://v.invalid', name: k, version: '1', enc: AAAA}]\n";
    sandbox.write("a.yaml", sandbox.read("a.yaml").replace("sops:\n", key));
    for (key, status) in [("k", 0), ("k/", 0), ("k/1", 0), ("k/2", 1), ("other", 1)] {
        set_rules(&sandbox, &format!("- {{age: $A, azure_keyvault: 'https://v.invalid/keys/{key}'}}"));
        assert_eq!(sandbox.sh("unsops check").status, Some(status), "{key}");
    }
}

fn a_faulty_key_is_reported_but_not_quoted() {
    let sandbox = with_rules("- age: $A");
    sandbox.encrypt("a.yaml", "a: pw-a\n", "");
    set_rules(&sandbox, "- age: pw-private-key");
    assert_finds(&sandbox, 1, &["error a.yaml:null the rule at .sops.yaml:2 has an `age` entry"]);
}
