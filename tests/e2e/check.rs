//! `unsops check`: each finding, and silence where all is well.

use serde_json::{Value, json};

use crate::support::{LINUX, Sandbox, VALUES_ONLY, function_config, project, secret};

tests! {
    a_value_typed_in_by_hand: ["sops"],
    lost_or_damaged_metadata: ["sops"],
    files_that_should_be_encrypted: ["sops"],
    recipients_that_differ: ["sops"],
    a_rule_that_encrypts_nothing: ["sops"],
    a_broken_sops_config: [],
    trees_that_only_build_renders_are_notes: ["sops"],
    verify_lists_files_edited_by_hand: ["sops"],
    json_tells_a_missing_key_from_a_bad_mac: ["sops"],
    ciphertext_in_rendered_output: ["sops", "kustomize"],
    github_format_and_the_pre_commit_hook: ["sops"],
    a_plain_secret_without_a_rule_is_a_warning: [],
    harmless_plaintext_is_no_finding: [],
    a_folder_is_checked_with_what_it_reaches: ["sops"],
    a_file_that_no_function_decrypts: ["sops"],
    a_removed_recipient_calls_for_rotation: ["sops"],
    suggested_commands_work_as_printed: ["sops", "kustomize"],
    sops_config_names_the_rules: ["sops"],
    what_is_not_checked_is_named: [],
    a_terminal_is_told_how_much_was_checked: ["script", LINUX],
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
    sandbox.write(".sops.yaml", format!("creation_rules:\n{}", rules.replace("$A", sandbox.var("AGE_A"))));
    sandbox
}

fn a_value_typed_in_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    sandbox.encrypt("b.ini", "[s]\na = pw-a\n", "");
    sandbox.encrypt("c.json", r#"{"a": "pw-a", "b": 1}"#, "");
    sandbox.encrypt("d.yaml", secret("db"), VALUES_ONLY);
    assert_finds(&sandbox, 0, &[]);
    for (name, after, added) in [
        ("a.env", "\n", "X=pw-x\n"),
        ("b.ini", "[s]\n", "x = pw-x\n"),
        ("c.json", "{\n", "\"x\": \"pw-x\",\n"),
        ("d.yaml", "stringData:\n", "    x: pw-x\n"),
    ] {
        sandbox.write(name, sandbox.read(name).replacen(after, &format!("{after}{added}"), 1));
    }
    let cause = "this value is not encrypted";
    assert_finds(
        &sandbox,
        1,
        &["a.env:2", "b.ini:2", "c.json:2", "d.yaml:6"]
            .map(|place| format!("error {place} {cause}"))
            .each_ref()
            .map(String::as_str),
    );
}

fn lost_or_damaged_metadata() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    let good = sandbox.read("db.yaml");
    sandbox.write("README.md", &good[..good.find("sops:").unwrap()]);
    let without = |start: &str| {
        good.lines()
            .filter(|line| !line.trim_start().starts_with(start))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    for (damaged, finding) in [
        (sandbox.read("README.md"), "error db.yaml:6 there is ciphertext here"),
        (without("mac:"), "error db.yaml:7 the sops metadata is damaged or cut off: `mac`"),
        (without("version:"), "error db.yaml:7 the sops metadata is damaged or cut off: `version`"),
        (without("lastmodified:"), "error db.yaml:7 the sops metadata is damaged or cut off: `lastmodified`"),
        (without("-----END"), "error db.yaml:7 the sops metadata is damaged or cut off: a key's `enc`"),
        (good.replacen(",tag:", ",tag:A", 1), "error db.yaml:6 this value does not decrypt"),
        (
            format!("<<<<<<< ours\n{good}=======\n>>>>>>> theirs\n"),
            "error db.yaml:1 the file holds an unresolved merge conflict",
        ),
    ] {
        sandbox.write("db.yaml", damaged);
        assert_finds(&sandbox, 1, &[finding]);
    }
}

