//! The plugin's command, run without Argo CD.

use super::folders::{self, config_map};
use super::{deployed, documents};
use crate::examples::examples;
use crate::support::{ROOT, Sandbox, VALUES_ONLY, secret};

tests! {
    it_needs_no_home_and_writes_nothing: ["kustomize", "helm", "setpriv", ROOT],
    helm_is_told_the_clusters_versions: ["kustomize", "helm"],
    only_the_administrator_turns_the_load_restrictor_off: ["sops", "kustomize"],
    it_reads_what_was_sent_and_no_other_request: ["sops", "kustomize"],
    a_folder_gives_its_manifests_in_order: ["sops"],
    what_a_folder_cannot_give_is_refused_by_name: ["sops"],
    a_folder_keeps_the_rules_for_ciphertext: ["sops"],
    a_kustomization_outranks_a_chart_and_a_manifest_is_no_chart: ["kustomize"],
}

/// Writes the plugin's script to `../generate`.
fn with_plugin(sandbox: Sandbox) -> Sandbox {
    sandbox.write(
        "../generate",
        deployed("plugin.yaml").split_once("      - sh\n      - -ec\n      - |\n").unwrap().1,
    );
    sandbox
}

/// As user 999, in a tree that it cannot write to, with no HOME.
fn it_needs_no_home_and_writes_nothing() {
    let sandbox = with_plugin(examples());
    sandbox.write("escape/kustomization.yaml", "resources: [../../other]");
    sandbox.sh("cp -R generators ../other; unsops install --with-kustomize ../tools; cp $(command -v helm) ../tools; chmod -R a+rX,a-w . ; chmod -R a+rX ..").ok();
    let generate = |path: &str| {
        let variables = format!(
            "PATH=$OLDPWD/../tools:/bin SOPS_AGE_KEY_FILE=$SOPS_AGE_KEY_FILE ARGOCD_APP_SOURCE_PATH={path} ARGOCD_ENV_UNSOPS_ROOT=/"
        );
        sandbox.sh(&format!("cd {path}; setpriv --reuid 999 --regid 999 --clear-groups env -i {variables} sh -ec \"$(cat $OLDPWD/../generate)\""))
    };
    for (path, expected) in [
        ("base-and-patch/prod", "demo-prod-password"),
        ("./ksops/", "demo-api-token"),
        ("helm-values", "ZGVtby1wcm9kLXRva2Vu"),
    ] {
        assert!(generate(path).ok().contains(expected), "{path}");
    }
    generate("escape").refused(&["UNSOPS_ROOT"]);
}

fn helm_is_told_the_clusters_versions() {
    let sandbox = with_plugin(Sandbox::new());
    sandbox.write("kustomization.yaml", "helmCharts: [{name: c, releaseName: x}]");
    sandbox.write("charts/c/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    sandbox.write("charts/c/values.yaml", "{}");
    let name =
        r#"v{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "b.io/v1/Monitor" }}"#;
    sandbox.write(
        "charts/c/templates/t.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"),
    );
    let output =
        sandbox.sh("KUBE_VERSION=1.29+ KUBE_API_VERSIONS=a.io/v1,b.io/v1/Monitor sh -e ../generate").ok();
    assert!(output.contains("name: v29-true"), "{output}");
    assert!(sandbox.sh("sh -e ../generate").ok().contains("-false"));
    sandbox.sh("cd charts/c; sh -e ../../../generate").refused(&[
        "Chart.yaml",
        "Helm chart",
        "linked as `helm`",
    ]);
}

fn only_the_administrator_turns_the_load_restrictor_off() {
    let sandbox = with_plugin(Sandbox::new());
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    sandbox.sh("cp db.yaml ..").ok();
    let generate = |variable: &str, resource: &str| {
        sandbox.write("app/kustomization.yaml", format!("resources: [{resource}]"));
        sandbox.sh(&format!(
            "cd app; ARGOCD_APP_SOURCE_PATH=app {variable}=LoadRestrictionsNone sh -e ../../generate"
        ))
    };
    generate("ARGOCD_ENV_UNSOPS_LOAD_RESTRICTOR", "../db.yaml").refused(&["db.yaml"]);
    assert_eq!(generate("UNSOPS_LOAD_RESTRICTOR", "../db.yaml").ok(), secret("db"));
    generate("UNSOPS_LOAD_RESTRICTOR", "../../db.yaml").refused(&["UNSOPS_ROOT"]);
    assert_eq!(sandbox.sh("cd app; UNSOPS_LOAD_RESTRICTOR=none sh -e ../../generate").status, Some(2));
}

