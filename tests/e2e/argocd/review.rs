//! `unsops diff --argocd` and `unsops argocd --encrypt`.

use super::folders::config_map;
use super::{HOME, URL, application, definition, documents, repository};
use crate::diff::{commit, set, shown};
use crate::support::mock::Mock;
use crate::support::{Sandbox, VALUES_ONLY, secret, snapshot};

tests! {
    a_secret_in_an_applications_values_stays_hidden_all_the_way_down: ["git", "sops", "helm"],
    a_diff_follows_options_and_says_what_stays: ["git", "sops", "kustomize"],
    a_gap_fails_a_diff_only_if_the_change_touches_it: ["git"],
    a_change_cannot_send_a_secret_to_a_new_address: ["git", "sops", "helm"],
    encrypted_output_opens_to_the_render_and_stays_the_same: ["git", "sops", "kustomize", "helm"],
    encrypted_output_never_becomes_input: ["git", "sops"],
}

const CHART: &str = "apiVersion: v2\nname: c\nversion: 1.0.0\n";

/// A chart puts a password into the Application `web`, whose own chart moves it on and makes up a token.
fn app_of_apps() -> Sandbox {
    let web = application(
        "web",
        "path: web, helm: {valuesObject: {url: 'db://{{ .Values.password }}@db', size: {{ .Values.size }} }}",
    );
    let data = "data: {url: {{ .Values.url }}, hash: x{{ sha256sum .Values.url }}, size: '{{ .Values.size }}', token: x{{ randAlpha 20 }} }";
    let sandbox = repository(&[
        ("root.yaml", &application("root", "path: apps, helm: {valueFiles: [/secrets.yaml]}")),
        ("apps/Chart.yaml", CHART),
        ("apps/values.yaml", "size: 1"),
        ("apps/templates/web.yaml", &web),
        ("web/Chart.yaml", CHART),
        ("web/templates/map.yaml", &(config_map("web") + data)),
    ]);
    sandbox.encrypt("secrets.yaml", "password: pw-old", "");
    commit(&sandbox);
    sandbox
}

fn a_secret_in_an_applications_values_stays_hidden_all_the_way_down() {
    let sandbox = app_of_apps();
    assert!(sandbox.sh("unsops argocd root.yaml --name web").ok().contains("url: db://pw-old@db"));
    for mode in ["", "--redact"] {
        sandbox.sh(&format!("unsops diff --argocd root.yaml --exit-code {mode}")).ok();
    }
    set(&sandbox, "secrets.yaml", "password", "pw-new");
    sandbox.write("apps/values.yaml", "size: 2");
    for mode in ["", "--redact"] {
        let report = shown(&sandbox, &format!("--argocd root.yaml {mode}"));
        assert_eq!(report.matches("url: db://<secret changed>@db").count(), 2, "{report}");
        assert!(
            report.contains("ConfigMap shop/web (Application argocd/web)") && report.contains("size: \"2\""),
            "{report}"
        );
    }
    sandbox.write("web/templates/fail.yaml", "{{ fail .Values.url }}");
    sandbox.sh("unsops argocd root.yaml").refused(&["Application argocd/web", "fail.yaml"]);
}

fn a_diff_follows_options_and_says_what_stays() {
    let root = |prefix: &str| {
        application("web", &format!("path: web, kustomize: {{commonLabels: {{team: {prefix}}}}}"))
            + &application("other", "path: other")
    };
    let sandbox = repository(&[
        ("root.yaml", &root("a")),
        ("web/kustomization.yaml", "resources: [db.yaml]"),
        ("other/kept.yaml", &config_map("kept")),
        ("other/gone.yaml", &config_map("gone")),
    ]);
    sandbox.encrypt("web/db.yaml", secret("db"), VALUES_ONLY);
    commit(&sandbox);
    sandbox.write("root.yaml", root("b"));
    sandbox.sh("rm other/gone.yaml").ok();
    let report = shown(&sandbox, "--argocd root.yaml");
    assert!(
        report.contains("team: b")
            && report.contains("does not prune by itself")
            && !report.contains("shop/kept"),
        "{report}"
    );
    assert!(!shown(&sandbox, "--argocd root.yaml --name other").contains("team: b"));
    for flags in ["--argocd --flux", "--argocd --helm", "--argocd --enable-exec", "--name web"] {
        assert_eq!(sandbox.sh(&format!("unsops diff root.yaml {flags}")).status, Some(2), "{flags}");
    }
}

