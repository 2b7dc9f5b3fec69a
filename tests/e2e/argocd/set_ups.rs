//! Each set-up that the manual describes, in a real Argo CD. What Argo CD gives for the plaintext is the judge.

use std::fs;

use serde_json::{Value, json};

use super::deploy::install;
use super::folders::{self, config_map, encrypt_one, write_both};
use super::servers::{ArgoCd, Cluster};
use crate::support::mock::{Mock, Reply};
use crate::support::{PLUGIN_CONFIG, Sandbox, VALUES_ONLY, diff, project, secret};

tests! {
    each_set_up_renders_in_a_real_argo_cd: [
        "argocd", "redis-server", "redis-cli", "etcd", "kube-apiserver", "kubectl", "openssl", "git", "sops",
        "kustomize", "helm"
    ],
}

/// These are one test, so that they can share a cluster.
fn each_set_up_renders_in_a_real_argo_cd() {
    let cluster = Cluster::start();
    as_a_plugin(&cluster);
    in_front_of_helm(&cluster);
    as_a_kustomize_plugin(&cluster);
    in_place_of_ksops(&cluster);
}

fn as_a_plugin(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    folders::write_rules(&sandbox);
    for (index, (name, content, _)) in folders::REFUSED.iter().enumerate() {
        write_both(&sandbox, &format!("refused-{index}/{name}"), content);
    }
    write_overlay(&sandbox);
    write_both(&sandbox, "options/kustomization.yaml", "resources: [../apps/shop/prod]\nnameSuffix: -eu");
    write_both(&sandbox, "inflated/kustomization.yaml", "helmCharts: [{name: shop, releaseName: shop}]");
    write_chart(&sandbox, "inflated/charts/shop", "");
    encrypt_one(&sandbox, "nested/db.yaml", &secret("top"), VALUES_ONLY);
    encrypt_one(&sandbox, "nested/sub/db.yaml", &secret("sub"), VALUES_ONLY);
    let [plain, encrypted] = commit(&sandbox);
    let mut argo = ArgoCd::start(cluster, "plugin", &install(&["argocd"], &[]), &sandbox);
    let with_plugin =
        |path: &str| format!("{{repoURL: '{encrypted}', path: {path}, plugin: {{name: unsops}}}}");
    let native = |fields: &str| format!("spec: {{source: {{repoURL: '{plain}', {fields}}}}}");
    let plugin = |path: &str| format!("spec: {{source: {}}}", with_plugin(path));

    assert_same(&mut argo, &native("path: rules"), &plugin("rules"));
    for (index, (name, _, cause)) in folders::REFUSED.iter().enumerate() {
        argo.render(&native(&format!("path: refused-{index}"))).expect_err(name);
        assert_refused(&mut argo, &plugin(&format!("refused-{index}")), cause);
    }

    assert_same(&mut argo, &native("path: apps/shop/prod"), &plugin("apps/shop/prod"));
    let only_shop = "metadata: {annotations: {argocd.argoproj.io/manifest-generate-paths: '.;../base'}}\n";
    assert_same(
        &mut argo,
        &native("path: apps/shop/prod"),
        &format!("{only_shop}{}", plugin("apps/shop/prod")),
    );
    let inflated = json!(argo.render(&plugin("inflated")).unwrap()).to_string();
    assert!(inflated.contains("/Application=true"), "{inflated}");

    // The plugin excludes these options, and the manual says what to write instead.
    for options in ["kustomize: {nameSuffix: -eu}", "directory: {recurse: true}"] {
        assert_refused(&mut argo, &plugin(&format!("nested, {options}")), "multiple application sources");
    }
    assert_same(&mut argo, &native("path: apps/shop/prod, kustomize: {nameSuffix: -eu}"), &plugin("options"));
    let sources = format!("spec: {{sources: [{}, {}]}}", with_plugin("nested"), with_plugin("nested/sub"));
    let mut recursed = argo.render(&native("path: nested, directory: {recurse: true}")).unwrap();
    recursed.sort_by_key(Value::to_string);
    assert_eq!(argo.render(&sources).unwrap(), recursed);
}

