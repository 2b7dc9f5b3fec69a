//! With `--flux`: a change reaches other Kustomizations, and what it cannot reach is rendered once, or not at all.

use super::{NONE, changes, commit, set, shown};
use crate::flux::hierarchy::cluster;
use crate::flux::releases::{release, with_release};
use crate::flux::{DECRYPTION, checkout, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY, find_tool};

tests! {
    a_changed_variable_reaches_its_users: ["kustomize", "sops"],
    equal_inputs_are_rendered_once: ["kustomize", "sops"],
    a_parent_can_add_remove_and_patch_children: ["kustomize", "sops"],
    a_name_limits_the_comparison: ["kustomize", "sops"],
    helm_runs_only_for_a_release_whose_inputs_differ: ["kustomize", "helm"],
    a_config_that_a_patch_edits_is_followed: ["kustomize"],
    generated_values_are_no_change: ["kustomize", "helm"],
    a_release_follows_its_chart_and_values: ["kustomize", "sops", "helm"],
    a_template_gives_away_no_length_and_hides_no_change: ["kustomize", "sops", "helm"],
    a_supplied_secret_stays_hidden: ["kustomize", "sops"],
}

fn committed_cluster() -> Sandbox {
    let sandbox = cluster();
    commit(&sandbox);
    sandbox
}

fn headings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    changes(sandbox, arguments)
        .into_iter()
        .filter_map(|line| Some(line.strip_prefix("=== ")?.to_owned()))
        .collect()
}

fn a_changed_variable_reaches_its_users() {
    let sandbox = committed_cluster();
    set(&sandbox, "settings/a.yaml", "stringData.DOMAIN", "pw-new");
    let expected = [
        "=== ConfigMap shop-prod/hosts (Kustomization flux-system/shop): changed",
        "! host: shop.<secret changed>",
        "=== Secret flux-system/settings (Kustomization flux-system/settings): changed",
        "! DOMAIN: <secret changed>",
    ];
    assert_eq!(changes(&sandbox, "--flux cluster"), expected);
    assert_eq!(changes(&sandbox, "--flux cluster --redact"), expected);
}

fn equal_inputs_are_rendered_once() {
    let sandbox = committed_cluster();
    let real = find_tool("kustomize").unwrap();
    sandbox.program(
        "kustomize",
        &format!("[[ $2 = */probe ]] || basename \"$2\" >> $HOME/runs; exec {} \"$@\"", real.display()),
    );
    let rendered = || sandbox.sh("sort ~/runs | xargs; rm ~/runs").ok();

    assert_eq!(changes(&sandbox, "--flux cluster --redact"), NONE);
    // A lone tree with a secret gets its twin at once, on the other core.
    assert_eq!(rendered(), "apps cluster settings settings\n");
    assert_eq!(changes(&sandbox, "--flux cluster --redact --exit-code"), NONE);
    assert_eq!(rendered(), "apps blog cluster settings shop\n");
    // The twin builds only what has a secret, and does that once for both revisions.
    sandbox.write("shop/b.yaml", config_map("new", "{}"));
    assert_eq!(
        headings(&sandbox, "--flux cluster --redact"),
        ["ConfigMap shop-prod/new (Kustomization flux-system/shop): added"]
    );
    assert_eq!(rendered(), "apps cluster settings settings shop shop\n");
}

fn a_parent_can_add_remove_and_patch_children() {
    let sandbox = committed_cluster();
    sandbox
        .write("cluster/apps.yaml", sandbox.read("cluster/apps.yaml").replace("STAGE: prod", "STAGE: test"));
    sandbox.sh("rm apps/blog.yaml").ok();
    let expected = [
        "Kustomization flux-system/apps (Kustomization flux-system/flux-system): changed",
        "Kustomization flux-system/shop (Kustomization flux-system/apps): changed",
        "ConfigMap shop-test/hosts (Kustomization flux-system/shop): added",
        "Kustomization flux-system/blog (Kustomization flux-system/apps): removed",
        "ConfigMap flux-system/posts (Kustomization flux-system/blog): removed; \
         it stays in the cluster because its Kustomization is suspended",
        "ConfigMap shop-prod/hosts (Kustomization flux-system/shop): removed",
    ];
    assert_eq!(headings(&sandbox, "--flux cluster"), expected);

    sandbox.sh("cp -R cluster new").ok();
    let added = headings(&sandbox, "--flux new");
    assert!(added.len() == 5 && added.iter().all(|heading| heading.ends_with("added")), "{added:#?}");
}

