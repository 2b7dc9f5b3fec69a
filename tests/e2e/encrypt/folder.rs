//! The output folder: its names, and what a later run changes in it.

use super::{
    VALUES_RULE, WRITE, assert_holds, assert_no_secret, changed_values, set_rule, source, with_rule,
};
use crate::diff::set;
use crate::flux::hierarchy::cluster;
use crate::flux::{DECRYPTION, config_map, kustomization, parse, secret};
use crate::support::{Sandbox, VALUES_ONLY, snapshot};

tests! {
    files_are_named_as_kustomize_names_them: ["kustomize"],
    a_name_cannot_leave_the_folder: ["kustomize"],
    a_later_run_changes_only_what_has_changed: ["sops", "kustomize"],
    only_our_own_files_are_replaced_or_removed: ["sops", "kustomize"],
    a_folder_that_the_render_reads_is_refused: ["sops", "kustomize"],
    what_a_killed_run_left_is_removed: ["sops", "kustomize"],
    plaintext_is_never_written: ["sops", "kustomize"],
    each_kustomization_gets_a_folder: ["sops", "kustomize"],
}

fn with_secret() -> Sandbox {
    let sandbox = with_rule(VALUES_RULE, &[("app/plain.yaml", &config_map("plain", "{a: b}"))]);
    source(&sandbox, "app/db.yaml", &secret("db", "{a: pw-same, b: pw-same}"), VALUES_ONLY);
    sandbox
}

fn files_are_named_as_kustomize_names_them() {
    let sandbox = with_rule(VALUES_RULE, &[("app/kustomization.yaml", "resources: [all.yaml]")]);
    let object = |(api_version, kind, metadata)| {
        format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n")
    };
    let objects = [
        ("v1", "Namespace", "name: shop"),
        ("rbac.authorization.k8s.io/v1", "ClusterRole", "name: 'system:Reader'"),
        ("apps/v1", "Deployment", "name: web, namespace: shop"),
        ("cert-manager.io/v1", "ClusterIssuer", "name: issuer"),
        ("v1", "Service", "name: web, namespace: other"),
    ];
    for count in [3, 4, 5] {
        sandbox.write("app/all.yaml", objects.into_iter().take(count).map(object).collect::<String>());
        sandbox.sh(&format!("{WRITE}; rm -rf theirs; mkdir theirs; kustomize build app -o theirs")).ok();
        sandbox.sh("diff -r -x kustomization.yaml out theirs").ok();
    }
}

fn a_name_cannot_leave_the_folder() {
    let names = ["../../up", "Twice", "twice", &"x".repeat(253)].map(|name| config_map(name, "{}"));
    let sandbox = with_rule(VALUES_RULE, &[("app/all.yaml", &names.concat())]);
    sandbox.sh(WRITE).ok();
    assert_eq!(snapshot(&sandbox.dir.join("out")).len(), 5);
    assert_holds(&sandbox, "out", &sandbox.sh("unsops build app").ok());
}

fn a_later_run_changes_only_what_has_changed() {
    let sandbox = with_secret();
    let times = "ls -l --time-style=full-iso -i out";
    let (first_times, first) =
        (sandbox.sh(&format!("{WRITE}; {times}")).ok(), sandbox.read("out/v1_secret_db.yaml"));
    assert_eq!(
        sandbox.sh(&format!("sops rotate -i app/db.yaml; sleep 1; {WRITE}; {times}")).ok(),
        first_times
    );

    set(&sandbox, "app/db.yaml", "stringData.b", "pw-new");
    sandbox.sh(WRITE).ok();
    let second = sandbox.read("out/v1_secret_db.yaml");
    // A new secret brings a new data key, so every token changes.
    assert_eq!(changed_values(&first, &second), ["a", "b"]);
    assert_ne!(
        first.lines().find(|line| line.contains("lastmodified")),
        second.lines().find(|line| line.contains("lastmodified"))
    );

    // A value that comes back does not get its old token, nor that of its neighbour.
    set(&sandbox, "app/db.yaml", "stringData.b", "pw-same");
    sandbox.sh(WRITE).ok();
    assert_eq!(changed_values(&first, &sandbox.read("out/v1_secret_db.yaml")), ["a", "b"]);

    sandbox.write("out/v1_secret_db.yaml", first.replace("name: db", "name: edited"));
    sandbox.sh(WRITE).ok();
    assert_eq!(sandbox.read("out/v1_secret_db.yaml"), first);
}

