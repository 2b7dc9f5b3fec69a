//! Bad input: each fault is named with its Kustomization, file, cause and fix.

use super::hierarchy::cluster;
use super::{app, checkout, config_map, kustomization, names, parse, rendered, variables_from};
use crate::support::mock::Mock;

tests! {
    one_cause_gives_one_warning: ["kustomize"],
    the_top_folder_names_the_clusters: ["kustomize"],
    every_failed_kustomization_is_named: ["kustomize", "sops"],
    a_path_must_lead_to_kustomizations: [],
    a_spec_of_the_wrong_shape_is_named: ["kustomize"],
    cycles_are_named: ["kustomize"],
    a_cluster_that_never_settles_is_refused: ["kustomize"],
    remote_bases_can_be_refused: ["kustomize"],
    files_as_people_save_them_give_the_same: ["kustomize", "sops"],
    a_name_cannot_drive_the_terminal: ["kustomize"],
}

fn every_failed_kustomization_is_named() {
    let sandbox = cluster();
    sandbox.sh("rm -r blog").ok();
    sandbox.write("shop/a.yaml", config_map("hosts", "{host: '${DOMAIN-x}'}"));
    let words = [
        "apps/blog.yaml:2: Kustomization flux-system/blog: the path `./blog` is not a folder",
        "shop/a.yaml:5: Kustomization flux-system/shop: ConfigMap/hosts: `${DOMAIN-x}` is not an expression",
        "2 Kustomizations have faults",
    ];
    let said = sandbox.sh("unsops flux cluster").refused(&words);

    let partial = sandbox.sh("unsops flux cluster --keep-going");
    assert_eq!((partial.status, &partial.stderr), (Some(1), &said));
    assert_eq!(names(&parse(&partial.stdout)), ["apps", "settings", "blog", "shop", "settings"]);
    assert_eq!(sandbox.sh("unsops flux cluster --keep-going --list").stdout.matches("failed").count(), 2);

    sandbox.write("settings/broken.yaml", "a: [");
    let needs = "it needs `Secret flux-system/settings` from `flux-system/settings`, which did not render";
    let said = sandbox.sh("unsops flux cluster --name shop").refused(&[
        "flux-system/settings:",
        "broken.yaml",
        needs,
    ]);
    assert!(!said.contains("blog"), "{said}");
}

fn a_path_must_lead_to_kustomizations() {
    let sandbox = checkout(&[("a.yaml", &config_map("a", "{}")), ("kustomization.yaml", "resources: []")]);
    sandbox.write("broken.yaml", "a: [");
    sandbox.sh("unsops flux a.yaml").refused(&["a.yaml", "no Flux Kustomization"]);
    sandbox.sh("unsops flux kustomization.yaml").refused(&["name its folder"]);
    sandbox.sh("unsops flux broken.yaml").refused(&["broken.yaml"]);
    sandbox.sh("unsops flux gone").refused(&["gone"]);
    assert_eq!(sandbox.sh("unsops flux").status, Some(2));
}

fn a_spec_of_the_wrong_shape_is_named() {
    for (spec, word) in [
        ("components: ../part", "components"),
        ("images: {name: a}", "images"),
        ("patches: [a.yaml]", "patches"),
        ("sourceRef: {kind: GitRepository}", "sourceRef"),
        ("postBuild: {substituteFrom: [{kind: Service, name: a}]}", "substituteFrom"),
        ("postBuild: {substitute: [a]}", "substitute"),
        ("patches: [{patch: 'a: ['}]", "patch"),
    ] {
        let sandbox = app(spec, &[("app/a.yaml", &config_map("a", "{}"))]);
        sandbox.sh("unsops flux root.yaml").refused(&["flux-system/app", word]);
    }
}

