//! With `--redact`: a comparison that goes by the ciphertext.

use super::{NONE, changes, commit, set};
use crate::flux::{checkout, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    a_new_data_key_may_hide_a_change: ["kustomize", "sops"],
    a_changed_boolean_always_shows: ["kustomize", "sops"],
    a_change_that_leaves_no_trace_is_listed_by_its_file: ["kustomize", "sops"],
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
    assert_eq!(keyless(&sandbox, "")[..11], expected);
}

fn a_change_that_leaves_no_trace_is_listed_by_its_file() {
    let sandbox = checkout(&[
        (
            "root.yaml",
            &(kustomization("app", &variables_from("Secret", "settings")) + &kustomization("settings", "")),
        ),
        ("app/a.yaml", &config_map("a", "{a: 'x${A}'}")),
    ]);
    sandbox.encrypt("settings/whole.yaml", secret("settings", "{A: pw-a, B: pw-b}"), "");
    commit(&sandbox);
    set(&sandbox, "settings/whole.yaml", "stringData.A", "pw-new");
    assert_eq!(
        keyless(&sandbox, "--flux root.yaml"),
        ["=== settings/whole.yaml: changed", "! A: <secret changed>"]
    );
    assert!(changes(&sandbox, "--flux root.yaml").contains(&"! a: <secret changed>".to_owned()));
}
