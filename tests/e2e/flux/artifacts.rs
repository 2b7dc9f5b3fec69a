//! Which files a source has: `include`, `sparseCheckout`, ignore files, and what an ArtifactGenerator copies.

use serde_json::json;

use super::releases::{release, values, write_chart};
use super::{DECRYPTION, checkout, config_map, kustomization, names, object, rendered, secret, source};
use crate::diff::{commit, set, shown};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    a_generator_copies_as_source_watcher_does: ["kustomize"],
    a_path_pattern_makes_an_artifact_for_each_folder: ["kustomize"],
    messages_and_diffs_name_the_files_that_were_copied: ["kustomize", "sops"],
    a_chart_can_be_merged_and_extracted: ["kustomize", "helm"],
    an_included_source_is_filtered_by_both_sources: ["kustomize"],
    a_sparse_checkout_leaves_folders_out: ["kustomize"],
    build_and_flux_read_ignore_files_alike: ["kustomize"],
}

fn generator(spec: &str) -> String {
    let sources = "sources: [{alias: repo, kind: GitRepository, name: flux-system}]";
    object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "split", &format!("{sources}\n{spec}"))
}

/// Has the cluster apply `path` of an artifact with these `copies`.
fn copy(sandbox: &Sandbox, copies: &str, path: &str) {
    let user = kustomization(
        "app",
        &format!("path: {path}\nsourceRef: {{kind: ExternalArtifact, name: part}}\n{DECRYPTION}"),
    );
    sandbox.write(
        "cluster/all.yaml",
        generator(&format!("artifacts: [{{name: part, copy: [{copies}]}}]")) + &user,
    );
}

/// A checkout in which each of `files` holds a ConfigMap that is called after it.
fn with_maps(files: &[&str]) -> Sandbox {
    let sandbox = checkout(&[]);
    for file in files {
        sandbox
            .write(file, config_map(&file.trim_end_matches(".yaml").replace('/', "-").to_lowercase(), "{}"));
    }
    sandbox
}

fn a_generator_copies_as_source_watcher_does() {
    let sandbox = with_maps(&["apps/a.yaml", "apps/db/b.yaml", "apps/db/test.yaml", "other/a.yaml"]);
    let all = ["apps-a", "apps-db-b", "apps-db-test"];
    for (copies, path, expected) in [
        ("{from: '@repo/apps/**', to: '@artifact/x/'}", "./x/db", &all[1..]),
        ("{from: '@repo/apps/', to: '@artifact/x'}", "./x/apps", &all),
        ("{from: '@repo/apps/*.yaml', to: '@artifact/x/'}", "./x/apps", &all[..1]),
        ("{from: '@repo/*/**/b.yaml', to: '@artifact/'}", "./apps/db", &all[1..2]),
        ("{from: '@repo/apps/**', to: '@artifact/', exclude: ['test.*']}", "./", &all[..2]),
        ("{from: '@repo/apps', to: '@artifact/', exclude: ['db/**']}", "./", &all[..1]),
        (
            "{from: '@repo/apps/a.yaml', to: '@artifact/z.yaml'}, {from: '@repo/apps/db/b.yaml', to: '@artifact/'}",
            "./",
            &["apps-db-b", "apps-a"],
        ),
        (
            "{from: '@repo/apps/**', to: '@artifact/'}, {from: '@repo/other/**', to: '@artifact/'}",
            "./",
            &["other-a", "apps-db-b", "apps-db-test"],
        ),
    ] {
        copy(&sandbox, copies, path);
        assert_eq!(names(&rendered(&sandbox, "cluster --name app")), expected, "{copies}");
    }
    for (copies, words) in [
        ("{from: '@repo/gone/**', to: '@artifact/'}", "`@repo/gone/**` matches nothing"),
        ("{from: '@other/apps', to: '@artifact/'}", "alias"),
        ("{from: '@repo/apps', to: x}", "`@artifact/`"),
        ("{from: '@repo/apps', to: '@artifact/', strategy: Append}", "strategy"),
        (
            "{from: '@repo/apps/a.yaml', to: '@artifact/apps'}, {from: '@repo/apps', to: '@artifact/'}",
            "both a file and a folder",
        ),
    ] {
        copy(&sandbox, copies, "./");
        sandbox.sh("unsops flux cluster").refused(&["flux-system/app", words]);
    }
    assert!(sandbox.tmp_is_empty());
}

fn a_path_pattern_makes_an_artifact_for_each_folder() {
    let sandbox = with_maps(&["teams/Web/prod/a.yaml", "teams/db/prod/a.yaml", "teams/db/test/a.yaml"]);
    let artifact = "{name: '{team}-prod', copy: [{from: '@repo/teams/{team}/prod/**', to: '@artifact/'}]}";
    sandbox.write(
        "cluster/a.yaml",
        generator(&format!("pathPattern: '@repo/teams/{{team}}/prod'\nartifacts: [{artifact}]")),
    );
    let user = |name: &str| {
        kustomization(name, &format!("path: ./\nsourceRef: {{kind: ExternalArtifact, name: {name}-prod}}"))
    };
    sandbox.write("cluster/b.yaml", user("web") + &user("db"));
    assert_eq!(names(&rendered(&sandbox, "cluster"))[3..], ["teams-web-prod-a", "teams-db-prod-a"]);
    sandbox.write("cluster/c.yaml", user("gone"));
    sandbox.sh("unsops flux cluster").refused(&["`ExternalArtifact flux-system/gone-prod`"]);
}

