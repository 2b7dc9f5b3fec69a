//! How the findings are printed.

use super::with_rules;
use crate::support::{LINUX, project};

tests! {
    github_format_and_the_pre_commit_hook: ["sops"],
    a_terminal_is_told_how_much_was_checked: ["script", LINUX],
    github_gets_paths_from_the_top_of_the_repository: [],
}

fn github_format_and_the_pre_commit_hook() {
    let sandbox = with_rules("- {path_regex: secret, age: $A}");
    sandbox.write("my,secret.txt", "pw-a");
    let hooks = std::fs::read_to_string(project(".pre-commit-hooks.yaml")).unwrap();
    let entry = hooks.lines().find_map(|line| line.strip_prefix("  entry: ")).unwrap();
    let outcome = sandbox.sh(&format!("{entry} --format github"));
    assert_eq!((outcome.status, outcome.stdout.lines().count()), (Some(1), 1));
    assert!(
        outcome.stdout.starts_with("::error file=my%2Csecret.txt,line=1::this file is not encrypted")
            && outcome.stdout.contains("%0Afix: "),
        "{outcome:?}"
    );
}

fn a_terminal_is_told_how_much_was_checked() {
    let sandbox = with_rules("- {path_regex: sops, age: $A}");
    sandbox.write("a.yaml", "a: b");
    assert!(sandbox.sh("script -qec 'unsops check' /dev/null").ok().contains("checked 2 files, 0 encrypted"));
    assert_eq!(sandbox.sh("unsops check 2>&1").ok(), "");
}

fn github_gets_paths_from_the_top_of_the_repository() {
    let sandbox = with_rules("- {path_regex: secret, age: $A}");
    sandbox.write("repo/deploy/secret.txt", "pw-a");
    sandbox.write("repo/other/a.txt", "a");
    for step in [
        "cd repo/deploy; GITHUB_WORKSPACE=$(dirname $PWD) unsops check",
        "git init -q repo; cd repo/deploy; unsops check",
        "cd repo/other; unsops check ../deploy",
        "GITHUB_WORKSPACE=$PWD unsops check repo",
    ] {
        let outcome = sandbox.sh(&format!("{step} --format github"));
        assert!(outcome.stdout.starts_with("::error file=deploy/secret.txt,line=1::"), "{outcome:?}");
    }
}