fn files_that_should_be_encrypted() {
    let sandbox = with_rules(
        "- {path_regex: '\\.sops\\.', age: $A}\n- {path_regex: ^secrets/, age: $A}\n- {encrypted_regex: '^(data|stringData)$', age: $A}",
    );
    for (name, content) in [
        ("kustomization.yaml", "resources: []"),
        ("map.yaml", "kind: ConfigMap\ndata: {a: b}"),
        ("notes.txt", "a"),
        ("secrets/README.md", "a"),
        ("secrets/kustomization.yaml", "resources: []"),
    ] {
        sandbox.write(name, content);
    }
    assert_finds(&sandbox, 0, &[]);
    sandbox.write("app.sops.env", "A=pw-a\n");
    sandbox.write("db.yaml", format!("kind: Namespace\n---\n{}", secret("db")));
    sandbox.write("secrets/tls.key", "pw-key");
    assert_finds(
        &sandbox,
        1,
        &[
            "error app.sops.env:1 this file is not encrypted",
            "error db.yaml:3 this file",
            "error secrets/tls.key:1 this file",
        ],
    );
    sandbox.sh("mkdir .git; printf '*.env\\ndb.yaml\\n*.key' > .gitignore").ok();
    assert_finds(&sandbox, 0, &[]);
}

fn recipients_that_differ() {
    let sandbox = with_rules("- age: $A");
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    assert_finds(&sandbox, 0, &[]);
    let [a, b] = ["AGE_A", "AGE_B"].map(|name| sandbox.var(name));
    sandbox.write(".sops.yaml", format!("creation_rules:\n- key_groups:\n  - age: [{b}]"));
    let found = findings(&sandbox, 1).concat();
    assert!(found.contains(&format!(".sops.yaml:2\nmissing: age {b}\nnot in the rule: age {a}")), "{found}");
    sandbox.sh("sops updatekeys -y a.env 2>&1").ok();
    assert_finds(&sandbox, 0, &[]);
}

fn a_rule_that_encrypts_nothing() {
    let sandbox = with_rules("- {encrypted_regex: ^stringData$, age: $A}");
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    assert_finds(
        &sandbox,
        0,
        &["warning a.env:null this file has sops metadata, but its rule encrypts none"],
    );
}

fn a_broken_sops_config() {
    assert_finds(&with_rules("- path_regex: '('"), 1, &["error .sops.yaml:2 `path_regex`"]);
}

fn trees_that_only_build_renders_are_notes() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a/one.env", "A=pw-a\n", "");
    sandbox.encrypt("a/two.env", "B=pw-b\n", "");
    sandbox.write("a/kustomization.yaml", "secretGenerator: [{name: a, envs: [one.env, two.env]}]");
    sandbox.encrypt("b/db.yaml", secret("db"), "--encrypted-regex '^(name|stringData)$'");
    sandbox.write("b/kustomization.yaml", "resources: [db.yaml, ../a]\nnamespace: b");
    assert_finds(
        &sandbox,
        0,
        &[
            "note a/two.env:null a generator's second",
            "note b/db.yaml:null kustomize needs the kind and name",
        ],
    );
}

fn verify_lists_files_edited_by_hand() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.encrypt(&format!("{name}.yaml"), secret(name), VALUES_ONLY);
    }
    sandbox.sh("unsops check --verify; sed -i.bak 's/kind: Secret/kind: Other/' a.yaml c.yaml; rm *.bak; unsops check").ok();
    let outcome = sandbox.sh("unsops check --verify");
    let edited: Vec<_> =
        outcome.stdout.lines().filter(|line| line.contains("MAC mismatch")).map(|line| &line[..15]).collect();
    assert_eq!((outcome.status, edited), (Some(1), vec!["error: a.yaml:1", "error: c.yaml:1"]));
}

