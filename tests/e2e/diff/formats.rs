//! Text, markdown and JSON, and what a repository's text cannot do in them.

use std::fs;

use serde_json::{Value, json};

use super::{commit, set, shown};
use crate::flux::{checkout, config_map, secret};
use crate::support::{LINUX, VALUES_ONLY, project};

tests! {
    only_a_terminal_gets_colour: ["kustomize", "script", LINUX],
    json_lists_the_changed_fields: ["kustomize", "sops"],
    a_repositorys_text_stays_text: ["kustomize"],
    markdown_fits_in_a_comment: ["kustomize"],
    the_manual_shows_real_output: ["kustomize", "sops"],
}

fn only_a_terminal_gets_colour() {
    let sandbox = checkout(&[]);
    commit(&sandbox);
    sandbox.write("a.yaml", config_map("a", "{}"));
    let on_terminal = |variables: &str| {
        sandbox.sh(&format!("TERM=xterm {variables} script -qec 'unsops diff' /dev/null")).ok()
    };
    assert!(on_terminal("").contains("\u{1b}[32m+ kind: ConfigMap\u{1b}[0m"));
    assert!(!on_terminal("NO_COLOR=1").contains('\u{1b}'));
    assert!(!shown(&sandbox, "").contains('\u{1b}'));
}

fn json_lists_the_changed_fields() {
    let sandbox = checkout(&[]);
    sandbox.encrypt("db.yaml", secret("db", "{a: pw-a}") + "type: old", VALUES_ONLY);
    commit(&sandbox);
    set(&sandbox, "db.yaml", "stringData.a", "pw-b");
    set(&sandbox, "db.yaml", "type", "new");
    let mut diff: Value = serde_json::from_str(&shown(&sandbox, "--format json")).unwrap();
    assert_eq!(diff["changes"][0]["lines"].take()[3], "  stringData:");
    let change = json!({
        "change": "changed", "kind": "Secret", "namespace": "flux-system", "name": "db", "kustomization": null, "file": null,
        "path": ".", "note": null, "edited": [],
        "fields": [
            {"field": "stringData.a", "change": "changed", "secret": true},
            {"field": "type", "change": "changed", "secret": false},
        ],
        "lines": null,
        "cluster": null,
        "release": null,
        "origins": [{"field": "stringData.a", "old": ["db.yaml:stringData.a"], "new": ["db.yaml:stringData.a"]}],
        "readers": [],
    });
    let base = sandbox.sh("git rev-parse HEAD").ok();
    let expected = json!({
        "base": base.trim(), "partial": false, "warnings": [], "gaps": [], "images": [], "advice": null, "changes": [change],
    });
    assert_eq!(diff, expected);
}

fn a_repositorys_text_stays_text() {
    let hostile = "a`|</summary></details>&amp;\u{1b}[2J\u{202e}\r##[error]b";
    let manifest = |last: &str| {
        let data = json!({ hostile: format!("````\n</details>\n::error::a\n{last}\n") });
        config_map(&json!(format!("{hostile}\n::error::name")).to_string(), &data.to_string())
    };
    let sandbox = checkout(&[("a.yaml", &manifest("old"))]);
    commit(&sandbox);
    sandbox.write("a.yaml", manifest("new"));
    for format in ["text", "markdown", "json"] {
        let output = shown(&sandbox, &format!("--format {format}"));
        assert!(output.contains("error::a") && !output.contains(['\u{1b}', '\u{202e}', '\r']), "{output}");
        assert!(
            !output.contains("##[") && !output.lines().any(|line| line.trim_start().starts_with("::")),
            "{output}"
        );
    }

    let markdown = shown(&sandbox, "--format markdown");
    let [before, _, after] = markdown.split("\n`````").collect::<Vec<_>>()[..] else { panic!("{markdown}") };
    let row = before.lines().find(|line| line.contains("ConfigMap")).unwrap();
    assert_eq!((row.matches('|').count(), row.matches('`').count()), (3, 2));
    assert_eq!(before.lines().rfind(|line| !line.is_empty()).unwrap().matches('<').count(), 5);
    assert_eq!(after, "\n\n</details>\n");

    let diff: Value = serde_json::from_str(&shown(&sandbox, "--format json")).unwrap();
    assert_eq!(diff["changes"][0]["name"], format!("{hostile}\n::error::name"));
}

fn markdown_fits_in_a_comment() {
    let sandbox = checkout(&[]);
    commit(&sandbox);
    assert!(shown(&sandbox, "--format markdown").ends_with(": no change\n"));
    let long = json!({"a": "語".repeat(100_000), "b": "line\n".repeat(20_000)}).to_string();
    for (count, note) in [(2, "Long sections are cut"), (300, "more sections do not fit")] {
        let objects = (0..count).map(|index| {
            config_map(&format!("a{index}-{}", "x".repeat(150)), if index < 2 { &long } else { "{}" })
        });
        sandbox.write("all.yaml", objects.collect::<String>());
        let markdown = shown(&sandbox, "--format markdown");
        assert!(
            markdown.len() < 65_536
                && markdown.contains(note)
                && markdown.contains(&format!(": {count} added"))
        );
        assert_eq!(markdown.matches("<details>").count(), markdown.matches("```\n\n</details>").count());
    }
}

fn the_manual_shows_real_output() {
    let mut sandbox = checkout(&[]);
    sandbox.sh(&format!("cp -R '{}' .", project("examples").display())).ok();
    sandbox.set("SOPS_AGE_KEY_FILE", sandbox.dir.join("examples/demo-age-key.txt").display().to_string());
    commit(&sandbox);
    let manual = fs::read_to_string(project("docs/diff.md")).unwrap();
    let transcripts = manual.split("```console\n$ ").skip(1).map(|rest| rest.split("```").next().unwrap());
    let steps: Vec<&str> = transcripts.flat_map(|transcript| transcript.split("$ ")).collect();
    assert!(steps.len() >= 5);
    for step in steps {
        let (command, printed) = step.split_once('\n').unwrap();
        let outcome = sandbox.sh(command);
        assert_eq!(outcome.stdout + &outcome.stderr, printed, "{command}");
    }
}
