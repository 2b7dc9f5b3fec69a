//! Runs the commands in the `sh` blocks of README.md on a copy of `examples/`, and checks what they print.

use std::fs;

use libtest_mimic::Trial;

use crate::support::{Sandbox, project, test};

/// What a command of the README must print.
struct Check {
    name: &'static str,
    /// The check applies to each command that contains this text.
    command: &'static str,
    tools: &'static [&'static str],
    prints: &'static [&'static str],
    never_prints: &'static [&'static str],
}

const CIPHERTEXT: &[&str] = &["ENC[", "sops:"];

const CHECKS: [Check; 4] = [
    Check {
        name: "resource_list",
        command: "cargo run -q --no-default-features < examples/resource-list.yaml",
        tools: &[],
        prints: &["password: demo-db-password", "apiKey: demo-api-key"],
        never_prints: CIPHERTEXT,
    },
    Check {
        name: "build",
        command: "unsops build examples/ksops",
        tools: &["kustomize"],
        prints: &["API_TOKEN: demo-api-token", "password: demo-db-password"],
        never_prints: CIPHERTEXT,
    },
    Check {
        name: "flux",
        command: "unsops flux --helm examples/flux-cluster/cluster",
        tools: &["kustomize", "helm"],
        // This is `demo-shop-password` in base64.
        prints: &["host: shop.demo-domain.example", "password: ZGVtby1zaG9wLXBhc3N3b3Jk"],
        never_prints: CIPHERTEXT,
    },
    Check {
        name: "diff",
        command: "unsops diff --flux examples/flux-cluster/cluster",
        tools: &["kustomize", "git"],
        prints: &["+   - host: shop.<secret added>"],
        never_prints: &["ENC[", "demo-", "ZGVtby"],
    },
];

/// These are not run, as one would run this test again and the other would install a program.
const CHECKED_FOR_FORM: [&str; 2] = ["cargo test --locked", "cargo install --locked --path ."];

pub fn tests() -> Vec<Trial> {
    let mut trials = vec![test("readme::every_command_has_a_check", &[], every_command_has_a_check)];
    for check in &CHECKS {
        trials.push(test(format!("readme::{}", check.name), check.tools, move || run(check)));
    }
    trials
}

/// The lines of the README's `sh` blocks, without their comments.
fn commands() -> Vec<String> {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let lines = blocks.flat_map(str::lines).map(|line| line.split(" # ").next().unwrap().trim());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

fn is_export(command: &str) -> bool {
    command.starts_with("export ")
}

fn every_command_has_a_check() {
    let commands = commands();
    for form in CHECKED_FOR_FORM {
        assert!(commands.iter().any(|command| command == form), "README.md lacks `{form}`");
    }
    for command in &commands {
        let has_check = CHECKS.iter().any(|check| command.contains(check.command));
        assert!(
            has_check || is_export(command) || CHECKED_FOR_FORM.contains(&command.as_str()),
            "`{command}` in README.md has no entry in CHECKS, in {}",
            file!()
        );
    }
}

/// Runs each command that `check` applies to, after the `export` lines that precede it in the README.
fn run(check: &Check) {
    let commands = commands();
    assert!(commands.iter().any(|line| line.contains(check.command)), "README.md lacks `{}`", check.command);
    let mut sandbox = Sandbox::new();
    // The README's own commands must name the key.
    sandbox.unset("SOPS_AGE_KEY_FILE");
    sandbox.sh(&format!("cp -R '{}' examples", project("examples").display())).ok();
    if check.tools.contains(&"git") {
        sandbox.sh("git init -q; git commit -q --allow-empty -m start").ok();
    }
    let mut exports = String::new();
    for command in &commands {
        if is_export(command) {
            exports += &format!("{command}\n");
        } else if command.contains(check.command) {
            let output = sandbox
                .sh(&format!("{exports}{}", command.replace("cargo run -q --no-default-features", "unsops")))
                .ok();
            for text in check.prints {
                assert!(output.contains(text), "`{command}` did not print `{text}`:\n{output}");
            }
            for text in check.never_prints {
                assert!(!output.contains(text), "`{command}` printed `{text}`:\n{output}");
            }
        }
    }
}