fn cycles_are_named() {
    let sandbox =
        checkout(&[("a/a.yaml", &config_map("a", "{A: a}")), ("b/b.yaml", &config_map("b", "{B: b}"))]);
    let pair = |first: &str, second: &str| kustomization("a", first) + &kustomization("b", second);
    let cycle = "`flux-system/a` -> `flux-system/b` -> `flux-system/a`";
    sandbox.write("root.yaml", pair(&variables_from("ConfigMap", "b"), &variables_from("ConfigMap", "a")));
    sandbox.sh("unsops flux root.yaml").refused(&["cycle", cycle, "--supply"]);
    assert_eq!(names(&rendered(&sandbox, "root.yaml --supply a/a.yaml")), ["a", "b"]);

    sandbox.write("root.yaml", pair("dependsOn: [{name: b}]", "dependsOn: [{name: a}]"));
    sandbox.sh("unsops flux root.yaml").refused(&["dependsOn", cycle]);

    sandbox.write("root.yaml", kustomization("a", ""));
    sandbox.write("a/child.yaml", kustomization("b", ""));
    sandbox.write("b/parent.yaml", kustomization("a", ""));
    assert_eq!(names(&rendered(&sandbox, "root.yaml")), ["a", "b", "b", "a"]);
}

fn a_cluster_that_never_settles_is_refused() {
    let own = kustomization("flux-system", "path: ./cluster\npostBuild: {substitute: {A: 'a${A}'}}");
    checkout(&[("cluster/sync.yaml", &own)]).sh("unsops flux cluster").refused(&["never settles"]);
}

fn remote_bases_can_be_refused() {
    let server = Mock::start(|_| (200, config_map("remote", "{}")).into());
    let sandbox = app("", &[("app/kustomization.yaml", &format!("resources: [{}/a.yaml]", server.url))]);
    sandbox.sh("unsops flux root.yaml --no-remote-bases").refused(&["flux-system/app", "--no-remote-bases"]);
    assert!(server.requests().is_empty());
    assert_eq!(names(&rendered(&sandbox, "root.yaml")), ["remote"]);
}

fn files_as_people_save_them_give_the_same() {
    let sandbox = cluster();
    sandbox.write("root.yaml", sandbox.read("cluster/apps.yaml") + &sandbox.read("cluster/settings.yaml"));
    sandbox.write("shop/kustomization.yaml", "resources:\n- a.yaml\n");
    sandbox.write(".sourceignore", "ignored.yaml\n");
    sandbox.write("blog/ignored.yaml", "not an object");
    let expected = rendered(&sandbox, "root.yaml");
    for path in ["root.yaml", "apps/shop.yaml", "shop/kustomization.yaml", "shop/a.yaml", ".sourceignore"] {
        sandbox.write(path, format!("\u{feff}{}", sandbox.read(path).replace('\n', "\r\n")));
    }
    assert_eq!(rendered(&sandbox, "root.yaml"), expected);
}

fn a_name_cannot_drive_the_terminal() {
    let sandbox = checkout(&[(
        "root.yaml",
        &kustomization(r#""a\e[2J\n::error::b""#, r#"path: "c\e[2J\n::error::d""#),
    )]);
    let outcome = sandbox.sh("unsops flux root.yaml --list --keep-going");
    for text in [outcome.stdout, outcome.stderr] {
        assert!(text.contains("error::d") && !text.contains('\u{1b}'), "{text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}

fn one_cause_gives_one_warning() {
    let variables = "postBuild: {substitute: {A: a}}";
    let objects: String = (0..12).map(|index| config_map(&format!("c{index}"), "{a: 'x${ZONE}'}")).collect();
    let root =
        kustomization("app", variables) + &kustomization("other", &format!("path: ./app\n{variables}"));
    let sandbox = checkout(&[("root.yaml", &root), ("app/a.yaml", &objects)]);
    let said = sandbox.sh("unsops flux root.yaml").stderr;
    assert_eq!(said.matches("warning").count(), 1);
    assert!(
        said.contains("23 more:\n  |   app/a.yaml:10: Kustomization flux-system/app: ConfigMap/c1\n"),
        "{said}"
    );
}

fn the_top_folder_names_the_clusters() {
    let sandbox = checkout(&[
        ("Taskfile.yaml", "tasks: {}"),
        ("clusters/dev/apps.yaml", &kustomization("apps", "")),
        ("clusters/prod/apps.yaml", &kustomization("apps", "")),
        ("apps/shop/ks.yaml", &kustomization("shop", "")),
    ]);
    let said = sandbox
        .sh("unsops flux .")
        .refused(&["\n  |   clusters/dev\n  |   clusters/prod\n", "unsops flux clusters/dev"]);
    assert!(!said.contains("Taskfile") && !said.contains("shop"), "{said}");
}