fn json_tells_a_missing_key_from_a_bad_mac() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.yaml", secret("a"), "--age $AGE_STRANGER");
    sandbox.encrypt("b.yaml", secret("b"), VALUES_ONLY);
    sandbox.write("b.yaml", sandbox.read("b.yaml").replace("name: b", "name: c"));
    let findings: Vec<Value> =
        serde_json::from_str(&sandbox.sh("unsops check --verify --format json").stdout).unwrap();
    assert_eq!(
        findings.iter().map(|finding| &finding["code"]).collect::<Vec<_>>(),
        ["missing-key", "mac-mismatch"]
    );
}

fn ciphertext_in_rendered_output() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.txt", "pw-a", "");
    sandbox.write("kustomization.yaml", "secretGenerator: [{name: a, files: [a.txt]}]");
    assert_eq!(sandbox.sh("unsops build | unsops check -").ok(), "");
    let outcome = sandbox.sh("kustomize build | unsops check -");
    assert!(
        outcome.status == Some(1)
            && outcome.stdout.contains("stdin:3: Secret/a-")
            && outcome.stdout.contains("data.a.txt"),
        "{outcome:?}"
    );
    sandbox.sh("echo 'commonAnnotations: {unsops/decrypt: disabled}' | cat - kustomization.yaml > k; mv k kustomization.yaml; kustomize build | unsops check -").ok();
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

/// The first line of each finding of `unsops check ARGUMENTS`.
#[track_caller]
fn headlines(sandbox: &Sandbox, arguments: &str, status: i32) -> Vec<String> {
    let outcome = sandbox.sh(&format!("unsops check {arguments}"));
    assert_eq!(outcome.status, Some(status), "{outcome:?}");
    let firsts = outcome.stdout.lines().filter(|line| !line.starts_with(' '));
    firsts.map(|line| line.split(": ").take(2).collect::<Vec<_>>().join(" ")).collect()
}

/// Runs the command in each fix that `unsops check ARGUMENTS` prints, and returns how many there were.
#[track_caller]
fn follow_advice(sandbox: &Sandbox, arguments: &str) -> usize {
    let findings: Vec<Value> =
        serde_json::from_str(&sandbox.sh(&format!("unsops check {arguments} --format json")).stdout).unwrap();
    for finding in &findings {
        let mut quoted = finding["fix"].as_str().unwrap().split('`').skip(1).step_by(2);
        sandbox.sh(quoted.find(|command| command.contains("sops ")).unwrap()).ok();
    }
    findings.len()
}

