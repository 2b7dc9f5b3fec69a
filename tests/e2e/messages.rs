//! What reaches stderr when a render fails. kustomize's message is shown only if the twin gives it too.

use crate::support::{FUNCTION, Sandbox, VALUES_ONLY, function_config, secret};

tests! {
    a_message_that_holds_no_secret_is_printed_whole: ["sops", "kustomize"],
    a_message_that_quotes_a_secret_gets_placeholders: ["sops", "kustomize"],
    a_failure_that_a_value_causes_needs_unmask: ["sops", "kustomize", "helm"],
    a_failure_that_a_boolean_causes_is_not_explained: ["sops", "kustomize", "helm"],
    a_functions_log_keeps_only_what_the_twin_logs: ["sops", "kustomize"],
    an_encrypted_kustomization_keeps_its_values: ["sops", "kustomize"],
    a_comment_in_a_list_does_not_make_the_host_fail: ["sops", "kustomize", "kpt"],
    an_encrypted_patch_on_a_helm_config_is_refused: ["sops", "kustomize", "helm"],
}

fn a_message_that_holds_no_secret_is_printed_whole() {
    let sandbox = Sandbox::new();
    // The value is part of a word in kustomize's message.
    sandbox.encrypt("db.yaml", secret("db") + "  word: regist\n", VALUES_ONLY);
    sandbox.write("kustomization.yaml", "resources: [db.yaml, db.yaml]");
    let path = format!("'{}/db.yaml'", sandbox.dir.display());
    sandbox.sh("unsops build").refused(&["already registered id", &path]);
    assert!(sandbox.tmp_is_empty());
}

fn a_message_that_quotes_a_secret_gets_placeholders() {
    let sandbox = Sandbox::new();
    let value = "pw-first \"line\" é\\nab";
    for (content, flags, kustomization) in [
        (format!("# pw-comment\npassword: '{value}'\n"), "", "patches: [{path: bad.yaml}]"),
        (format!("- op: add\n  value: '{value}'\n"), "--input-type binary", "patches: [{path: bad.yaml}]"),
        (format!("kind: Secret\nmetadata: '{value}'\n"), "", "resources: [bad.yaml]"),
    ] {
        sandbox.encrypt("bad.yaml", content, flags);
        sandbox.write("kustomization.yaml", kustomization);
        let message = sandbox.sh("unsops build").refused(&["kustomize failed", "--unmask"]);
        assert!(
            !["first", "line\\", "comment", "unsops-"].iter().any(|word| message.contains(word)),
            "{message}"
        );
    }
}

fn chart_that_fails(template: &str, values: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    sandbox.write("charts/app/values.yaml", "{}\n");
    sandbox.write(
        "charts/app/templates/map.yaml",
        format!("{template}\nkind: ConfigMap\napiVersion: v1\nmetadata: {{name: a}}\n"),
    );
    sandbox.encrypt("values.yaml", values, "");
    sandbox
        .write("kustomization.yaml", "helmCharts: [{name: app, releaseName: app, valuesFile: values.yaml}]");
    sandbox
}

fn a_failure_that_a_value_causes_needs_unmask() {
    let template = r#"{{ if eq (len .Values.pin) 6 }}{{ fail (printf "bad %s,%s" (trunc 3 .Values.pin) (trunc -3 .Values.pin)) }}{{ end }}"#;
    let sandbox = chart_that_fails(template, "pin: '482119'\n");
    let message =
        sandbox.sh("unsops build --enable-helm").refused(&["depends on a decrypted value", "--unmask"]);
    assert!(!message.contains("482") && !message.contains("119"), "{message}");
    sandbox.sh("unsops build --enable-helm --unmask").refused(&["bad 482,119"]);
}

fn a_failure_that_a_boolean_causes_is_not_explained() {
    for flag in [true, false] {
        let template =
            format!(r#"{{{{ if eq .Values.flag {flag} }}}}{{{{ fail "it is {flag}" }}}}{{{{ end }}}}"#);
        let sandbox = chart_that_fails(&template, &format!("flag: {flag}\n"));
        let message = sandbox.sh("unsops build --enable-helm").refused(&["depends on a decrypted value"]);
        assert!(!message.contains("it is"), "{message}");
    }
}

fn an_encrypted_kustomization_keeps_its_values() {
    let sandbox = Sandbox::new();
    for fields in [
        "resources: [pw-missing.yaml]",
        "resources: [../pw-outside/a.yaml]",
        "secretGenerator: [{name: a, files: [a=pw-b=c]}]",
        "secretGenerator: [{name: a, literals: [pw-no-equals-sign]}]",
        "secretGenerator: [{name: a, literals: [pw-key=a, pw-key=b]}]",
        "namespace: [pw-list]",
    ] {
        sandbox.encrypt("kustomization.yaml", fields, "");
        sandbox.sh("unsops build").refused(&["fix:"]);
    }
}

fn a_comment_in_a_list_does_not_make_the_host_fail() {
    let sandbox = Sandbox::new();
    let release = "apiVersion: example.com/v1\nkind: Release\nmetadata:\n  name: a\nspec:\n  values:\n    users:\n      \
                   # first\n      - password: pw-first\n      # second\n      - [pw-second]\n";
    sandbox.encrypt("release.yaml", release, "--encrypted-regex '^values$'");
    sandbox.write("../functions.yaml", function_config(""));
    let rendered = sandbox.sh("kpt fn eval --exec unsops -o unwrap").ok();
    assert!(rendered.contains("pw-second") && !rendered.contains("ENC["), "{rendered}");
    sandbox.write("functions.yaml", function_config(""));
    sandbox.write("kustomization.yaml", "resources: [release.yaml]\ntransformers: [functions.yaml]");
    assert_eq!(sandbox.sh(FUNCTION).ok(), sandbox.sh("unsops build").ok());
}

fn an_encrypted_patch_on_a_helm_config_is_refused() {
    let sandbox = chart_that_fails("", "a: b\n");
    let config = "apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata:\n  name: app\n";
    sandbox.write("configs/helm.yaml", format!("{config}name: app\nreleaseName: app\n"));
    sandbox.encrypt(
        "configs/patch.yaml",
        format!("{config}valuesInline:\n  password: pw-inline\n"),
        "--encrypted-regex '^password$'",
    );
    sandbox.write("configs/kustomization.yaml", "resources: [helm.yaml]\npatches: [{path: patch.yaml}]");
    sandbox.write("kustomization.yaml", "generators: [configs]");
    sandbox.sh("unsops build --enable-helm").refused(&["configs", "temporary file", "valuesFile"]);
}

fn a_functions_log_keeps_only_what_the_twin_logs() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    sandbox.program(
        "lint",
        "input=$(cat); { echo checked; grep password: <<< \"$input\" | tr a-z b-za; } >&2; echo \"$input\"",
    );
    let config =
        function_config("").replace("unsops/v1", "example.com/v1").replace("path: unsops", "path: lint");
    sandbox.write("lint.yaml", config);
    sandbox.write("kustomization.yaml", "resources: [db.yaml]\ntransformers: [lint.yaml]");
    let build = "unsops build --enable-alpha-plugins --enable-exec";
    let said = sandbox.sh(build).stderr;
    assert!(said.contains("checked") && said.contains("are hidden") && !said.contains("qx-ec"), "{said}");
    assert!(sandbox.sh(&format!("{build} --unmask")).stderr.contains("qx-ec"));
}
