//! `unsops check`: each finding, and silence where all is well.

mod advice;
mod cluster;
mod encrypted;
mod formats;
mod plain;
mod rules;
mod trees;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::Sandbox;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    let suites = [
        advice::tests,
        cluster::tests,
        encrypted::tests,
        formats::tests,
        plain::tests,
        rules::tests,
        trees::tests,
    ];
    suites.into_iter().flat_map(|suite| suite()).collect()
}

/// Each finding as `severity file:line message`. No key is at hand.
fn findings(sandbox: &Sandbox, status: i32) -> Vec<String> {
    let outcome = sandbox.sh("SOPS_AGE_KEY_FILE= unsops check --format json");
    assert!(outcome.status == Some(status) && !outcome.stdout.contains("pw-"), "{outcome:?}");
    let findings: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    assert!(findings.iter().all(|finding| finding["fix"] != json!(null)));
    findings
        .iter()
        .map(|finding| {
            format!(
                "{} {}:{} {}",
                text(&finding["severity"]),
                text(&finding["file"]),
                finding["line"],
                text(&finding["message"])
            )
        })
        .collect()
}

#[track_caller]
fn assert_finds(sandbox: &Sandbox, status: i32, starts: &[&str]) {
    let found = findings(sandbox, status);
    assert!(
        found.len() == starts.len()
            && found.iter().zip(starts).all(|(finding, start)| finding.starts_with(start)),
        "{found:#?}"
    );
}

fn with_rules(rules: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    set_rules(&sandbox, rules);
    sandbox
}

/// `$A` and `$B` stand for the sandbox's two age recipients.
fn set_rules(sandbox: &Sandbox, rules: &str) {
    let rules = rules.replace("$A", sandbox.var("AGE_A")).replace("$B", sandbox.var("AGE_B"));
    sandbox.write(".sops.yaml", format!("creation_rules:\n{rules}"));
}

/// The first line of each finding of `unsops check ARGUMENTS`.
#[track_caller]
fn headlines(sandbox: &Sandbox, arguments: &str, status: i32) -> Vec<String> {
    let outcome = sandbox.sh(&format!("unsops check {arguments}"));
    assert_eq!(outcome.status, Some(status), "{outcome:?}");
    let firsts = outcome.stdout.lines().filter(|line| !line.starts_with(' '));
    firsts.map(|line| line.split(": ").take(2).collect::<Vec<_>>().join(" ")).collect()
}

/// The commands in the fixes that `unsops check ARGUMENTS` prints.
fn suggested_commands(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let printed = sandbox.sh(&format!("unsops check {arguments}")).stdout;
    let command = Regex::new(r"fix: .*?(?:run|render with) `([^`]*)`").unwrap();
    command.captures_iter(&printed).map(|found| found[1].to_owned()).collect()
}

/// Runs each suggested command, after which the check must pass. Returns how many there were.
#[track_caller]
pub fn follow_advice(sandbox: &Sandbox, arguments: &str) -> usize {
    let commands = suggested_commands(sandbox, arguments);
    for command in &commands {
        sandbox.sh(command).ok();
    }
    sandbox.sh(&format!("unsops check --strict {arguments}")).ok();
    commands.len()
}
