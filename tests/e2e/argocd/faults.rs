//! What `unsops argocd` refuses, and how it says so.

use super::folders::config_map;
use super::{HOME, URL, application, definition, repository};
use crate::support::function_config;

tests! {
    each_gap_and_fault_has_its_application_file_cause_and_fix: ["git", "kustomize", "sops"],
    two_applications_with_one_name_are_refused: ["git"],
    a_chart_stays_inside_the_copy_of_its_repository: ["git"],
    a_nesting_without_end_meets_the_limit: ["git", "helm"],
}

fn set(fields: &str, name: &str) -> String {
    let spec =
        format!("{{project: default, destination: {{{HOME}}}, source: {{repoURL: '{URL}', path: leaf}}}}");
    definition(
        "ApplicationSet",
        "bad",
        &format!("{fields}, template: {{metadata: {{name: '{name}'}}, spec: {spec}}}"),
    )
}

fn each_gap_and_fault_has_its_application_file_cause_and_fix() {
    let options = config_map("argocd-cm")
        + "data: {kustomize.buildOptions: --enable-alpha-plugins --enable-exec --load-restrictor LoadRestrictionsNone}";
    let sandbox = repository(&[
        ("leaf/map.yaml", &config_map("map")),
        ("settings.yaml", &options),
        ("jsonnet/main.jsonnet", "{}"),
        ("versioned/kustomization.yaml", "resources: [../leaf/map.yaml]"),
        ("function/kustomization.yaml", "generators: [config.yaml]"),
        (
            "function/config.yaml",
            &function_config("").replace("unsops/v1", "example.com/v1").replace("path: unsops", "path: mark"),
        ),
        ("escape/kustomization.yaml", "resources: [../../outside.yaml]"),
        ("../outside.yaml", &config_map("outside")),
        ("ignored/kustomization.yaml", "resources: [local.yaml]"),
        ("ignored/local.yaml", &config_map("local")),
        (".gitignore", "local.yaml"),
    ]);
    sandbox.program("mark", "touch $HOME/ran");
    sandbox.sh("mkdir link; ln -s ../../outside.yaml link/map.yaml").ok();
    sandbox.encrypt("settings/a.yaml", "name: pw-name", "");
    let (list, bad) =
        ("generators: [{list: {elements: [{name: a}]}}]", |source: &str| application("bad", source));
    for (root, words) in [
        (
            bad("path: leaf, helm: {releaseName: a}, kustomize: {namePrefix: a}"),
            &["root.yaml:2", "`helm` and `kustomize`"][..],
        ),
        (bad("path: leaf, helm: {valuesFiles: [a.yaml]}"), &["root.yaml:2", "`source.helm.valuesFiles`"]),
        (bad("path: leaf, plugin: {name: vault}"), &["root.yaml:2", "the plugin `vault`"]),
        (bad("path: leaf, kustomize: {namePrefix: a}"), &["leaf: ", "no kustomization"]),
        (bad("path: leaf, directory: {recurse: 'yes please'}"), &["root.yaml", "recurse"]),
        (bad("targetRevision: HEAD"), &["root.yaml:2", "does not say where its files are"]),
        (bad("path: leaf").replace("source:", "sourceHydrator:"), &["`spec.sourceHydrator`"]),
        (
            bad("path: leaf").replace("namespace: shop", "name: in-cluster"),
            &["either a `server` or a `name`"],
        ),
        (bad("path: leaf, targetRevision: 1.10"), &["`targetRevision` is a number"]),
        (bad("chart: shop"), &["no version of it"]),
        (bad("path: versioned, kustomize: {version: v1}"), &["does not register the version `v1`"]),
        (
            set("generators: [{clusters: {}}]", "{{name}}")
                + "---\napiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: east, labels: {argocd.argoproj.io/secret-type: cluster}}\n",
            &["`ExternalSecret/east` declares one", "--supply"],
        ),
        (bad("path: jsonnet"), &["jsonnet/main.jsonnet", "Jsonnet"]),
        (bad("path: function"), &["function/config.yaml", "lets no repository run a program"]),
        (bad("path: escape"), &["outside.yaml", "outside the repository"]),
        (bad("path: link"), &["link/map.yaml", "outside the repository"]),
        (bad("path: ignored"), &["ignored/local.yaml", "git ignores this file"]),
        (
            set("generators: [{pullRequest: {github: {owner: a}}}]", "a"),
            &["root.yaml:2", "`pullRequest` asks a live service"],
        ),
        (set("generators: [{lists: {}}]", "a"), &["`spec.generators.lists`"]),
        (set(&format!("goTemplate: true, {list}"), "{{ genCA .name }}"), &["spec.template", "`genCA`"]),
        (set(&format!("goTemplate: true, {list}"), "{{ if .name }}"), &["spec.template", "malformed"]),
        (set(list, "bad{{nmae}}"), &["root.yaml:2", "not a valid name"]),
        (
            set(
                &format!("generators: [{{git: {{repoURL: '{URL}', files: [{{path: settings/a.yaml}}]}}}}]"),
                "{{name}}",
            ),
            &["would get ciphertext"],
        ),
    ] {
        sandbox.write("root.yaml", root);
        sandbox.sh("unsops argocd root.yaml").refused(&[words, &[" argocd/bad", "fix: "]].concat());
    }
    sandbox.sh("test ! -e $HOME/ran").ok();
}

fn two_applications_with_one_name_are_refused() {
    let sandbox = repository(&[
        ("root.yaml", &application("root", "path: apps")),
        ("apps/first.yaml", &application("web", "path: a")),
        ("apps/second.yaml", &application("web", "path: b")),
        ("a/map.yaml", &config_map("a")),
        ("b/map.yaml", &config_map("b")),
    ]);
    for arguments in ["root.yaml", "apps", ".", "root.yaml --name web"] {
        let words = [
            "apps/first.yaml:2: Application argocd/web",
            "a second Application with this name, from `apps/second.yaml:2`",
        ];
        sandbox.sh(&format!("unsops argocd {arguments}")).refused(&words);
    }
}

fn a_nesting_without_end_meets_the_limit() {
    let sandbox = repository(&[
        ("root.yaml", &application("a", "path: chart")),
        ("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n"),
        ("chart/templates/next.yaml", &application("{{ .Release.Name }}a", "path: chart")),
    ]);
    sandbox.sh("unsops argocd root.yaml").refused(&["nested more than 32 deep", "cycle"]);
}

fn a_chart_stays_inside_the_copy_of_its_repository() {
    let sandbox = repository(&[("../outside/map.yaml", &config_map("outside"))]);
    sandbox.sh("ln -s ../outside link").ok();
    for chart in ["../outside", "link"] {
        sandbox.write("root.yaml", application("bad", &format!("chart: {chart}, targetRevision: 1.0.0")));
        sandbox.sh(&format!("unsops argocd root.yaml --source {URL}=.")).refused(&["outside the repository"]);
    }
}