fn messages_and_diffs_name_the_files_that_were_copied() {
    let sandbox = checkout(&[("apps/prod/kustomization.yaml", "resources: [../base/db.yaml]")]);
    sandbox.encrypt("shared/db.yaml", secret("db", "{a: pw-old}"), VALUES_ONLY);
    copy(
        &sandbox,
        "{from: '@repo/apps/**', to: '@artifact/'}, {from: '@repo/shared/**', to: '@artifact/base/'}",
        "./prod",
    );
    commit(&sandbox);
    assert_eq!(shown(&sandbox, "--flux cluster"), "");
    set(&sandbox, "shared/db.yaml", "stringData.a", "pw-new");
    for flags in ["", "--redact"] {
        assert!(
            shown(&sandbox, &format!("--flux cluster {flags}")).contains("a: <secret changed>"),
            "{flags}"
        );
    }
    sandbox.write("shared/db.yaml", sandbox.read("shared/db.yaml") + "type: Opaque\n");
    sandbox.sh("unsops flux cluster").refused(&["error: shared/db.yaml", "MAC"]);
    sandbox.write("apps/prod/kustomization.yaml", "resources: [../gone.yaml]");
    sandbox.sh("unsops flux cluster").refused(&["@artifact/gone.yaml"]);
}

fn a_chart_can_be_merged_and_extracted() {
    let sandbox = checkout(&[("prod.yaml", "map: {b: prod}\n---\nlist: [2]\n")]);
    write_chart(&sandbox, "../c", "c", "1.0.0");
    sandbox.write("../c/values.yaml", "{map: {a: default, b: default}, list: [1]}");
    sandbox.sh("helm package ../c -d packed").ok();
    let copies = "{from: '@repo/**/*.tgz', to: '@artifact/', strategy: Extract}, \
                  {from: '@repo/prod.yaml', to: '@artifact/c/values.yaml', strategy: Merge}";
    let release = release("web", "chartRef: {kind: ExternalArtifact, name: part}");
    sandbox.write(
        "cluster/all.yaml",
        generator(&format!("artifacts: [{{name: part, copy: [{copies}]}}]")) + &release,
    );
    let expected = json!({"map": {"a": "default", "b": "prod"}, "list": [2]});
    assert_eq!(values(&rendered(&sandbox, "cluster --helm"), "web-c"), expected);

    commit(&sandbox);
    assert_eq!(shown(&sandbox, "--flux cluster --helm"), "");
    sandbox.write("prod.yaml", "map: {b: edited}");
    assert!(shown(&sandbox, "--flux cluster --helm").contains("edited"));
}

fn an_included_source_is_filtered_by_both_sources() {
    let sandbox = with_maps(&["app/own.yaml"]);
    for name in ["a", "theirs", "ours"] {
        sandbox.write(format!("../shared/base/{name}.yaml"), config_map(name, "{}"));
    }
    sandbox.write("../shared/.sourceignore", "theirs.yaml");
    sandbox.write(".sourceignore", "/app/more/ours.yaml");
    let with_include = |entry: &str| {
        let root = source(
            "GitRepository",
            "flux-system",
            &format!("url: https://git.example/a\ninclude: [{entry}]"),
        );
        let shared = source("GitRepository", "shared", "url: https://git.example/shared");
        sandbox.write("cluster/all.yaml", root + &shared + &kustomization("app", ""));
    };
    with_include("{repository: {name: shared}, fromPath: base, toPath: app/more}");
    assert_eq!(
        names(&rendered(&sandbox, "cluster --name app --source flux-system/shared=../shared")),
        ["a", "app-own"]
    );
    sandbox.sh("unsops flux cluster").refused(&["`GitRepository flux-system/shared`", "cannot be fetched"]);
    with_include("{repository: {name: shared}, fromPath: gone}");
    sandbox.sh("unsops flux cluster --source flux-system/shared=../shared").refused(&["`gone`", "fromPath"]);
    with_include("{repository: {name: flux-system}}");
    sandbox.sh("unsops flux cluster").refused(&["includes itself"]);
}

fn a_sparse_checkout_leaves_folders_out() {
    let sandbox = with_maps(&["apps/web/a.yaml", "apps/db/a.yaml"]);
    let with_folders = |folders: &str| {
        let root = source(
            "GitRepository",
            "flux-system",
            &format!("url: https://git.example/a\nsparseCheckout: [cluster, {folders}]"),
        );
        sandbox.write("cluster/all.yaml", root + &kustomization("apps", ""));
    };
    with_folders("./apps/web/");
    assert_eq!(names(&rendered(&sandbox, "cluster --name apps")), ["apps-web-a"]);
    sandbox.write("apps/web/kustomization.yaml", "resources: [../db/a.yaml]");
    sandbox.sh("unsops flux cluster").refused(&["apps/db/a.yaml", "sparseCheckout"]);
    with_folders("gone");
    sandbox.sh("unsops flux cluster").refused(&["`gone`", "sparseCheckout"]);
}

fn build_and_flux_read_ignore_files_alike() {
    let sandbox = with_maps(&["app/a.yaml", "app/sub/b.yaml", "app/sub/c.yaml", "app/other/d.yaml"]);
    sandbox.write(".sourceignore", "sub/\n!app/sub/b.yaml\n");
    sandbox.write("app/other/.sourceignore", "*.yaml");
    let built = |folder: &str| super::parse(&sandbox.sh(&format!("unsops build {folder}")).ok());
    assert_eq!(names(&rendered(&sandbox, "app")), ["app-a", "app-sub-b"]);
    assert_eq!(names(&built("app")), ["app-a", "app-sub-b"]);
    assert_eq!(names(&built("app/sub")), ["app-sub-b", "app-sub-c"]);
}
