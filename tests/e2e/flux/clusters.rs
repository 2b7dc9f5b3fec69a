//! `kubeConfig`: objects that go to another cluster have names and variables of their own.

use super::releases::{release, write_chart};
use super::{DECRYPTION, checkout, config_map, kustomization, rendered, secret, variables_from};
use crate::diff::{commit, shown};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    each_cluster_has_its_own_names_and_variables: ["kustomize"],
    a_diff_tells_the_clusters_apart: ["kustomize", "helm"],
    each_cluster_gets_its_own_folders: ["kustomize", "helm", "sops"],
    a_secret_cluster_name_stays_hidden: ["kustomize", "sops"],
}

const TO_EDGE: &str = "kubeConfig: {secretRef: {name: edge}}";

/// `hub` and `edge` each apply the Kustomization `app` and its variables, the second to another cluster.
fn two_clusters() -> Sandbox {
    let sandbox = checkout(&[
        ("cluster/all.yaml", &(kustomization("edge", TO_EDGE) + &kustomization("hub", ""))),
        ("app/a.yaml", &config_map("a", "{where: '${WHERE}'}")),
    ]);
    for name in ["edge", "hub"] {
        let app = kustomization("app", &variables_from("ConfigMap", "vars"));
        sandbox.write(format!("{name}/a.yaml"), app + &config_map("vars", &format!("{{WHERE: {name}}}")));
    }
    let fleet = super::source("GitRepository", "flux-system", "url: https://git.example/fleet");
    sandbox.write("edge/source.yaml", &fleet);
    sandbox.write("cluster/source.yaml", &fleet);
    sandbox
}

fn each_cluster_has_its_own_names_and_variables() {
    let sandbox = two_clusters();
    let places = |name: &str| {
        let objects = rendered(&sandbox, &format!("cluster --name {name}"));
        objects.iter().map(|object| object["data"]["where"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        [places("app"), places("app@"), places("flux-system/app@flux-system.edge")],
        ["edge hub", "hub", "edge"]
    );
    let list = sandbox.sh("unsops flux cluster --list | tr -s ' '").ok();
    assert!(
        list.contains("edge 3 objects, to @flux-system.edge\n")
            && list.contains("flux-system/app@flux-system.edge ./app"),
        "{list}"
    );

    sandbox.write("hub/a.yaml", kustomization("app", &variables_from("ConfigMap", "vars")));
    sandbox
        .sh("unsops flux cluster")
        .refused(&["`ConfigMap flux-system/vars`", "`flux-system@flux-system.edge`"]);
}

fn a_diff_tells_the_clusters_apart() {
    let sandbox = two_clusters();
    write_chart(&sandbox, "chart", "c", "1.0.0");
    sandbox.write("hub/release.yaml", release("web", ""));
    commit(&sandbox);
    sandbox.write("hub/release.yaml", release("web", TO_EDGE));
    sandbox.write("edge/a.yaml", sandbox.read("edge/a.yaml").replace("WHERE: edge", "WHERE: far"));
    let report = shown(&sandbox, "--flux cluster --helm");
    let of_release = "(HelmRelease flux-system/web, Kustomization flux-system/hub)";
    for heading in [
        "=== ConfigMap flux-system/a@flux-system.edge (Kustomization flux-system/app@flux-system.edge): changed",
        &format!("=== ConfigMap web-c@flux-system.edge {of_release}: added"),
        &format!("=== ConfigMap web-c {of_release}: removed"),
    ] {
        assert!(report.contains(heading), "{heading}\n{report}");
    }
}

fn each_cluster_gets_its_own_folders() {
    let sandbox = two_clusters();
    write_chart(&sandbox, "chart", "c", "1.0.0");
    sandbox.write("hub/release.yaml", release("web", TO_EDGE));
    sandbox.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", sandbox.var("AGE_A")));
    let outcome = sandbox.sh("unsops flux cluster --helm --encrypt -o out");
    assert!(outcome.succeeded() && outcome.stderr.contains("each subfolder by itself"), "{outcome:?}");
    let expected = "flux-system_app flux-system_app@flux-system.edge flux-system_edge@flux-system.edge \
                    flux-system_flux-system flux-system_hub flux-system_hub@flux-system.edge kustomization.yaml\n";
    assert_eq!(sandbox.sh("LC_ALL=C ls out | xargs").ok(), expected);
    assert!(sandbox.sh("unsops build out/flux-system_hub@flux-system.edge").ok().contains("name: web-c"));
}

fn a_secret_cluster_name_stays_hidden() {
    let root = kustomization("middle", &format!("{DECRYPTION}\n{}", variables_from("Secret", "vars")));
    let sandbox = checkout(&[
        ("cluster/a.yaml", &root),
        ("middle/a.yaml", &kustomization("edge", "kubeConfig: {secretRef: {name: '${EDGE}'}}")),
        ("edge/a.yaml", &config_map("a", "{a: old}")),
    ]);
    sandbox.encrypt("cluster/vars.yaml", secret("vars", "{EDGE: pw-edge}"), VALUES_ONLY);
    sandbox.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", sandbox.var("AGE_A")));
    commit(&sandbox);
    sandbox.write("edge/a.yaml", config_map("a", "{a: new}"));
    for flags in ["", "--redact"] {
        let report = shown(&sandbox, &format!("--flux cluster {flags}"));
        assert!(report.contains("ConfigMap flux-system/a@***") && report.contains("+   a: new"), "{report}");
    }
    assert!(
        !sandbox.sh("unsops flux cluster --encrypt -o out; find out; grep -r '' out").ok().contains("pw-")
    );
    sandbox.write("edge/b.yaml", kustomization("lost", ""));
    sandbox.sh("unsops flux cluster").refused(&["flux-system/lost@***"]);
}
