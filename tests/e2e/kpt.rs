//! kpt and `kustomize fn run`, which write their result over the sources unless told otherwise.

use crate::support::{Sandbox, VALUES_ONLY, function_config, secret, snapshot};

tests! {
    nothing_can_be_written_in_place_or_to_a_folder: ["sops", "kpt", "kustomize"],
    redaction_that_only_drops_an_item_is_guarded_too: ["sops", "kpt"],
    a_package_without_ciphertext_renders_in_place_untouched: ["kpt"],
    eval_finds_the_package_from_anywhere: ["sops", "kpt"],
    subpackages_and_earlier_functions: ["sops", "kpt"],
    an_inline_config_map_sets_the_mac_rule: ["sops", "kpt"],
    a_kptfile_cannot_switch_redaction_on: ["sops", "kpt"],
    mutators_get_every_readable_comment: ["sops", "kpt"],
    a_fetched_package_verifies_until_it_is_edited: ["sops", "kpt", "git", "kustomize"],
}

pub const RENDER: &str = "kpt fn render --allow-exec";

pub fn kptfile(mutators: &str) -> String {
    format!(
        "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: shop\npipeline:\n  mutators: {mutators}\n"
    )
}

fn package(mutators: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop/Kptfile", kptfile(mutators));
    sandbox.encrypt(
        "shop/db.yaml",
        secret("db").replace("  password", "  # pw-comment\n  password"),
        VALUES_ONLY,
    );
    sandbox
}

#[track_caller]
fn assert_guarded(sandbox: &Sandbox, command: &str) {
    let before = snapshot(&sandbox.dir);
    let outcome = sandbox.sh(command).leaks_nothing();
    assert!(
        !outcome.succeeded() && (outcome.stdout + &outcome.stderr).contains("use -o unwrap"),
        "{command}: {}",
        outcome.stderr
    );
    assert!(snapshot(&sandbox.dir) == before, "{command} wrote something");
}

fn nothing_can_be_written_in_place_or_to_a_folder() {
    let sandbox = package("[{exec: unsops}]");
    sandbox.write("shop/functions.yaml", function_config(""));
    let commands = [
        &format!("{RENDER} shop"),
        &format!("{RENDER} shop -o out"),
        "kpt fn eval --exec unsops shop",
        "kpt fn eval --exec unsops shop -o out2",
        "kustomize fn run --enable-exec shop",
    ];
    for command in commands {
        for redact in [0, 1] {
            assert_guarded(&sandbox, &format!("rm -rf out out2; UNSOPS_REDACT={redact} {command}"));
        }
    }
    // With no items, there are no paths to go by.
    sandbox.encrypt("bare/app.env", "KEY=pw-env\n", "");
    sandbox.write("config.yaml", function_config("secretGenerator: [{name: app, envs: [app.env]}]"));
    assert_guarded(&sandbox, "kpt fn eval --exec unsops --fn-config config.yaml bare");
    // Posing as kustomize's item does not lift the guard.
    sandbox.write("shop/posing.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  annotations:\n    kustomize.config.k8s.io/id: a\n");
    assert_guarded(&sandbox, &format!("{RENDER} shop"));
}

fn redaction_that_only_drops_an_item_is_guarded_too() {
    let sandbox = package("[{exec: unsops}]");
    sandbox.encrypt("shop/db.yaml", secret("db"), "");
    assert_guarded(&sandbox, &format!("UNSOPS_REDACT=1 {RENDER} shop"));
    let outcome = sandbox.sh(&format!("UNSOPS_REDACT=1 {RENDER} -o unwrap shop"));
    assert!(outcome.stderr.contains("db.yaml: left out") && !outcome.stdout.contains("ENC["), "{outcome:?}");
    sandbox.sh("rm shop/Kptfile").ok();
    assert_guarded(&sandbox, "kpt fn eval --exec 'unsops --redact' shop");
}

fn a_package_without_ciphertext_renders_in_place_untouched() {
    let sandbox = Sandbox::new();
    sandbox.write("Kptfile", kptfile("[{exec: unsops}]"));
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a} # kept\ndata:\n  a: 'quoted'\n";
    sandbox.write("map.yaml", map);
    sandbox.sh(RENDER).ok();
    assert_eq!(sandbox.read("map.yaml"), map);
}

