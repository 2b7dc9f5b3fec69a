//! What is shown of Helm's stderr, and how a chart's schema meets placeholders.

use crate::helm::{config_map, with_chart};
use crate::support::api_server::ApiServer;
use crate::support::{LINUX, Sandbox};

tests! {
    an_error_never_shows_a_secret_that_a_template_has_changed: ["sops", "helm"],
    an_error_that_holds_no_secret_is_shown_as_it_is: ["sops", "helm"],
    a_line_of_the_log_is_shown_only_if_the_twin_has_it: ["sops", "helm"],
    the_report_of_lint_holds_no_secret: ["sops", "helm"],
    the_twin_writes_no_output_folder: ["sops", "helm"],
    an_error_is_taken_for_the_clusters_only_if_the_plaintext_renders: ["sops", "helm", "kubectl", "kube-apiserver", "etcd", "openssl", LINUX],
    a_schema_is_checked_only_on_plaintext_and_explained_without_values: ["sops", "helm", "kustomize", LINUX],
}

const EXEC: &str = "unsops exec -- helm";
/// `shop:pw-Zq8r7Lm2Xv`, which shares no six letters with the password's own base64.
const LOGIN_IN_BASE64: &str = "c2hvcDpwdy1acThyN0xtMlh2";
const LOGIN: &str = r#"(print "shop:" .Values.password | b64enc)"#;

fn with_password(template: &str) -> Sandbox {
    let sandbox = with_chart();
    sandbox.encrypt("v.yaml", "password: pw-Zq8r7Lm2Xv\n", "");
    sandbox.write("charts/c/templates/t.yaml", template);
    sandbox
}