fn a_name_limits_the_comparison() {
    let sandbox = committed_cluster();
    set(&sandbox, "settings/a.yaml", "stringData.DOMAIN", "pw-new");
    sandbox.write("apps/new.yaml", kustomization("new", "path: ./blog\nnamePrefix: new-"));
    let expected = [
        "ConfigMap flux-system/new-posts (Kustomization flux-system/new): added",
        "ConfigMap shop-prod/hosts (Kustomization flux-system/shop): changed",
    ];
    assert_eq!(headings(&sandbox, "--flux cluster --name shop --name new"), expected);
    sandbox.sh("unsops diff --flux cluster --name gone").refused(&["`gone`"]);
}

fn helm_runs_only_for_a_release_whose_inputs_differ() {
    let sandbox = with_release("valuesFrom: [{kind: ConfigMap, name: own}]");
    sandbox.write("app/other.yaml", release("other", ""));
    sandbox.write("app/values.yaml", config_map("own", "{values.yaml: 'a: old'}"));
    commit(&sandbox);
    let real = find_tool("helm").unwrap();
    sandbox.program("helm", &format!("echo \"$*\" >> $HOME/runs; exec {} \"$@\"", real.display()));
    let rendered = || {
        sandbox
            .sh("touch ~/runs; perl -nle 'print $1 if / -- (\\w+)/' ~/runs | sort -u | xargs; rm ~/runs")
            .ok()
    };

    assert_eq!(changes(&sandbox, "--flux root.yaml --helm"), NONE);
    assert_eq!(rendered(), "\n");
    sandbox.write("app/values.yaml", config_map("own", "{values.yaml: 'a: new'}"));
    assert_eq!(headings(&sandbox, "--flux root.yaml --helm").len(), 2);
    assert_eq!(rendered(), "web\n");
    sandbox.write("chart/values.yaml", "b: new");
    assert_eq!(headings(&sandbox, "--flux root.yaml --helm").len(), 3);
    assert_eq!(rendered(), "other web\n");
}

fn a_config_that_a_patch_edits_is_followed() {
    let config =
        "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: made}, envs: [written.env]}";
    let patch =
        "{target: {kind: ConfigMapGenerator}, patch: '- {op: replace, path: /envs/0, value: patched.env}'}";
    let sandbox = checkout(&[
        ("root.yaml", &kustomization("app", "")),
        ("app/kustomization.yaml", "generators: [configs]"),
        ("app/configs/kustomization.yaml", &format!("resources: [config.yaml]\npatches: [{patch}]")),
        ("app/configs/config.yaml", config),
        ("app/written.env", "A=written"),
        ("app/patched.env", "A=old"),
    ]);
    commit(&sandbox);
    sandbox.write("app/patched.env", "A=new");
    assert!(changes(&sandbox, "--flux root.yaml").contains(&"+ A: new".to_owned()));
}

fn generated_values_are_no_change() {
    let sandbox = with_release("");
    let template = "apiVersion: v1\nkind: Secret\nmetadata: {name: made}\ndata:\n  \
                    ca: {{ (genCA \"ca\" 1).Cert | b64enc }}\n  url: {{ print \"app:\" (randAlpha 9) \"@old\" | b64enc }}\n---\n\
                    apiVersion: v1\nkind: Pod\nmetadata: {name: 'job-{{ randAlpha 5 | lower }}'}\n\
                    spec: {second: '{{ now | unixEpoch }}', id: 'id {{ uuidv4 }}', level: info}\n";
    sandbox.write("chart/templates/printer.yaml", template);
    sandbox.write(
        "plain/kustomization.yaml",
        "helmGlobals: {chartHome: ..}\nhelmCharts: [{name: chart, releaseName: a}]",
    );
    sandbox.write("chart/values.yaml", "{}");
    commit(&sandbox);
    let plain = "plain --enable-helm --load-restrictor LoadRestrictionsNone";
    assert_eq!(changes(&sandbox, plain), NONE);

    sandbox.write("chart/templates/printer.yaml", template.replace("info", "debug"));
    for arguments in ["--flux root.yaml --helm", "--flux root.yaml --helm --redact", plain] {
        assert_eq!(changes(&sandbox, arguments)[1..], ["- level: info", "+ level: debug"], "{arguments}");
    }
    assert!(shown(&sandbox, "--flux root.yaml --helm").contains("  id: id <secret>\n"));
    sandbox.write("chart/templates/printer.yaml", template.replace("@old", "@new"));
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm")[1..], ["! url: <secret changed>"]);
    sandbox.write("chart/templates/printer.yaml", template.replace("genCA \"ca\"", "genCA \"other\""));
    sandbox.write("chart/README.md", "text");
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm")[1..], ["? chart/templates/printer.yaml"]);
    assert!(shown(&sandbox, "--flux root.yaml").contains("`--helm`"));
}

