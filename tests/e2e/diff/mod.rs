//! `unsops diff`.

mod cluster;
mod formats;
mod gaps;
mod keyless;
mod leaves;
mod report;
mod resources;
mod revisions;

use serde_json::Value;

use crate::support::Sandbox;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    let suites = [
        cluster::tests,
        formats::tests,
        gaps::tests,
        keyless::tests,
        leaves::tests,
        report::tests,
        resources::tests,
        revisions::tests,
    ];
    suites.into_iter().flat_map(|suite| suite()).collect()
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.sh("git add -A; git commit -q --allow-empty -m change").ok();
}

/// Changes one value as `sops edit` would: the data key and the other tokens stay. `field` has dots between its keys.
#[track_caller]
pub fn set(sandbox: &Sandbox, file: &str, field: &str, value: impl Into<Value>) {
    let index: String = field.split('.').map(|key| format!("[\"{key}\"]")).collect();
    sandbox.sh(&format!("sops set {file} '{index}' {}", shell_words::quote(&value.into().to_string()))).ok();
}

/// What `unsops diff ARGUMENTS` prints, which must succeed and show no secret.
#[track_caller]
pub fn shown(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.sh(&format!("unsops diff {arguments}")).ok();
    assert!(!["pw-", "cHct", "redacted"].iter().any(|mark| output.contains(mark)), "{output}");
    output
}

/// The report of `unsops diff ARGUMENTS`, which must exit with 1 and show no secret.
#[track_caller]
fn failed(sandbox: &Sandbox, arguments: &str) -> String {
    let outcome = sandbox.sh(&format!("unsops diff {arguments}")).leaks_nothing();
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("error") && !outcome.stdout.contains("pw-"),
        "{outcome:?}"
    );
    outcome.stdout
}

/// The heading and the changed lines of each entry, without their indentation.
#[track_caller]
fn changes(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let output = shown(sandbox, arguments);
    let lines = output.lines().filter(|line| line.starts_with(['=', '+', '-', '!', '?']));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

const NONE: [&str; 0] = [];