fn it_reads_what_was_sent_and_no_other_request() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("_cmp_server/1/base/db.yaml", secret("db"), VALUES_ONLY);
    sandbox.write("_cmp_server/1/base/kustomization.yaml", "resources: [db.yaml]");
    sandbox.sh("cd _cmp_server; cp -R 1 2; mkdir 1/folder; ln -s ../../2/base/db.yaml 1/folder").ok();
    for source_path in ["apps/shop/prod", "a-link", "_cmp_server/1/prod"] {
        let generate = |folder: &str| {
            sandbox.sh(&format!(
                "cd _cmp_server/1/{folder}; ARGOCD_APP_SOURCE_PATH={source_path} unsops argocd-plugin"
            ))
        };
        sandbox.write("_cmp_server/1/prod/kustomization.yaml", "resources: [../base]");
        assert_eq!(generate("prod").ok(), secret("db"));
        sandbox.write("_cmp_server/1/prod/kustomization.yaml", "resources: [../../2/base]");
        generate("prod").refused(&["UNSOPS_ROOT"]);
        generate("folder").refused(&["db.yaml", "UNSOPS_ROOT"]);
    }
}

fn a_folder_gives_its_manifests_in_order() {
    let sandbox = Sandbox::new();
    folders::write_rules(&sandbox);
    let output = sandbox.sh("cd encrypted/rules; ARGOCD_APP_SOURCE_PATH=rules unsops argocd-plugin").ok();
    let pattern = regex::Regex::new(r"(?:name|generateName): (\S+)").unwrap();
    let names: Vec<&str> =
        pattern.captures_iter(&output).map(|found| found.get(1).unwrap().as_str()).collect();
    assert_eq!(names.join(" "), folders::NAMES);
    assert!(output.contains("pw-whole") && !output.contains("ENC["), "{output}");
}

fn what_a_folder_cannot_give_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let jsonnet = ("app.jsonnet", "{}", "Jsonnet");
    for (index, (name, content, cause)) in folders::REFUSED.into_iter().chain([jsonnet]).enumerate() {
        sandbox.write(format!("{index}/{name}"), content);
        sandbox.sh(&format!("cd {index}; unsops argocd-plugin")).refused(&[name, cause]);
    }
    // Argo CD's own message would quote the object.
    sandbox.encrypt("hidden/kind.yaml", "apiVersion: a/b/c\nkind: A\nmetadata: {name: pw-name}\n", "");
    sandbox.sh("cd hidden; unsops argocd-plugin").refused(&["kind.yaml", "apiVersion"]);
}

fn a_folder_keeps_the_rules_for_ciphertext() {
    let sandbox = Sandbox::new();
    let generate = |folder: &str| sandbox.sh(&format!("cd {folder}; unsops argocd-plugin"));
    sandbox.encrypt("edited/db.yaml", secret("db"), VALUES_ONLY);
    let stored = sandbox.read("edited/db.yaml");
    sandbox.write("edited/db.yaml", stored.replace("name: db", "name: other"));
    generate("edited").refused(&["db.yaml", "MAC mismatch"]);
    sandbox.write("cut/db.yaml", stored.split_once("sops:").unwrap().0);
    generate("cut").refused(&["db.yaml", "lost or cut off"]);

    sandbox.encrypt("closed/db.yaml", secret("db"), &format!("{VALUES_ONLY} --age $AGE_STRANGER"));
    generate("closed").refused(&["db.yaml", "key"]);
    let redacted = sandbox.sh("cd closed; unsops argocd-plugin --redact").ok();
    assert!(redacted.contains("unsops/redacted") && !redacted.contains("ENC["), "{redacted}");

    let opted_out = secret("db").replace("metadata:", "metadata:\n  annotations: {unsops/decrypt: disabled}");
    sandbox.encrypt("opted-out/db.yaml", opted_out, &format!("{VALUES_ONLY} --age $AGE_STRANGER"));
    assert_eq!(documents(&generate("opted-out").ok()), documents(&sandbox.read("opted-out/db.yaml")));

    sandbox.write("embedded/map.yaml", format!("{}data:\n  db.yaml: {stored:?}\n", config_map("map")));
    assert!(generate("embedded").ok().contains("pw-db"));
}

fn a_kustomization_outranks_a_chart_and_a_manifest_is_no_chart() {
    let sandbox = Sandbox::new();
    sandbox.write("HelmChart.yaml", config_map("map"));
    assert_eq!(sandbox.sh("unsops argocd-plugin").ok(), config_map("map"));
    sandbox.write("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    sandbox.write("kustomization.yaml", "resources: [HelmChart.yaml]\nnamePrefix: a-");
    assert_eq!(sandbox.sh("unsops argocd-plugin").ok(), config_map("a-map"));
}