fn eval_finds_the_package_from_anywhere() {
    let sandbox = package("[]");
    sandbox.encrypt("shop/app.env", "KEY=pw-env\n", "");
    sandbox.write("config.yaml", function_config("secretGenerator: [{name: app, envs: [app.env]}]"));
    let eval = "UNSOPS_MAC=require kpt fn eval --exec unsops -o unwrap";
    for command in [
        format!("{eval} --fn-config config.yaml shop"),
        format!("cd shop; {eval} --fn-config ../config.yaml"),
    ] {
        let output = sandbox.sh(&command).ok();
        assert!(
            output.contains("password: pw-db")
                && output.contains("KEY: cHctZW52")
                && !output.contains("ENC["),
            "{output}"
        );
    }
    assert!(sandbox.sh(&format!("kpt fn source shop | {eval} -")).ok().contains("password: pw-db"));
    sandbox.write("shop/db.yaml", sandbox.read("shop/db.yaml").replace("name: db", "name: other"));
    sandbox
        .sh("kpt fn eval --exec unsops -o unwrap --truncate-output=false shop")
        .refused(&["shop/db.yaml", "MAC mismatch"]);
}

fn subpackages_and_earlier_functions() {
    let sandbox = package("[{exec: 'sed s/name:.db/name:\\ renamed/'}, {exec: unsops}]");
    sandbox.write("shop/sub/Kptfile", kptfile("[]"));
    sandbox.encrypt("shop/sub/deep/sub.yaml", secret("sub"), "");
    sandbox.write(
        "shop/own/Kptfile",
        kptfile("[{exec: unsops, configMap: {secretGenerator: '[{name: own, envs: [own.env]}]'}}]"),
    );
    sandbox.encrypt("shop/own/own.env", "KEY=pw-env\n", "");
    let output = sandbox.sh(&format!("cd /; UNSOPS_MAC=require {RENDER} -o unwrap $OLDPWD/shop")).ok();
    for line in ["name: renamed", "password: pw-db", "password: pw-sub", "KEY: cHctZW52"] {
        assert!(output.contains(line) && !output.contains("ENC["), "{output}");
    }
}

fn an_inline_config_map_sets_the_mac_rule() {
    let sandbox = package("[{exec: unsops, configMap: {mac: ignore}}]");
    sandbox.write("shop/db.yaml", sandbox.read("shop/db.yaml").replace("name: db", "name: other"));
    assert!(sandbox.sh(&format!("{RENDER} -o unwrap shop")).ok().contains("pw-db"));
    sandbox.write("shop/Kptfile", kptfile("[{exec: unsops, configMap: {mack: ignore}}]"));
    sandbox.sh(&format!("{RENDER} -o unwrap shop")).refused(&["`mack`"]);
}

fn a_kptfile_cannot_switch_redaction_on() {
    package("[{exec: unsops --redact}]")
        .sh(&format!("{RENDER} -o unwrap shop"))
        .refused(&["Kptfile", "UNSOPS_REDACT"]);
}

fn mutators_get_every_readable_comment() {
    let sandbox = package("[{exec: unsops, configMap: {patches: '[{path: patch.yaml}]'}}]");
    let lines = [
        "# The head.\napiVersion: v1\n",
        "kind: Secret\nmetadata: # kpt-merge: /db\n  name: db\n",
        "  # Above.\n  namespace: dev # kpt-set: ${namespace}\n",
        "stringData:\n",
    ];
    sandbox.encrypt("shop/db.yaml", lines.concat() + "  # pw-comment\n  password: pw-db\n", VALUES_ONLY);
    // sops moves this comment, and kpt puts it back.
    let stored = sandbox.read("shop/db.yaml").replace("# kpt-merge: /db\n", "");
    sandbox.write("shop/db.yaml", stored.replace("metadata:\n", "metadata: # kpt-merge: /db\n"));
    sandbox.write(
        "shop/patch.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: dev}\ntype: Opaque\n",
    );
    let output = sandbox.sh(&format!("{RENDER} -o unwrap shop")).ok();
    assert!(lines.iter().all(|line| output.contains(line)) && !output.contains("ENC["), "{output}");
}

fn a_fetched_package_verifies_until_it_is_edited() {
    let sandbox = package("[{exec: unsops}]");
    sandbox.encrypt("shop/whole.yaml", secret("whole"), "--unencrypted-regex '^(apiVersion|kind|name)$'");
    sandbox.sh("git init -q; git add .; git commit -qm one; git tag v1; kpt pkg get file://$PWD/.git/shop@v1 ../copy").ok();
    assert!(sandbox.read("../copy/db.yaml").contains("upstream-identifier"));
    let render = format!("UNSOPS_MAC=require {RENDER} -o unwrap --truncate-output=false ../copy");
    for command in [&render, "unsops build ../copy"] {
        let output = sandbox.sh(command).ok();
        assert!(
            output.contains("pw-db") && output.contains("pw-whole") && output.contains("|Secret|default|db"),
            "{output}"
        );
    }
    assert_eq!(sandbox.sh("unsops check --verify ../copy").ok(), "");
    sandbox.sh("sed -i 's/name: db/name: other/' ../copy/db.yaml").ok();
    sandbox.sh(&render).refused(&["db.yaml", "MAC mismatch"]);
}