fn only_our_own_files_are_replaced_or_removed() {
    let sandbox = with_secret();
    for name in ["v1_secret_db.yaml", "kustomization.yaml", "Kustomization"] {
        sandbox.write(format!("out/{name}"), "resources: []");
        sandbox.sh(WRITE).refused(&[&format!("out/{name}"), "no earlier run"]);
        assert_eq!(sandbox.sh("ls -A out; rm -r out").ok(), format!("{name}\n"));
    }

    sandbox.write("out/theirs.yaml", config_map("theirs", "{}"));
    sandbox.sh(WRITE).ok();
    let listed = sandbox.read("out/kustomization.yaml") + "- theirs.yaml\n- ../app/db.yaml # unsops\n";
    sandbox.write("out/kustomization.yaml", listed);
    sandbox.sh(&format!("rm app/plain.yaml; {WRITE}")).ok();
    assert_eq!(
        sandbox.sh("ls -A app out | xargs").ok(),
        "app: db.yaml out: kustomization.yaml theirs.yaml v1_secret_db.yaml\n"
    );

    // A fault in one file leaves all the others as they were.
    let before = snapshot(&sandbox.dir.join("out"));
    sandbox.write("app/new.yaml", config_map("new", "{}"));
    set_rule(&sandbox, "age: nonsense");
    sandbox.sh(WRITE).refused(&["out/v1_secret_db.yaml", "not an age recipient"]);
    assert!(snapshot(&sandbox.dir.join("out")) == before);
}

fn a_folder_that_the_render_reads_is_refused() {
    let sandbox = with_secret();
    sandbox.write("root.yaml", kustomization("app", DECRYPTION));
    sandbox.sh("mkdir app/empty").ok();
    for command in ["unsops build app", "unsops flux root.yaml"] {
        for out in ["app", "app/empty", "app/new/deeper"] {
            sandbox.sh(&format!("{command} --encrypt -o {out}")).refused(&["the render reads this folder"]);
        }
    }
    sandbox.write(".sourceignore", "empty/\n");
    sandbox.sh("for run in 1 2; do unsops build app --encrypt -o app/empty; done").ok();
    sandbox.sh("rm app/empty/*; for run in 1 2; do unsops flux root.yaml --encrypt -o app/empty; done").ok();
}

fn what_a_killed_run_left_is_removed() {
    let sandbox = with_secret();
    let listing = sandbox.sh(&format!("{WRITE}; touch out/.unsops-notes.txt; ls -A out")).ok();
    assert_eq!(sandbox.sh(&format!("touch out/.unsops-RqosR3; {WRITE}; ls -A out")).ok(), listing);
}

fn plaintext_is_never_written() {
    let sandbox = with_secret();
    sandbox.sh("unsops build app -o out").refused(&["plaintext", "--encrypt"]);
    sandbox.sh("unsops flux app -o out").refused(&["plaintext", "--encrypt"]);
    for flags in ["--encrypt", "--encrypt --redact -o out"] {
        assert_eq!(sandbox.sh(&format!("unsops build app {flags}")).status, Some(2));
    }
    assert!(!sandbox.dir.join("out").exists());
    sandbox.sh("SOPS_AGE_KEY_FILE= unsops build app --redact -o out").ok();
    assert_eq!(sandbox.sh("kustomize build out").ok(), sandbox.sh("unsops build app --redact").ok());
}

fn each_kustomization_gets_a_folder() {
    let sandbox = cluster();
    set_rule(&sandbox, VALUES_RULE);
    let write = "unsops flux cluster --encrypt -o out";
    let folders = |flags: &str| {
        sandbox.sh(&format!("{write} {flags} || true; ls out | xargs")).stdout.replace("flux-system_", "")
    };
    assert_eq!(folders(""), "apps blog flux-system settings shop kustomization.yaml\n");
    assert_no_secret(&sandbox, "out");
    assert_holds(&sandbox, "out/flux-system_shop", &sandbox.sh("unsops flux cluster --name shop").ok());
    assert_eq!(parse(&sandbox.sh("unsops build out").ok()), parse(&sandbox.sh("unsops flux cluster").ok()));

    let before = snapshot(&sandbox.dir.join("out"));
    sandbox.sh(&format!("{write}; {write} --name shop; rm apps/blog.yaml; mv shop gone")).ok();
    sandbox.sh(write).refused(&["flux-system/shop"]);
    assert!(snapshot(&sandbox.dir.join("out")) == before);
    assert_eq!(folders("--keep-going"), "apps blog flux-system settings shop kustomization.yaml\n");
    sandbox.sh("mv gone shop").ok();
    assert_eq!(folders(""), "apps flux-system settings shop kustomization.yaml\n");
}
