//! What the report does for a reviewer: new warnings and images first, one edit once, and what a removal means.

use super::{changes, commit, shown};
use crate::flux::releases::{release, with_release};
use crate::flux::{checkout, config_map, kustomization};

tests! {
    only_new_warnings_open_the_report: ["kustomize"],
    one_edit_is_shown_once_for_all_paths: ["kustomize"],
    values_of_different_names_are_shown_apart: ["kustomize"],
    images_are_found_in_a_releases_values: ["kustomize"],
    a_removal_says_if_nothing_is_deleted: ["kustomize", "helm"],
    a_folder_of_flux_kustomizations_gets_advice: ["kustomize"],
}

fn pod(name: &str, container: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}, spec: {{containers: [{container}]}}}}\n"
    )
}

fn only_new_warnings_open_the_report() {
    let old = config_map("old", "{a: 'x${OLD}'}");
    let sandbox = checkout(&[
        ("root.yaml", &kustomization("app", "postBuild: {substitute: {A: a}}")),
        ("app/a.yaml", &old),
    ]);
    commit(&sandbox);
    sandbox.write("app/a.yaml", config_map("new", "{a: 'x${NEW}'}") + &old);
    let report = shown(&sandbox, "--flux root.yaml");
    let start = "Warnings that this change brings:\n  warning: app/a.yaml:5: Kustomization flux-system/app: ConfigMap/new: \
                 the variable `NEW` is not set\n";
    assert!(report.starts_with(start) && !report.contains("OLD"), "{report}");
}

fn one_edit_is_shown_once_for_all_paths() {
    let pods = |image: &str| {
        ["a", "b"].map(|name| pod(name, &format!("{{name: {name}, image: '{image}'}}"))).concat()
    };
    let sandbox = checkout(&[
        ("base/kustomization.yaml", "resources: [pods.yaml]"),
        ("base/pods.yaml", &pods("web:1")),
        ("dev/kustomization.yaml", "resources: [../base]"),
        ("prod/kustomization.yaml", "resources: [../base]"),
    ]);
    commit(&sandbox);
    sandbox.write("base/pods.yaml", pods("web:2"));
    let expected = "Images:
  web:1 -> web:2

=== Pod a in dev: changed
=== Pod b in dev: changed
=== Pod a in prod: changed
=== Pod b in prod: changed
@@ spec.containers[0].image @@
  spec:
    containers:
-   - image: web:1
+   - image: web:2

4 changed
";
    assert_eq!(shown(&sandbox, "dev prod"), expected);
    let markdown = shown(&sandbox, "dev prod --format markdown");
    assert!(
        markdown.contains("| `Pod b` | `prod` | changed |") && markdown.contains("- `Pod b in prod`\n"),
        "{markdown}"
    );
    assert_eq!(markdown.matches("image: web:2").count(), 1);
    sandbox.sh("unsops diff dev ..").refused(&["not in the same repository"]);
}

fn values_of_different_names_are_shown_apart() {
    let pods = |value: &str| {
        ["A", "B"].map(|name| pod(name, &format!("{{env: [{{name: {name}, value: {value}}}]}}"))).concat()
    };
    let sandbox = checkout(&[("pods.yaml", &pods("old"))]);
    commit(&sandbox);
    sandbox.write("pods.yaml", pods("new"));
    assert_eq!(shown(&sandbox, "").matches("value: new").count(), 2);
}

fn images_are_found_in_a_releases_values() {
    let values =
        |tag: &str| format!("values: {{image: {{registry: example.com, repository: web, tag: '{tag}'}}}}");
    let sandbox = with_release(&values("1.0"));
    commit(&sandbox);
    sandbox
        .write("app/release.yaml", release("web", &values("1.1")) + &pod("a", "{name: a, image: 'new:1'}"));
    let report = shown(&sandbox, "--flux root.yaml");
    assert!(
        report.starts_with("Images:\n  example.com/web:1.0 -> example.com/web:1.1\n  new:1 (new)\n"),
        "{report}"
    );
}

fn a_removal_says_if_nothing_is_deleted() {
    let sandbox = with_release("");
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}}";
    sandbox.write("app/namespace.yaml", namespace);
    sandbox.write("app/child.yaml", kustomization("child", "deletionPolicy: Orphan"));
    sandbox.write("app/stays.yaml", config_map("stays", "{}"));
    sandbox.write("child/a.yaml", config_map("a", "{}"));
    commit(&sandbox);
    sandbox.sh("rm app/namespace.yaml app/child.yaml app/release.yaml").ok();
    let reasons = || -> Vec<String> {
        let headings =
            changes(&sandbox, "--flux root.yaml --helm").into_iter().filter(|line| line.starts_with("==="));
        headings.map(|heading| heading.split_once(" because ").unwrap_or_default().1.to_owned()).collect()
    };
    let (marked, unpruned) =
        ("of `kustomize.toolkit.fluxcd.io/prune: disabled`", "its Kustomization has `prune: false`");
    assert_eq!(reasons(), ["", marked, "", "", "its Kustomization has `deletionPolicy: Orphan`"]);
    sandbox.write("root.yaml", sandbox.read("root.yaml").replace("prune: true", "prune: false"));
    assert_eq!(reasons(), [unpruned, marked, unpruned, "its HelmRelease stays", "its Kustomization stays"]);

    sandbox.sh("git reset -q --hard; rm app/*").ok();
    sandbox.write(
        "app/all.yaml",
        namespace.replace("Namespace", "Pod").replace("name: a,", "name: a, namespace: b,"),
    );
    sandbox.write("app/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: b}}");
    commit(&sandbox);
    sandbox.sh("rm app/*; touch app/empty").ok();
    let report = shown(&sandbox, "--flux root.yaml");
    assert!(
        report.contains("Pod b/a (Kustomization flux-system/app): removed; it is deleted with"),
        "{report}"
    );
}

fn a_folder_of_flux_kustomizations_gets_advice() {
    let sandbox =
        checkout(&[("cluster/app.yaml", &kustomization("app", "")), ("app/a.yaml", &config_map("a", "{}"))]);
    commit(&sandbox);
    for format in ["text", "markdown", "json"] {
        assert!(shown(&sandbox, &format!("cluster --exit-code --format {format}")).contains("`--flux`"));
    }
    assert_eq!(shown(&sandbox, "app") + &shown(&sandbox, "--flux cluster"), "");
}