fn a_plain_secret_without_a_rule_is_a_warning() {
    let sandbox = Sandbox::new();
    let allowed = "# unsops:allow-plaintext, since it is public\n";
    sandbox.write("a.yaml", format!("{allowed}---\n{}---\n{}", secret("allowed"), secret("plain")));
    sandbox.write(
        "b.yaml",
        format!("\u{feff}{}---\n{}{allowed}", secret("plain"), secret("allowed")).replace('\n', "\r\n"),
    );
    sandbox.write("c.yaml", format!("{allowed}{}", secret("allowed")));
    sandbox.write("tests/deep/d.json", r#"{"kind": "Secret", "data": {"a": "cHctYQ=="}}"#);
    let found = ["warning a.yaml:10", "warning b.yaml:1", "warning tests/deep/d.json:1"];
    assert_eq!(headlines(&sandbox, "", 0), found);
    assert_eq!(headlines(&sandbox, "--strict --exclude tests", 1), found[..2]);
    assert!(headlines(&sandbox, "--strict --exclude '*.yaml' --exclude './tests/**' . a.yaml", 0).is_empty());
    assert_eq!(headlines(&sandbox, "--exclude '{'", 1).len(), 1);
}

fn harmless_plaintext_is_no_finding() {
    let sandbox = with_rules("- {path_regex: 'secret', age: $A}");
    let with =
        |values: &str| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData: {values}\n");
    for (name, content) in [
        ("secret-references.yaml", with("{a: '${A}', b: '${B}:${C^^}', c: '', d: 'op://vault/item/field'}")),
        ("secret-directive.yaml", with("{$patch: replace, a: null}")),
        ("external-secret.yaml", "kind: ExternalSecret\nspec: {data: [{secretKey: a}]}".into()),
        ("chart/Chart.yaml", "name: chart".into()),
        ("chart/templates/db/secret.yaml", with("\n  {{- toYaml .Values.secrets | nindent 2 }}")),
        ("make-secret.sh", "echo".into()),
        ("secret-tool", "#!/bin/sh".into()),
        ("secret.env", "# unsops:allow-plaintext\nA=b".into()),
    ] {
        sandbox.write(name, content);
    }
    assert!(headlines(&sandbox, "--strict", 0).is_empty());
    sandbox.write("secret-references.yaml", with("{a: '${A:=pw-default}'}"));
    sandbox.write("chart/templates/db/secret.yaml", with("{a: pw-a}"));
    sandbox.write("secret.sops.sh", "export A=pw-a");
    sandbox.write(".github-secret.env", "A=pw-a");
    sandbox.write("secret-directive.yaml", with("\n  a: |\n    # unsops:allow-plaintext\n    pw-a"));
    assert_eq!(headlines(&sandbox, "", 1).len(), 5);
}

fn a_folder_is_checked_with_what_it_reaches() {
    let sandbox = with_rules("- {path_regex: 'secret', age: $A}");
    sandbox.sh("git init -q; echo ignored-secret.env > .gitignore").ok();
    sandbox.write(
        "base/kustomization.yaml",
        "secretGenerator: [{name: a, envs: [secret.env, ignored-secret.env]}]",
    );
    for name in ["secret.env", "ignored-secret.env", "unlisted-secret.env"] {
        sandbox.write(format!("base/{name}"), "A=pw-a\n");
    }
    sandbox.write("prod/kustomization.yaml", "resources: [../base, 'https://git.example/org/repo//base']");
    assert_eq!(headlines(&sandbox, "prod", 1), ["error base/secret.env:1"]);
    assert_eq!(headlines(&sandbox, "prod base", 1).len(), 2);
    sandbox.sh("git add -f base/ignored-secret.env").ok();
    assert_eq!(headlines(&sandbox, "prod", 1).len(), 2);
    sandbox.write("prod/kustomization.yaml", "resources: [../gone]");
    assert_eq!(headlines(&sandbox, "prod", 0), ["warning gone"]);
}

fn a_file_that_no_function_decrypts() {
    let sandbox = Sandbox::new();
    for folder in ["base", "prod"] {
        sandbox.encrypt(&format!("{folder}/db.yaml"), secret(folder), VALUES_ONLY);
        sandbox.write(format!("{folder}/function.yaml"), function_config(""));
    }
    let (plain, decrypting) = ("resources: [db.yaml]", "resources: [db.yaml]\ntransformers: [function.yaml]");
    for (base, prod, expected) in [(plain, plain, 0), (plain, decrypting, 0), (decrypting, plain, 1)] {
        sandbox.write("base/kustomization.yaml", base);
        sandbox.write("prod/kustomization.yaml", prod.replace("[db.yaml", "[../base, db.yaml"));
        assert_eq!(headlines(&sandbox, "--strict", expected).len(), expected as usize);
        assert_eq!(
            headlines(&sandbox, "prod --strict", expected),
            ["warning prod/db.yaml"][..expected as usize]
        );
    }
}

fn a_removed_recipient_calls_for_rotation() {
    let sandbox = Sandbox::new();
    let rule = |recipients: &str| format!("echo \"creation_rules: [{{age: '{recipients}'}}]\" > .sops.yaml");
    sandbox.sh(&format!("git init -q; {}", rule("$AGE_A,$AGE_STRANGER"))).ok();
    for name in ["kept.yaml", "moved.yaml", "rotated.yaml"] {
        sandbox.encrypt(name, "a: pw-a\nb: pw-b\n", "");
    }
    sandbox
        .sh(&format!("git add .; git commit -qm one; {}; sops updatekeys -y *.yaml 2>&1", rule("$AGE_A")))
        .ok();
    sandbox
        .sh(r#"sops rotate -i rotated.yaml; sops set kept.yaml '["a"]' '"pw-new"'; mv moved.yaml new.yaml"#)
        .ok();
    assert!(headlines(&sandbox, "", 0).is_empty());
    assert_eq!(headlines(&sandbox, "--since HEAD", 1), ["error kept.yaml:3", "error new.yaml:3"]);
    assert_eq!(follow_advice(&sandbox, "--since HEAD"), 2);
    assert!(headlines(&sandbox, "--since HEAD --strict", 0).is_empty());
    assert!(sandbox.sh("unsops check --since gone").stdout.contains("no revision `gone`"));
}

fn suggested_commands_work_as_printed() {
    let sandbox = with_rules("- {path_regex: never, age: $A}");
    sandbox.write(
        "my team/.sops.yaml",
        format!("creation_rules: [{{path_regex: '^-.*sops', age: {}}}]", sandbox.var("AGE_A")),
    );
    sandbox.write("my team/-plain.sops.yaml", secret("plain"));
    let others = "--config /dev/null encrypt --age $AGE_B";
    sandbox
        .sh(&format!("echo A=pw-a | sops {others} --filename-override a.env > 'my team/-it'\\''s.sops.enc'"))
        .ok();
    sandbox.sh(&format!("echo 'a: pw-a' | sops {others} --filename-override a.yaml > ./-edited.yaml; echo 'b_unencrypted: c' >> ./-edited.yaml")).ok();
    assert_eq!(follow_advice(&sandbox, "--verify"), 3);
    assert!(headlines(&sandbox, "--verify --strict", 0).is_empty());

    sandbox.sh("mkdir app; mv ./-edited.yaml values.yaml").ok();
    sandbox.write("app/kustomization.yaml", "secretGenerator: [{name: a, envs: [../values.yaml]}]");
    assert_eq!(follow_advice(&sandbox, "app"), 1);
}

fn sops_config_names_the_rules() {
    let mut sandbox = with_rules("- {path_regex: never, age: $A}");
    sandbox.write(
        "config/rules.yaml",
        format!("creation_rules: [{{path_regex: 'app/.*env', age: {}}}]", sandbox.var("AGE_A")),
    );
    sandbox.write("app/a.env", "A=pw-a\n");
    assert!(headlines(&sandbox, "", 0).is_empty());
    sandbox.set("SOPS_CONFIG", "config/rules.yaml");
    assert_eq!(follow_advice(&sandbox, ""), 1);
    assert!(headlines(&sandbox, "--verify", 0).is_empty());
    assert!(sandbox.sh("SOPS_CONFIG=gone unsops check").stdout.contains("SOPS_CONFIG"));
}

fn what_is_not_checked_is_named() {
    let sandbox = with_rules("- {path_regex: sops, age: $A}");
    for name in ["film", "large.sops.yaml"] {
        std::fs::File::create(sandbox.dir.join(name)).unwrap().set_len(65 << 20).unwrap();
    }
    assert_eq!(headlines(&sandbox, "", 0), ["note film", "warning large.sops.yaml"]);
    assert_eq!(headlines(&sandbox, "--strict --exclude 'large*'", 0), ["note film"]);
    assert_eq!(headlines(&sandbox, "- <<< '---'", 1), ["error stdin"]);
}

fn a_terminal_is_told_how_much_was_checked() {
    let sandbox = with_rules("- {path_regex: sops, age: $A}");
    sandbox.write("a.yaml", "a: b");
    assert!(sandbox.sh("script -qec 'unsops check' /dev/null").ok().contains("checked 2 files, 0 encrypted"));
    assert_eq!(sandbox.sh("unsops check 2>&1").ok(), "");
}
