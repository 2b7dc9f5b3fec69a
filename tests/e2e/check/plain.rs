//! Secrets in plain files, and silence about harmless plaintext.

use super::{assert_finds, findings, follow_advice, headlines, with_rules};
use crate::support::{GUARD, Sandbox, function_config, secret};

tests! {
    files_that_should_be_encrypted: ["sops"],
    a_plain_secret_without_a_rule_is_a_warning: [],
    harmless_plaintext_is_no_finding: [],
    plain_values_of_every_kind_of_generator: [],
    harmless_generators_are_no_finding: ["sops"],
    a_generator_gets_its_files_encrypted_as_it_reads_them: ["sops", "kustomize"],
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
        ("secret-block.yaml", with("\n  a: |\n    op://vault/item/a\n    op://vault/item/b\n")),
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
    sandbox.write("secret-block.yaml", with("\n  a: |\n    op://vault/item/a\n    pw-a\n"));
    assert_eq!(findings(&sandbox, 1).len(), 6);
}

fn plain_values_of_every_kind_of_generator() {
    let sources = "literals: ['a=${A}', b=pw-b], envs: [a.env], files: [key=a.key]";
    let field = format!("secretGenerator: [{{name: a, {sources}}}]");
    let built_in =
        format!("{{apiVersion: builtin, kind: SecretGenerator, metadata: {{name: a}}, {sources}}}");
    for (kustomization, config, holder) in [
        (field.clone(), String::new(), "kustomization.yaml:1"),
        (
            format!("kind: Component\r\nresources: [missing.yaml]\r\n{field}"),
            String::new(),
            "kustomization.yaml:3",
        ),
        (
            field.replace("secretGenerator", "SecretGenerator").replace("envs: [a.env]", "env: a.env"),
            String::new(),
            "kustomization.yaml:1",
        ),
        (format!("generators: [\"{built_in}\"]"), String::new(), "kustomization.yaml:1"),
        ("generators: [more/config.yaml]".to_owned(), built_in.clone(), "more/config.yaml:1"),
        (
            "transformers: [more/config.yaml]".to_owned(),
            function_config(&field) + "\n" + GUARD,
            "more/config.yaml:7",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("kustomization.yaml", kustomization);
        sandbox.write("more/config.yaml", config);
        sandbox.write("a.env", "\u{feff}# A=b\r\nEMPTY=\r\nC=pw-c\r\n");
        sandbox.write("a.key", b"\xffpw-key");
        let mut found = headlines(&sandbox, "--strict", 1);
        // The cause of the missing resource is another matter.
        found.retain(|line| !line.contains("missing.yaml"));
        assert_eq!(found, ["warning a.env:3", "warning a.key:1", &format!("warning {holder}")]);
        assert!(!sandbox.sh("unsops check").stdout.contains("pw-"));
    }
}

fn harmless_generators_are_no_finding() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q; echo ignored.env > .gitignore").ok();
    sandbox.write(
        "kustomization.yaml",
        r#"configMapGenerator: [{name: a, literals: [a=b], envs: [public.env]}]
secretGenerator:
- name: b
  literals: ['a=${A}', 'b=""', 'c="op://vault/item/field"']
  envs: [encrypted.env, ignored.env, allowed.env, excluded.env, references.env]
  files: [ca.crt, empty]
"#,
    );
    sandbox.encrypt("encrypted.env", "A=pw-a\n", "");
    for name in ["public.env", "ignored.env", "excluded.env"] {
        sandbox.write(name, "A=b\n");
    }
    sandbox.write("allowed.env", "# unsops:allow-plaintext\nA=b\n");
    sandbox.write("references.env", "A=${A}\nB\n");
    let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    sandbox.write("ca.crt", certificate);
    sandbox.write("empty", "");
    sandbox.write(
        "test/kustomization.yaml",
        "# unsops:allow-plaintext\nsecretGenerator: [{name: c, literals: [a=b], envs: [../public.env]}]",
    );
    assert!(headlines(&sandbox, "--strict --exclude excluded.env", 0).is_empty());
    sandbox.write("ca.crt", certificate.to_owned() + &certificate.replace("CERTIFICATE", "PRIVATE KEY"));
    assert_eq!(headlines(&sandbox, "", 0), ["warning ca.crt:1", "warning excluded.env:1"]);
}

fn a_generator_gets_its_files_encrypted_as_it_reads_them() {
    let sandbox = with_rules("- age: $A");
    sandbox.write("kustomization.yaml", "secretGenerator: [{name: a, envs: [variables], files: [tls.key]}]");
    sandbox.write("variables", "A=pw-a\n");
    sandbox.write("tls.key", "pw-key");
    let expected = sandbox.sh("kustomize build").ok();
    assert_eq!(follow_advice(&sandbox, ""), 1);
    assert!(sandbox.read("variables").starts_with("A=ENC["));
    assert_eq!(sandbox.sh("unsops build").ok(), expected);
}
