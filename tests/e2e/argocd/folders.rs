//! Folders of plain manifests that try each of Argo CD's rules, written twice: below `plain/` and below `encrypted/`.

use crate::support::{Sandbox, VALUES_ONLY, secret};

/// Files that Argo CD refuses, each with what unsops says about it.
pub const REFUSED: [(&str, &str, &str); 8] = [
    ("settings.json", r#"{"password": "pw-1"}"#, "skip-file-rendering` in a string value"),
    ("two.json", r#"{"kind": "A"} {"kind": "B"}"#, "exactly one JSON object"),
    ("yaml.json", "kind: A\n", "exactly one JSON object"),
    ("then-values.yaml", "kind: A\n---\npassword: pw-1\n", "lacks a `kind`"),
    ("nested.yaml", "extra: {apiVersion: v1, kind: A, metadata: {name: a}}\n", "lacks a `kind`"),
    ("item.yaml", "kind: List\nitems: [{password: pw-1}]\n", "lacks a `kind`"),
    ("broken.yaml", "kind: A\n---\n[\n", "not valid YAML"),
    ("Chart.yaml", "name: no-version\n", "linked as `helm`"),
];

/// The names of the resources in the folder `rules`, in order.
pub const NAMES: &str = "hidden upper binary crlf first second json json-secret jq-1 jq-2 link in-list local \
                         job- twice twice types no-break utf-16 bom latin-1 whole whole-json yml";

pub fn write_both(sandbox: &Sandbox, path: &str, content: impl AsRef<[u8]>) {
    for repository in ["plain", "encrypted"] {
        sandbox.write(format!("{repository}/{path}"), &content);
    }
}

pub fn encrypt_one(sandbox: &Sandbox, path: &str, content: &str, flags: &str) {
    sandbox.write(format!("plain/{path}"), content);
    sandbox.encrypt(&format!("encrypted/{path}"), content, flags);
}

pub fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

fn json_object(kind: &str, name: &str, fields: &str) -> String {
    format!(
        "{{\n\t\"apiVersion\": \"v1\", \"kind\": \"{kind}\", \"metadata\": {{\"name\": \"{name}\"}}, {fields}}}"
    )
}

/// Writes the folder `rules`, which Argo CD accepts.
pub fn write_rules(sandbox: &Sandbox) {
    let marker = "# +argocd:skip-file-rendering\n";
    let types = "x: [yes, 'no', 0755, 1_000, 2020-01-01, 1:20, !!float 1, !!str 3, !!binary aGk=, ~, '']\n\
                 base: &base {a: 1, b: 1}\nmerged: {a: 2, <<: *base, b: 2}\nquoted: {'<<': {a: 1}}\non: 1\non: 2\n\
                 folded: a\n  b\n\n  c\nkept: |+\n  ---\n\n";
    let json_types = r#""<<": {"a": 1}, "x": [1e3, 1.0, 9007199254740993, "a\/b\ud83d\ude00", "yes", null]"#;
    for (name, content) in [
        (".hidden.yaml", config_map("hidden")),
        ("Upper.yaml", config_map("upper")),
        ("json.json", json_object("ConfigMap", "json", json_types)),
        ("k-jq.yaml", json_object("A", "jq-1", r#""a": 1"#) + &json_object("A", "jq-2", r#""a": 2"#)),
        ("local.yaml", config_map("local") + "  annotations: {config.kubernetes.io/local-config: 'true'}\n"),
        ("named-later.yaml", "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: job-}\n".to_owned()),
        ("twice.yaml", format!("---\n# nothing\n---\n{0}--- # again\n{0}...\n", config_map("twice"))),
        ("types.yaml", config_map("types") + types),
        ("unended.yaml", config_map("no-break") + "data:\n  text: |\n    a"),
        ("z.yml", config_map("yml")),
        // None of the files from here on gives a resource.
        (".argocd-source.yaml", "{}".to_owned()),
        (".sops.yaml", "creation_rules: []".to_owned()),
        ("capitals.YAML", config_map("capitals")),
        ("empty.yaml", String::new()),
        ("folder.yaml/below.yaml", config_map("below")),
        ("library.libsonnet", "{}".to_owned()),
        ("no-items.yaml", "apiVersion: v1\nkind: List\nitems:\n".to_owned()),
        ("skipped.jsonnet", format!("{marker}{{}}")),
        ("skipped.yaml", format!("{marker}{}", config_map("skipped"))),
        ("template.yaml", "a: {{ .Values }\n".to_owned()),
        ("values-first.yaml", "a: 1\n---\nkind: A\n".to_owned()),
    ] {
        write_both(sandbox, &format!("rules/{name}"), content);
    }
    let latin = [config_map("latin-1").as_bytes(), b"data: {a: caf\xe9}\n"].concat();
    write_both(sandbox, "rules/w-latin.yaml", latin);

    let list = format!("apiVersion: v1\nkind: List\nitems:\n- {}", secret("in-list").replace('\n', "\n  "));
    let password = r#""stringData": {"password": "pw-<json>"}"#;
    for (path, content, flags) in [
        ("rules/binary.yaml", secret("binary"), "--input-type binary --output-type json"),
        ("rules/crlf.yaml", secret("crlf"), VALUES_ONLY),
        ("rules/documents.yaml", secret("first") + "---\n" + &secret("second"), VALUES_ONLY),
        ("rules/json2.json", json_object("Secret", "json-secret", password), VALUES_ONLY),
        ("elsewhere/linked.txt", secret("link"), "--input-type yaml --output-type yaml"),
        ("rules/list.yaml", list, VALUES_ONLY),
        ("rules/utf-16.yaml", secret("utf-16"), VALUES_ONLY),
        ("rules/utf-8.yaml", secret("bom"), VALUES_ONLY),
        ("rules/whole.yaml", secret("whole"), ""),
        ("rules/whole2.json", json_object("Secret", "whole-json", password), ""),
        ("rules/skipped-whole.yaml", format!("{marker}{}", secret("skipped-whole")), ""),
        ("rules/values.yaml", "password: pw-values\n".to_owned(), "--age $AGE_STRANGER"),
    ] {
        encrypt_one(sandbox, path, &content, flags);
    }
    for folder in ["plain/rules", "encrypted/rules"] {
        let [crlf, wide, bom] = ["crlf", "utf-16", "utf-8"].map(|name| format!("{folder}/{name}.yaml"));
        sandbox.write(&crlf, sandbox.read(&crlf).replace('\n', "\r\n"));
        sandbox.write(&bom, format!("\u{feff}{}", sandbox.read(&bom)));
        let text = format!("\u{feff}{}", sandbox.read(&wide));
        sandbox.write(&wide, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
        let links = "ln -s ../elsewhere/linked.txt link.yaml; ln -s missing dangling.yaml; ln -s ../elsewhere to.yaml";
        sandbox.sh(&format!("cd {folder}; {links}")).ok();
    }
}