fn a_gap_fails_a_diff_only_if_the_change_touches_it() {
    let sandbox = repository(&[
        ("root.yaml", &(application("web", "path: web") + &application("other", "path: other"))),
        ("web/map.yaml", &config_map("map")),
        ("other/main.jsonnet", "{}"),
    ]);
    commit(&sandbox);
    sandbox.write("web/map.yaml", config_map("map") + "data: {a: b}");
    assert!(shown(&sandbox, "--argocd root.yaml").contains("Jsonnet"));
    sandbox.write("other/main.jsonnet", "[]");
    assert_eq!(sandbox.sh("unsops diff --argocd root.yaml").status, Some(1));
}

fn a_change_cannot_send_a_secret_to_a_new_address() {
    let (sandbox, server) = (app_of_apps(), Mock::start(|_| (200, "a: b").into()));
    let address = format!("{}/{{{{ .Values.password | upper }}}}", server.url);
    let sources = [
        format!("path: web, helm: {{valueFiles: ['{address}']}}"),
        format!("path: web, targetRevision: main, repoURL: '{address}'"),
    ];
    for source in sources {
        sandbox.write("apps/templates/new.yaml", application("new", &source));
        let outcome = sandbox.sh("unsops diff --argocd root.yaml").leaks_nothing();
        assert_eq!(outcome.status, Some(1), "{outcome:?}");
    }
    assert!(!server.requests().iter().any(|request| request.path.contains("PW-")), "{:?}", server.requests());
}

fn encrypted_output_opens_to_the_render_and_stays_the_same() {
    let sandbox = app_of_apps();
    sandbox.write("root.yaml", sandbox.read("root.yaml") + &application("env", "path: env"));
    sandbox.write("env/kustomization.yaml", "secretGenerator: [{name: env, envs: [a.env]}]");
    sandbox.encrypt("env/a.env", "KEY=pw-env\n", "");
    sandbox.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", sandbox.var("AGE_A")));
    sandbox.sh("unsops argocd root.yaml --encrypt -o out").ok();
    let first = snapshot(&sandbox.dir.join("out"));
    assert!(
        first.values().all(|content| !["pw-", "cHct"]
            .iter()
            .any(|mark| String::from_utf8_lossy(content).contains(mark)))
    );
    let opened = documents(&sandbox.sh("unsops build out").ok());
    assert_eq!(opened.len(), 3);
    assert!(opened.iter().any(|object| object["data"]["url"] == "db://pw-old@db"), "{opened:?}");
    let secret = &opened.iter().find(|object| object["kind"] == "Secret").unwrap()["metadata"];
    let tracked = format!("env:/Secret:shop/{}", secret["name"].as_str().unwrap());
    assert_eq!(secret["annotations"][super::servers::TRACKING_ID], tracked);
    sandbox.sh("unsops argocd root.yaml --encrypt -o out").ok();
    assert!(snapshot(&sandbox.dir.join("out")) == first);
}

fn encrypted_output_never_becomes_input() {
    let template = format!(
        "{{metadata: {{name: '{{{{path.basename}}}}'}}, spec: {{destination: {{{HOME}}}, source: {{repoURL: '{URL}', path: '{{{{path}}}}'}}}}}}"
    );
    let generator = format!("{{git: {{repoURL: '{URL}', directories: [{{path: apps/*}}]}}}}");
    let sandbox = repository(&[
        ("root.yaml", &application("root", "path: argo")),
        (
            "argo/set.yaml",
            &definition("ApplicationSet", "all", &format!("generators: [{generator}], template: {template}")),
        ),
        ("apps/web/map.yaml", &config_map("web")),
    ]);
    sandbox.sh("printf 'creation_rules: [{age: %s}]' $AGE_A > .sops.yaml").ok();
    sandbox.sh("unsops argocd . --encrypt -o apps/out").refused(&["its output would become its own input"]);
    sandbox.sh("for run in 1 2; do unsops argocd . --encrypt -o out; done; rm argo/set.yaml; touch argo/none.yaml").ok();
    assert!(!sandbox.sh("unsops argocd . --list").ok().contains("web"));
}
