//! Holds the code to the layout that docs/code-map.md describes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Regex, regex};

/// The folders of `src`, from the bottom up.
const FOLDERS: [&str; 18] = [
    "base",
    "process",
    "yaml",
    "template",
    "sops",
    "krm",
    "kustomize",
    "secrecy",
    "git",
    "oci",
    "helm",
    "render",
    "cluster",
    "encrypt",
    "review",
    "commands",
    "cli",
    "fuzzing",
];

fn src(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

/// Each Rust file at or below `path`, with its code. Unit tests are left out.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    let mut sources = Vec::new();
    for entry in ignore::WalkBuilder::new(path).standard_filters(false).build().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(entry.path()).unwrap();
            sources.push((entry.into_path(), text.split("#[cfg(test)]").next().unwrap().to_owned()));
        }
    }
    sources
}

/// Each place at or below `path` where `pattern` matches, as `FILE: MATCH`.
fn matches(path: &Path, pattern: &Regex) -> Vec<String> {
    let mut places = Vec::new();
    for (file, code) in sources(path) {
        places
            .extend(pattern.find_iter(&code).map(|found| format!("{}: {}", file.display(), found.as_str())));
    }
    places
}

/// The module of a file as a path, such as `sops/keys` for `src/sops/keys/mod.rs`.
fn module_of(file: &Path) -> PathBuf {
    let module = file.strip_prefix(src("")).unwrap().with_extension("");
    if module.ends_with("mod") { module.parent().unwrap().to_owned() } else { module }
}

/// Each item that the `code` of `module` names through `crate::` or `super::`, as a path like that of a module.
fn imports(module: &Path, code: &str) -> Vec<PathBuf> {
    let code = regex!(r"(?m)^\s*//.*").replace_all(code, "");
    let mut imports = Vec::new();
    for found in regex!(r"\b(crate|super)((?:::\w+)*)::(\w+|\{[^;]*\})").captures_iter(&code) {
        let start = if &found[1] == "super" { module.parent().unwrap() } else { Path::new("") };
        let prefix = start.join(found[2].trim_start_matches(':').replace("::", "/"));
        for item in regex!(r"[\w:]+").find_iter(&found[3]) {
            imports.push(prefix.join(item.as_str().replace("::", "/")));
        }
    }
    imports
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

/// A `mod.rs` and the files below it may import each other, since they are parts of one module.
#[test]
fn no_two_files_import_each_other() {
    let sources = sources(&src(""));
    let modules: BTreeSet<PathBuf> = sources.iter().map(|(file, _)| module_of(file)).collect();
    let mut edges = BTreeSet::new();
    for (file, code) in &sources {
        let module = module_of(file);
        for item in imports(&module, code) {
            if let Some(imported) = item.ancestors().find(|path| modules.contains(*path))
                && !module.starts_with(imported)
            {
                edges.insert((module.clone(), imported.to_owned()));
            }
        }
    }
    assert!(edges.contains(&("sops/encrypt".into(), "sops/seal".into())), "imports are not being found");
    let circles: Vec<_> =
        edges.iter().filter(|(a, b)| a < b && edges.contains(&(b.clone(), a.clone()))).collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn no_command_imports_another() {
    let commands =
        ["argocd_plugin", "build", "check", "cluster", "diff", "exec", "filter", "function", "install"];
    let commands = commands.map(|name| Path::new("commands").join(name));
    for (file, code) in sources(&src("commands")) {
        let module = module_of(&file);
        let imports = imports(&module, &code);
        // A command may import its own parts.
        for other in commands.iter().filter(|command| !module.starts_with(command)) {
            let imports_other = imports.iter().any(|item| item.starts_with(other));
            assert!(!imports_other, "{} imports {}", file.display(), other.display());
        }
    }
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
