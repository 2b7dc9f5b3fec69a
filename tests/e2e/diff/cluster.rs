//! With `--flux`: a change reaches other Kustomizations, and those that it cannot reach are not rendered.

use super::{NONE, changes, commit, set, shown};
use crate::flux::hierarchy::cluster;
use crate::flux::releases::{release, with_release};
use crate::flux::{DECRYPTION, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY, find_tool};

tests! {
    a_changed_variable_reaches_its_users: ["kustomize", "sops"],
    only_what_may_differ_is_rendered: ["kustomize", "sops"],
    a_parent_can_add_remove_and_patch_children: ["kustomize", "sops"],
    a_name_limits_the_comparison: ["kustomize", "sops"],
    a_failed_kustomization_is_refused_or_left_out: ["kustomize", "sops"],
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

fn only_what_may_differ_is_rendered() {
    let sandbox = committed_cluster();
    let real = find_tool("kustomize").unwrap();
    sandbox.program("kustomize", &format!("basename \"$2\" >> $HOME/runs; exec {} \"$@\"", real.display()));
    let rendered = || sandbox.sh("sort -u ~/runs | xargs; rm ~/runs").ok();

    assert_eq!(changes(&sandbox, "--flux cluster"), NONE);
    assert_eq!(rendered(), "apps cluster\n");
    sandbox.write("shop/b.yaml", config_map("new", "{}"));
    assert_eq!(
        headings(&sandbox, "--flux cluster"),
        ["ConfigMap shop-prod/new (Kustomization flux-system/shop): added"]
    );
    assert_eq!(rendered(), "apps cluster settings shop\n");

    // A kustomization file is among the files that count.
    sandbox.write("blog/kustomization.yaml", "resources: [a.yaml]");
    commit(&sandbox);
    sandbox.write("blog/kustomization.yaml", "resources: [a.yaml]\ncommonAnnotations: {a: b}");
    assert_eq!(changes(&sandbox, "--flux cluster")[1..], ["+ annotations:", "+ a: b"]);
    assert_eq!(rendered(), "apps blog cluster settings\n");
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
        "ConfigMap flux-system/posts (Kustomization flux-system/blog): removed",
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

fn a_failed_kustomization_is_refused_or_left_out() {
    let sandbox = committed_cluster();
    sandbox.write("shop/a.yaml", config_map("hosts", "{host: '${DOMAIN-x}'}"));
    sandbox.write("blog/b.yaml", config_map("new", "{}"));
    sandbox.sh("unsops diff --flux cluster").refused(&["shop/a.yaml", "flux-system/shop"]);
    let partial = sandbox.sh("unsops diff --flux cluster --keep-going").leaks_nothing();
    assert_eq!(partial.status, Some(1));
    assert!(
        partial.stdout.ends_with("1 added\nSome Kustomizations did not render, and are left out.\n"),
        "{partial:?}"
    );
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
    assert_eq!(changes(&sandbox, "--flux root.yaml --helm --redact")[1..], ["+ a: b"]);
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
