//! Encrypted output: `--encrypt -o`, and `kind: Encrypt` under kpt. The real sops must open all of it.

mod fields;
mod folder;
mod generated;
mod keys;
mod kpt;
mod names;

use serde_json::Value;

use crate::flux::judge::assert_same_objects;
use crate::flux::{checkout, parse};
use crate::support::{Sandbox, snapshot};

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [fields::tests, folder::tests, generated::tests, keys::tests, kpt::tests, names::tests]
        .into_iter()
        .flat_map(|suite| suite())
        .collect()
}

const WRITE: &str = "unsops build app --encrypt -o out";
const VALUES_RULE: &str = "encrypted_regex: '^(data|stringData)$', age: $AGE_A";

/// A checkout with `files`, and one creation rule with `fields`.
fn with_rule(fields: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = checkout(files);
    set_rule(&sandbox, fields);
    sandbox
}

fn set_rule(sandbox: &Sandbox, fields: &str) {
    let fields = ["AGE_A", "AGE_B", "AGE_STRANGER"]
        .iter()
        .fold(fields.to_owned(), |text, name| text.replace(&format!("${name}"), sandbox.var(name)));
    sandbox.write(".sops.yaml", format!("creation_rules: [{{{fields}}}]"));
}

/// Encrypts a source file to `$AGE_A`, whatever the creation rule says.
#[track_caller]
fn source(sandbox: &Sandbox, path: &str, content: &str, flags: &str) {
    sandbox.write(path, content);
    sandbox.sh(&format!("sops --config /dev/null --encrypt -i --age $AGE_A {flags} {path}")).ok();
}

/// The fields of the file's first document that are tokens, in order, with dots between their keys.
#[track_caller]
fn encrypted_fields(sandbox: &Sandbox, path: &str) -> Vec<String> {
    fn gather(value: &Value, path: String, fields: &mut Vec<String>) {
        match value {
            Value::Object(map) => map
                .iter()
                .filter(|(key, _)| *key != "sops")
                .for_each(|(key, own)| gather(own, format!("{path}.{key}"), fields)),
            Value::Array(items) => items.iter().for_each(|item| gather(item, path.clone(), fields)),
            Value::String(text) if text.starts_with("ENC[") => fields.push(path[1..].to_owned()),
            _ => {}
        }
    }
    let mut fields = Vec::new();
    gather(&parse(&sandbox.read(path))[0], String::new(), &mut fields);
    fields
}

/// The keys of the lines in which two texts differ.
fn changed_keys(old: &str, new: &str) -> Vec<String> {
    assert_eq!(old.lines().count(), new.lines().count(), "{old}\n{new}");
    let changed = old.lines().zip(new.lines()).filter(|(old, new)| old != new);
    // The date has whole seconds, so it may well be the same.
    changed
        .map(|(line, _)| line.split(':').next().unwrap().trim().to_owned())
        .filter(|key| key != "lastmodified")
        .collect()
}

/// As [`changed_keys`], for what stands above the `sops` block.
fn changed_values(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|text| text.split_once("\nsops:\n").unwrap().0);
    changed_keys(old, new)
}

#[track_caller]
fn assert_no_secret(sandbox: &Sandbox, folder: &str) {
    let token = regex::Regex::new(r"ENC\[[^\]]*\]|(?s)-----BEGIN.*?-----END").unwrap();
    for (path, content) in snapshot(&sandbox.dir.join(folder)) {
        let text =
            format!("{}\n{}", path.display(), token.replace_all(&String::from_utf8_lossy(&content), ""));
        assert!(!text.contains("pw-") && !text.contains("cHct"), "{text}");
    }
}

/// `stream`, with the same mark for each hash suffix. Those that come from secrets are not written.
fn without_suffixes(stream: &str) -> String {
    regex::Regex::new(r"-[2456789bcdfghkmt]{10}\b").unwrap().replace_all(stream, "-HASH").into_owned()
}

/// Both sops and `unsops build` must get the resources of the stream `expected` from `folder`, apart from hash suffixes.
#[track_caller]
pub fn assert_holds(sandbox: &Sandbox, folder: &str, expected: &str) {
    let built = sandbox.sh(&format!("unsops build {folder}")).ok();
    // kustomize drops the origins that the files of a tree come with, so only sops can give those back.
    if !expected.contains("config.kubernetes.io/origin") {
        assert_eq!(without_suffixes(&built), without_suffixes(expected));
    }
    let mut script = String::new();
    for name in
        parse(&sandbox.read(format!("{folder}/kustomization.yaml")))[0]["resources"].as_array().unwrap()
    {
        let path = format!("{folder}/{}", name.as_str().unwrap());
        let content = sandbox.read(&path);
        let is_encrypted = content.contains("\nsops:\n") && !content.contains("decrypt: disabled");
        script += &format!("echo ---; {} '{path}'\n", if is_encrypted { "sops decrypt" } else { "cat" });
    }
    let [expected, opened] =
        [expected, &sandbox.sh(&script).ok()].map(|stream| parse(&without_suffixes(stream)));
    assert_same_objects(&expected, &opened, "sops decrypt");
}