fn in_front_of_helm(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    let registry = chart_repository(&sandbox);
    let dependency =
        format!("dependencies: [{{name: pulled, version: 1.0.0, repository: '{}'}}]", registry.url);
    write_chart(&sandbox, "charts/shop", "");
    write_chart(&sandbox, "charts/umbrella", &dependency);
    write_chart(&sandbox, "charts/no-secrets", &dependency);
    // The comment shares a word with Helm's sentence about a missing dependency, which must reach Argo CD unmasked.
    let values = "# Kept in the vault\npassword: pw-shop\npulled: {password: pw-pulled}\n";
    for path in ["values/secrets.yaml", "charts/shop/secrets.yaml", "charts/umbrella/secrets.yaml"] {
        encrypt_one(&sandbox, path, values, "");
    }
    let [plain, encrypted] = commit(&sandbox);
    let schemes = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {helm.valuesFileSchemes: secrets}}";
    let mut argo = ArgoCd::start(cluster, "helm", &install(&["argocd/helm"], &[schemes]), &sandbox);

    let chart = |path: &str, options: &str| {
        format!("spec: {{source: {{repoURL: 'REPO', path: {path}, helm: {{releaseName: shop, {options}}}}}}}")
    };
    let several_sources = format!(
        "spec:
           sources:
           - repoURL: {}
             chart: pulled
             targetRevision: 1.0.0
             helm: {{releaseName: shop, valueFiles: [$values/values/secrets.yaml]}}
           - {{repoURL: 'REPO', ref: values}}",
        registry.url
    );
    let in_git = chart("charts/shop", "valueFiles: [secrets.yaml]");
    let values_in_umbrella = chart("charts/umbrella", "valueFiles: [secrets.yaml]");
    let values_beside_umbrella = chart("charts/no-secrets", "valueFiles: [/values/secrets.yaml]");
    for application in [&in_git, &several_sources, &values_in_umbrella, &values_beside_umbrella] {
        assert_same(
            &mut argo,
            &application.replace("REPO", &plain),
            &application.replace("REPO", &encrypted),
        );
    }

    let address = chart("charts/shop", "valueFiles: ['secrets://../../values/secrets.yaml']");
    assert_same(&mut argo, &in_git.replace("REPO", &plain), &address.replace("REPO", &encrypted));
    let key = argo.folder.join("volumes/unsops-keys/keys.txt");
    let reads_key = chart(
        "charts/shop",
        &format!("fileParameters: [{{name: password, path: 'secrets://{}'}}]", key.display()),
    );
    assert_refused(&mut argo, &reads_key.replace("REPO", &encrypted), "outside");
    assert!(!argo.logs().contains("pw-"), "{}", argo.logs());
}

fn as_a_kustomize_plugin(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    write_overlay(&sandbox);
    let kustomization = "encrypted/apps/shop/prod/kustomization.yaml";
    sandbox.write(kustomization, sandbox.read(kustomization) + "transformers: [decrypt.yaml]\n");
    sandbox.write("encrypted/apps/shop/prod/decrypt.yaml", PLUGIN_CONFIG);
    let [plain, encrypted] = commit(&sandbox);
    let patch = block_of_manual("docs/argocd.md", "kustomize.buildOptions");
    let patches: Vec<&str> = patch.split("---\n").collect();
    let mut argo = ArgoCd::start(cluster, "kustomize", &install(&["argocd/helm"], &patches), &sandbox);
    let options = "{nameSuffix: -eu, namespace: eu, commonLabels: {region: eu}}";
    let [expected, actual] = [plain, encrypted].map(|url| {
        format!("spec: {{source: {{repoURL: '{url}', path: apps/shop/prod, kustomize: {options}}}}}")
    });
    assert_same(&mut argo, &expected, &actual);
}

fn in_place_of_ksops(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    encrypt_one(&sandbox, "app/db.yaml", &secret("db"), VALUES_ONLY);
    write_both(&sandbox, "app/map.yaml", config_map("map"));
    sandbox.write("plain/app/kustomization.yaml", "resources: [map.yaml, db.yaml]");
    sandbox.write("encrypted/app/kustomization.yaml", "resources: [map.yaml]\ngenerators: [ksops.yaml]");
    let annotations = "{config.kubernetes.io/function: 'exec: {path: ksops}'}";
    let config = format!(
        "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {{name: a, annotations: {annotations}}}\n"
    );
    sandbox.write("encrypted/app/ksops.yaml", config + "files: [db.yaml]\n");
    let [plain, encrypted] = commit(&sandbox);

    // This is what a user of KSOPS has already. Only the init container comes from the manual.
    let mut pod: Value = serde_yaml::from_str(
        "containers:
- name: argocd-repo-server
  env: [{name: SOPS_AGE_KEY_FILE, value: /keys/keys.txt}]
  volumeMounts:
  - {name: custom-tools, mountPath: /usr/local/bin/kustomize, subPath: kustomize}
  - {name: custom-tools, mountPath: /usr/local/bin/ksops, subPath: ksops}
  - {name: keys, mountPath: /keys}
volumes: [{name: custom-tools}, {name: keys, secret: {secretName: unsops-keys}}]",
    )
    .unwrap();
    let manual: Value = serde_yaml::from_str(&block_of_manual("docs/ksops.md", "initContainers")).unwrap();
    pod["initContainers"] = manual["initContainers"].clone();
    let patches = [
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": { "name": "argocd-repo-server" },
            "spec": { "template": { "spec": pod } },
        }),
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": { "name": "argocd-cm" },
            "data": { "kustomize.buildOptions": "--enable-alpha-plugins --enable-exec" },
        }),
    ]
    .map(|patch| patch.to_string());
    let mut argo = ArgoCd::start(cluster, "ksops", &install(&[], &[&patches[0], &patches[1]]), &sandbox);
    let [expected, actual] = [plain, encrypted].map(|url| {
        format!("spec: {{source: {{repoURL: '{url}', path: app, kustomize: {{namePrefix: prod-}}}}}}")
    });
    assert_same(&mut argo, &expected, &actual);
}

