//! Holds the code to the layout that docs/code-map.md describes.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// The folders of `src`, from the bottom up.
const FOLDERS: [&str; 15] = [
    "base",
    "process",
    "yaml",
    "sops",
    "krm",
    "kustomize",
    "secrecy",
    "git",
    "helm",
    "render",
    "cluster",
    "encrypt",
    "review",
    "commands",
    "cli",
];

fn src(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

/// Each place at or below `path` where `pattern` matches, as `FILE: MATCH`. Unit tests are not searched.
fn matches(path: &Path, pattern: &Regex) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| matches(&entry.unwrap().path(), pattern))
            .collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]").next().unwrap();
    pattern.find_iter(code).map(|found| format!("{}: {}", path.display(), found.as_str())).collect()
}

#[track_caller]
fn assert_absent(path: &Path, pattern: &str) {
    let found = matches(path, &Regex::new(pattern).unwrap());
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn every_folder_has_a_place_in_the_order() {
    for entry in fs::read_dir(src("")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        assert!(FOLDERS.contains(&entry.file_name().to_str().unwrap()), "{entry:?}");
    }
}

#[test]
fn no_folder_imports_one_above_it() {
    for (position, folder) in FOLDERS.iter().enumerate() {
        for above in &FOLDERS[position + 1..] {
            assert_absent(&src(folder), &format!(r"crate::{above}\b"));
        }
        // Either of these could reach another folder without naming it in the way that is searched for.
        assert_absent(&src(folder), r"crate::\{|super::super\b");
    }
}

#[test]
fn no_command_imports_another() {
    let commands = "argocd_plugin|build|check|cluster|diff|exec|filter|function|install";
    assert_absent(&src("commands"), &format!(r"(commands|super)::({commands})\b"));
}

#[test]
fn only_cli_knows_how_the_program_was_called() {
    for folder in FOLDERS.iter().filter(|folder| **folder != "cli") {
        assert_absent(&src(folder), r"\bclap::|env::(args|vars?|current_dir|current_exe|temp_dir)(_os)?\(");
    }
}

#[test]
fn nothing_below_the_commands_prints() {
    for folder in FOLDERS.iter().take_while(|folder| **folder != "commands") {
        assert_absent(&src(folder), r"io::std(out|err)\(|\be?print(ln)?!");
    }
}

#[test]
fn git_is_started_in_one_place() {
    let found = matches(&src(""), &Regex::new(r#"(command|Command::new)\("git"\)"#).unwrap());
    assert!(matches!(&found[..], [only] if only.contains("git/program.rs")), "{found:#?}");
}