/// A template that quotes the login in an error, but only for the real password.
fn failing_on_plaintext() -> String {
    format!(r#"{{{{ if hasPrefix "pw" .Values.password }}}}{{{{ fail {LOGIN} }}}}{{{{ end }}}}"#)
}

fn an_error_never_shows_a_secret_that_a_template_has_changed() {
    for (template, expected) in [
        (
            r#"{{ fail (print "bad: " (upper .Values.password | replace "-" "_")) }}"#.to_owned(),
            "c/templates/t.yaml:1",
        ),
        (r#"{{ fail (print "bad: " .Values.password) }}"#.to_owned(), "bad: redacted"),
        (
            failing_on_plaintext(),
            "c/templates/t.yaml:1: Helm failed, and the failure depends on a decrypted value",
        ),
    ] {
        let sandbox = with_password(&template);
        sandbox.sh("ln -s unsops ../bin/helm").ok();
        for command in ["helm template x charts/c", "helm install x charts/c --dry-run=client --debug"] {
            let outcome = sandbox.sh(&format!("{command} -f v.yaml"));
            let said = outcome.stderr;
            assert!(outcome.status == Some(1) && said.contains(expected), "{said}");
            assert!(!said.to_lowercase().contains("zq8r") && !said.contains(LOGIN_IN_BASE64), "{said}");
        }
    }
}

fn an_error_that_holds_no_secret_is_shown_as_it_is() {
    let sandbox = with_password(r#"{{ required "a password needs a user" .Values.user }}"#);
    sandbox.encrypt("v.yaml", "password: needs a user\n", "");
    for command in ["template x charts/c -f v.yaml", "upgrade x charts/c -f v.yaml"] {
        let expected = sandbox.sh(&format!("helm {command}")).refused(&[]);
        assert_eq!(sandbox.sh(&format!("{EXEC} {command}")).refused(&[]), expected);
    }
}

fn a_line_of_the_log_is_shown_only_if_the_twin_has_it() {
    let sandbox = with_password(&config_map("x", "1"));
    sandbox.program("helm-loud", r#"echo same >&2; base64 -w 9 "${@: -1}" >&2; exec helm "$@""#);
    let outcome = sandbox.sh("unsops exec -- helm-loud template x charts/c -f v.yaml");
    let said = &outcome.stderr;
    assert!(said.starts_with("same\n") && said.contains("lines of Helm's log are hidden"), "{said}");
    assert!(outcome.succeeded() && !said.contains("N0xtMlh2"), "{said}");
}

fn the_twin_writes_no_output_folder() {
    let sandbox = with_password(&config_map("x", ".Values.password"));
    sandbox.program("helm-loud", r#"echo a line >&2; exec helm "$@""#);
    sandbox.sh("unsops exec -- helm-loud template x charts/c -f v.yaml --output-dir out").ok();
    assert!(sandbox.read("out/c/templates/t.yaml").contains("pw-Zq8r"));
}

fn an_error_is_taken_for_the_clusters_only_if_the_plaintext_renders() {
    let mut sandbox = with_password(&failing_on_plaintext());
    let server = ApiServer::start(&sandbox);
    sandbox.unset("HELM_KUBEAPISERVER");
    sandbox.set("KUBECONFIG", &server.kubeconfig);
    let install = format!("{EXEC} upgrade --install x charts/c -f v.yaml --dry-run=none > /dev/null");
    let said = sandbox.sh(&install).refused(&["depends on a decrypted value"]);
    assert!(!said.contains(LOGIN_IN_BASE64), "{said}");
    // The twin has rendered without a fault, and must not have gone on to install.
    assert_eq!(sandbox.sh("helm list -q").ok(), "");

    let labels = r#"metadata: {name: x, labels: {a: "{{ .Values.password }}!"}}"#;
    sandbox.write("charts/c/templates/t.yaml", format!("apiVersion: v1\nkind: ConfigMap\n{labels}\n"));
    sandbox.sh(&install).refused(&["metadata.labels: Invalid value", "***"]);
}

fn a_schema_is_checked_only_on_plaintext_and_explained_without_values() {
    let sandbox = with_chart();
    sandbox.write("charts/c/charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n");
    let schema = r#"{"properties": {"key": {"pattern": "^pw-"}, "pin": {"maximum": 5}}}"#;
    sandbox.write("charts/c/charts/sub/values.schema.json", schema);
    sandbox.write("kustomization.yaml", "helmCharts: [{name: c, releaseName: x, valuesFile: v.yaml}]\n");
    sandbox.write(
        "cluster/kustomization.yaml",
        "namespace: shop\nresources: [release.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\n\
         secretGenerator: [{name: v, files: [values.yaml]}]\n",
    );
    sandbox.write(
        "cluster/release.yaml",
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: x}\nspec:\n  \
         chart: {spec: {chart: charts/c, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n  \
         valuesFrom: [{kind: Secret, name: v}]\n",
    );
    sandbox.sh("git init -q").ok();
    let commands =
        ["exec -- helm template x charts/c -f v.yaml", "build --enable-helm", "flux --helm cluster"];
    sandbox.encrypt("v.yaml", "sub: {key: pw-key}\n", "");
    sandbox.sh("cp v.yaml cluster/values.yaml").ok();
    for command in commands {
        assert!(sandbox.sh(&format!("unsops {command}")).ok().contains("pw-key"), "{command}");
        assert!(sandbox.sh(&format!("unsops --redact {command}")).ok().contains("redacted"), "{command}");
    }
    sandbox.encrypt("v.yaml", "sub: {key: '!@#$%', pin: 482119}\n", "");
    // In a cluster, a key is named only if a plain object has it too.
    sandbox
        .sh("cp v.yaml cluster/values.yaml; echo '  values: {sub: {pin: 9}}' >> cluster/release.yaml")
        .ok();
    for command in commands {
        let said =
            sandbox.sh(&format!("unsops {command}")).refused(&["do not meet the chart's schema", "`/pin`"]);
        assert!(!said.contains("482") && !said.contains("!@#"), "{said}");
    }
}

fn the_report_of_lint_holds_no_secret() {
    let sandbox = with_password("");
    let lint = || sandbox.sh(&format!("{EXEC} lint charts/c -f v.yaml"));
    assert_eq!(lint().ok(), sandbox.sh("helm lint charts/c").ok());

    sandbox.write(
        "charts/c/templates/t.yaml",
        failing_on_plaintext().replace(&format!("fail {LOGIN}"), &format!("include {LOGIN} .")),
    );
    let failed = lint();
    assert!(failed.status == Some(1) && failed.stderr.contains("report are hidden"), "{failed:?}");
    assert!(failed.stdout.contains("Linting") && !failed.stdout.contains(LOGIN_IN_BASE64), "{failed:?}");

    sandbox.write("charts/c/templates/t.yaml", "");
    sandbox.write("charts/c/values.schema.json", r#"{"properties": {"password": {"pattern": "^[a-z]+$"}}}"#);
    let failed = lint();
    assert!(failed.stderr.contains("/password") && !(failed.stdout + &failed.stderr).contains("pw-"));
}