fn a_release_follows_its_chart_and_values() {
    let sandbox = with_release("");
    let template = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  \
                    hash: {{ sha256sum .Values.password }}\n  port: {{ .Values.port }}\n  plain: old\n";
    sandbox.write("chart/templates/printer.yaml", template);
    sandbox.write("chart/values.schema.json", r#"{"properties": {"port": {"type": "integer"}}}"#);
    let values = "values: {port: '${PORT}'}\nvaluesFrom: [{kind: Secret, name: own, valuesKey: A, targetPath: password}]";
    sandbox.write("app/release.yaml", release("web", values));
    sandbox.write(
        "root.yaml",
        kustomization("app", &variables_from("Secret", "own")) + &kustomization("own", DECRYPTION),
    );
    sandbox.encrypt("own/a.yaml", secret("own", "{A: pw-a, PORT: '8443'}"), VALUES_ONLY);
    commit(&sandbox);

    sandbox.write("chart/templates/printer.yaml", template.replace("old", "new"));
    assert_eq!(changes(&sandbox, "--flux root.yaml"), NONE);
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm")[1..], ["- plain: old", "+ plain: new"]);
    commit(&sandbox);
    set(&sandbox, "own/a.yaml", "stringData.A", "pw-new");
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm")[1], "! hash: <secret changed>");
    assert!(shown(&sandbox, "--flux root.yaml --helm").contains("port: <secret>\n"));
}

fn a_template_gives_away_no_length_and_hides_no_change() {
    let sandbox = with_release("valuesFrom: [{kind: Secret, name: own}]");
    let generator =
        "{name: own, namespace: flux-system, files: [values.yaml], options: {disableNameSuffixHash: true}}";
    sandbox.write(
        "app/kustomization.yaml",
        format!("resources: [release.yaml]\nsecretGenerator: [{generator}]"),
    );
    sandbox.encrypt("app/values.yaml", format!("short: xacdx\nlong: {}\nflag: false", "x".repeat(20)), "");
    let start = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n";
    sandbox.write("chart/templates/printer.yaml", start);
    commit(&sandbox);
    let letters = "letters:\n{{- range splitList \"\" .Values.short }}\n- c: {{ quote . }}\n{{- end }}";
    sandbox.write(
        "chart/templates/printer.yaml",
        format!("{start}length: {{{{ len .Values.long }}}}\n{letters}"),
    );
    let expected = ["+ length: <secret added>", "+ letters:", "+ - <secret added>"];
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm")[1..], expected);

    sandbox.write(
        "chart/templates/printer.yaml",
        format!("{start}{{{{ if not .Values.flag }}}}a: b{{{{ end }}}}"),
    );
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm --redact")[1], "+ a: b");
}

fn a_supplied_secret_stays_hidden() {
    let sandbox = cluster();
    sandbox.sh("rm cluster/settings.yaml").ok();
    sandbox.write("../supplied.yaml", secret("settings", "{DOMAIN: pw-supplied}"));
    commit(&sandbox);
    sandbox.write("shop/a.yaml", config_map("hosts", "{host: 'store.${DOMAIN}'}"));
    for flag in ["", "--redact"] {
        let actual = changes(&sandbox, &format!("--flux cluster --supply <(cat ../supplied.yaml) {flag}"));
        assert_eq!(actual[1..], ["- host: shop.<secret>", "+ host: store.<secret>"]);
    }

    sandbox.encrypt("supplied.yaml", secret("settings", "{DOMAIN: pw-supplied}"), VALUES_ONLY);
    commit(&sandbox);
    set(&sandbox, "supplied.yaml", "stringData.DOMAIN", "pw-new");
    assert_eq!(
        changes(&sandbox, "--flux cluster --supply supplied.yaml")[1..],
        ["! host: store.<secret changed>"]
    );
}
