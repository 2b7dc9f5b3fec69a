//! With `--redact`: a comparison that goes by the ciphertext.

use super::{NONE, changes, commit, set};
use crate::flux::hierarchy::cluster;
use crate::flux::releases::with_release;
use crate::flux::{DECRYPTION, checkout, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    a_new_data_key_may_hide_a_change: ["kustomize", "sops"],
    a_changed_boolean_always_shows: ["kustomize", "sops"],
    a_change_that_leaves_no_trace_is_listed_by_its_file: ["kustomize", "sops"],
    an_edit_behind_an_encrypted_switch_may_have_changed: ["kustomize", "sops", "helm"],
    an_expression_on_a_secret_may_change_all_that_it_reaches: ["kustomize", "sops"],
    comments_and_unused_variables_are_no_change: ["kustomize", "sops"],
}

fn may_have_changed(unit: &str) -> String {
    format!(
        "=== Kustomization flux-system/{unit}: may have changed; placeholders may hide the effect of these edits"
    )
}

#[track_caller]
fn keyless(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    sandbox.sh("mv ../age.txt ../hidden.txt").ok();
    let changes = changes(sandbox, &format!("--redact {arguments}"));
    sandbox.sh("mv ../hidden.txt ../age.txt").ok();
    changes
}

fn a_new_data_key_may_hide_a_change() {
    let sandbox = checkout(&[]);
    for name in ["edited", "rotated", "same"] {
        sandbox.encrypt(&format!("{name}.yaml"), secret(name, "{a: pw-a, b: pw-b}"), VALUES_ONLY);
    }
    commit(&sandbox);
    assert_eq!(keyless(&sandbox, ""), NONE);
    set(&sandbox, "edited.yaml", "stringData.a", "pw-new");
    sandbox.sh("sops rotate -i rotated.yaml").ok();
    let expected = [
        "=== Secret flux-system/edited: changed",
        "! a: <secret changed>",
        "=== Secret flux-system/rotated: re-encrypted, may have changed",
        "? a: <secret re-encrypted, may have changed>",
        "? b: <secret re-encrypted, may have changed>",
    ];
    assert_eq!(keyless(&sandbox, ""), expected);
}

fn a_changed_boolean_always_shows() {
    let sandbox = checkout(&[]);
    let flags: String = (0..10).map(|index| format!("  flag{index}: true\n")).collect();
    let thing = format!(
        "apiVersion: example.com/v1\nkind: Thing\nmetadata: {{name: a}}\nspec:\n  same: true\n{flags}"
    );
    sandbox.encrypt("thing.yaml", thing, "--encrypted-regex spec");
    commit(&sandbox);
    (0..10).for_each(|index| set(&sandbox, "thing.yaml", &format!("spec.flag{index}"), false));
    let lines = (0..10).map(|index| format!("! flag{index}: <secret changed>"));
    let expected: Vec<String> = ["=== Thing a: changed".to_owned()].into_iter().chain(lines).collect();
    assert_eq!(changes(&sandbox, ""), expected);
    let mut without_keys = keyless(&sandbox, "");
    assert_eq!(without_keys.remove(1), "=== thing.yaml: changed");
    assert_eq!(without_keys, expected);
}

fn a_change_that_leaves_no_trace_is_listed_by_its_file() {
    let sandbox = checkout(&[
        (
            "root.yaml",
            &(kustomization("app", &variables_from("Secret", "settings"))
                + &kustomization("settings", DECRYPTION)),
        ),
        ("app/a.yaml", &config_map("a", "{a: 'x${A}'}")),
    ]);
    sandbox.encrypt("settings/whole.yaml", secret("settings", "{A: pw-a, B: pw-b}"), "");
    commit(&sandbox);
    set(&sandbox, "settings/whole.yaml", "stringData.A", "pw-new");
    let expected = [
        "=== settings/whole.yaml: changed".to_owned(),
        "! A: <secret changed>".to_owned(),
        may_have_changed("app"),
        may_have_changed("settings"),
        "? settings/whole.yaml".to_owned(),
    ];
    assert_eq!(keyless(&sandbox, "--flux root.yaml"), expected);
    assert!(changes(&sandbox, "--flux root.yaml").contains(&"! a: <secret changed>".to_owned()));
}

fn an_edit_behind_an_encrypted_switch_may_have_changed() {
    let sandbox = with_release("valuesFrom: [{kind: Secret, name: own}]");
    sandbox.encrypt("app/values.yaml", secret("own", "{values.yaml: 'metrics: true'}"), VALUES_ONLY);
    let template =
        |text: &str| format!("{{{{ if .Values.metrics }}}}\n{}{{{{ end }}}}\n", config_map("metrics", text));
    sandbox.write("chart/templates/printer.yaml", template("{port: old}"));
    commit(&sandbox);
    sandbox.write("chart/templates/printer.yaml", format!("# A note.\n{}", template("{port: old}")));
    assert_eq!(keyless(&sandbox, "--flux root.yaml --helm"), NONE);
    sandbox.write("chart/templates/printer.yaml", template("{port: new}"));
    assert!(changes(&sandbox, "--flux root.yaml --helm")[0].ends_with("flux-system/app): changed"));
    assert_eq!(
        keyless(&sandbox, "--flux root.yaml --helm"),
        [&may_have_changed("app"), "? chart/templates/printer.yaml"]
    );
}

fn an_expression_on_a_secret_may_change_all_that_it_reaches() {
    let takes_settings = format!("{DECRYPTION}\n{}", variables_from("Secret", "settings"));
    let root = kustomization("first", &takes_settings)
        + &kustomization("second", &variables_from("ConfigMap", "made"));
    let sandbox = checkout(&[
        ("root.yaml", &root),
        ("first/made.yaml", &config_map("made", "{HOST: '${DOMAIN}'}")),
        ("second/a.yaml", &config_map("a", "{host: '${HOST}'}")),
    ]);
    sandbox.write("../settings.yaml", secret("settings", "{DOMAIN: pw-a.example}"));
    commit(&sandbox);
    sandbox.write("first/made.yaml", config_map("made", "{HOST: '${DOMAIN/./-}'}"));
    let expected = [
        &may_have_changed("first"),
        "? first/made.yaml",
        &may_have_changed("second"),
        "? an expression that makes one of its inputs from a secret",
    ];
    assert_eq!(keyless(&sandbox, "--flux root.yaml --supply ../settings.yaml"), expected);
    sandbox.write("first/other.yaml", config_map("other", "{}"));
    assert!(
        keyless(&sandbox, "--flux root.yaml --supply ../settings.yaml")
            .contains(&"? an expression on a secret variable".to_owned())
    );
}

fn comments_and_unused_variables_are_no_change() {
    let sandbox = cluster();
    commit(&sandbox);
    sandbox.sh("echo '# A note.' >> shop/a.yaml; EDITOR=\"perl -pi -e 's/^kind/# A note.\\nkind/'\" sops edit settings/a.yaml").ok();
    assert_eq!(keyless(&sandbox, "--flux cluster"), NONE);
    set(&sandbox, "settings/a.yaml", "stringData.UNUSED", "pw-new");
    assert_eq!(keyless(&sandbox, "--flux cluster")[1..], ["+ UNUSED: <secret added>"]);
}