/// Writes `apps/shop/prod`, which has an encrypted patch and generator, and its base.
pub fn write_overlay(sandbox: &Sandbox) {
    write_both(sandbox, "apps/shop/base/kustomization.yaml", "resources: [db.yaml]");
    encrypt_one(sandbox, "apps/shop/base/db.yaml", &secret("db"), VALUES_ONLY);
    let kustomization =
        "resources: [../base]\npatches: [{path: db.yaml}]\nsecretGenerator: [{name: a, envs: [a.env]}]\n";
    write_both(sandbox, "apps/shop/prod/kustomization.yaml", kustomization);
    encrypt_one(sandbox, "apps/shop/prod/db.yaml", &secret("db").replace("password", "token"), VALUES_ONLY);
    encrypt_one(sandbox, "apps/shop/prod/a.env", "KEY=pw-env\n", "");
}

/// Writes a chart whose Secret shows its `password`, and whether Helm knows the APIs of the cluster.
fn write_chart(sandbox: &Sandbox, folder: &str, more_metadata: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let metadata = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n{more_metadata}");
    write_both(sandbox, &format!("{folder}/Chart.yaml"), metadata);
    write_both(sandbox, &format!("{folder}/values.yaml"), "password: none\n");
    let template = secret(name).replace(&format!("pw-{name}"), "{{ .Values.password | quote }}")
        + r#"  api: /Application={{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application" }}"#;
    write_both(sandbox, &format!("{folder}/templates/secret.yaml"), template);
}

/// Serves the chart `pulled`.
pub fn chart_repository(sandbox: &Sandbox) -> Mock {
    let folder = sandbox.dir.join("served");
    let mock =
        Mock::start(move |request| match fs::read(folder.join(request.path.trim_start_matches('/'))) {
            Ok(bytes) => Reply::file(bytes, "application/octet-stream"),
            Err(_) => (404, "").into(),
        });
    write_chart(sandbox, "pulled", "");
    sandbox
        .sh(&format!("helm package plain/pulled -d served; helm repo index served --url {}", mock.url))
        .ok();
    mock
}

/// Makes repositories of `plain` and `encrypted`, and returns their addresses.
pub fn commit(sandbox: &Sandbox) -> [String; 2] {
    ["plain", "encrypted"].map(|name| {
        sandbox.sh(&format!("cd {name}; git init -q; git add -A; git commit -qm all")).ok();
        format!("file://{}/{name}", sandbox.dir.display())
    })
}

/// The YAML block on `page` that holds `word`.
fn block_of_manual(page: &str, word: &str) -> String {
    let text = fs::read_to_string(project(page)).unwrap();
    let mut blocks = text.split("```").filter_map(|block| block.strip_prefix("yaml\n"));
    blocks.find(|block| block.contains(word)).unwrap().to_owned()
}

#[track_caller]
fn assert_same(argo: &mut ArgoCd<'_>, plain: &str, encrypted: &str) {
    let expected = format!("{:#}", json!(argo.render(plain).unwrap()));
    let actual = format!("{:#}", json!(argo.render(encrypted).unwrap()));
    assert!(expected.contains("pw-"), "there is no secret in {expected}");
    assert!(expected == actual, "{}", diff(&expected, &actual));
}

#[track_caller]
fn assert_refused(argo: &mut ArgoCd<'_>, application: &str, cause: &str) {
    let message = argo.render(application).unwrap_err();
    assert!(message.contains(cause) && !message.contains("pw-"), "{message}");
}
