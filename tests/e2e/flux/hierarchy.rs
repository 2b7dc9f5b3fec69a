//! Kustomizations that apply others, their sources, and the flags that choose among them.

use super::judge::agreed;
use super::{
    DECRYPTION, checkout, config_map, find, kustomization, names, parse, rendered, rendered_with_warning,
    secret, source, variables_from,
};
use crate::support::{LINUX, Sandbox, VALUES_ONLY};

tests! {
    a_child_is_what_its_parent_made_of_it: ["flux", "kustomize", "sops"],
    a_moved_child_looks_for_its_source_and_variables_there: ["flux", "kustomize"],
    a_variable_that_became_a_number_is_rejected: ["flux", "kustomize"],
    a_root_that_contains_itself_is_built_until_it_is_stable: ["flux", "kustomize"],
    a_root_stays_on_the_folder_that_was_named: ["kustomize"],
    a_root_that_is_in_no_file_may_have_any_kind_of_source: ["kustomize"],
    an_optional_object_is_waited_for: ["flux", "kustomize"],
    another_source_is_a_gap_or_is_mapped: ["kustomize"],
    a_name_renders_only_what_it_needs: ["kustomize", "sops"],
    the_list_draws_the_tree: ["kustomize", "sops"],
    only_a_terminal_gets_a_progress_bar: ["kustomize", "sops", "script", LINUX],
}

/// `cluster` applies `apps` and `settings`. `apps` gives its children, `shop` and `blog`, the variables of `settings`.
pub fn cluster() -> Sandbox {
    let patch = format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: any}}, spec: {{{}}}}}",
        variables_from("Secret", "settings")
    );
    let apps = format!(
        "postBuild: {{substitute: {{STAGE: prod}}}}\npatches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]"
    );
    let sandbox = checkout(&[
        ("cluster/apps.yaml", &kustomization("apps", &apps)),
        ("cluster/settings.yaml", &kustomization("settings", DECRYPTION)),
        ("apps/blog.yaml", &kustomization("blog", "suspend: true")),
        ("apps/shop.yaml", &kustomization("shop", "targetNamespace: shop-${STAGE}")),
        ("blog/a.yaml", &config_map("posts", "{stage: '${STAGE:=unset}'}")),
        ("shop/a.yaml", &config_map("hosts", "{host: 'shop.${DOMAIN}'}")),
    ]);
    sandbox.encrypt("settings/a.yaml", secret("settings", "{DOMAIN: pw-domain}"), VALUES_ONLY);
    sandbox
}

/// Why the CLI fails when it follows the children of `name` itself.
fn recursive_flux_error(sandbox: &Sandbox, name: &str) -> String {
    let outcome = sandbox.sh(&format!(
        "flux build kustomization {name} --path {name} --kustomization-file root.yaml --dry-run --recursive \
         --local-sources GitRepository/flux-system/flux-system=."
    ));
    assert!(!outcome.succeeded());
    outcome.stderr
}

fn a_child_is_what_its_parent_made_of_it() {
    let sandbox = cluster();
    let objects = agreed(&sandbox, "cluster");
    assert_eq!(names(&objects), ["apps", "settings", "blog", "shop", "posts", "hosts", "settings"]);
    assert_eq!(find(&objects, "hosts")["metadata"]["namespace"], "shop-prod");
    assert_eq!(find(&objects, "hosts")["data"]["host"], "shop.pw-domain");
    assert_eq!(find(&objects, "posts")["data"]["stage"], "unset");
    assert_eq!(parse(&sandbox.sh("cd shop; unsops flux ../cluster/").ok()), objects);
}

fn a_moved_child_looks_for_its_source_and_variables_there() {
    let sandbox = checkout(&[
        ("root.yaml", &kustomization("team", "targetNamespace: team")),
        ("team/app.yaml", &kustomization("app", &variables_from("ConfigMap", "settings"))),
        ("team/settings.yaml", &config_map("settings", "{A: moved}")),
        ("app/a.yaml", &config_map("a", "{a: '${A}'}")),
    ]);
    assert!(recursive_flux_error(&sandbox, "team").contains("GitRepository/team/flux-system"));
    sandbox.sh("unsops flux root.yaml").refused(&[
        "Kustomization team/app",
        "GitRepository team/flux-system",
        "--source",
    ]);
    assert_eq!(find(&rendered(&sandbox, "root.yaml --source team/flux-system=."), "a")["data"]["a"], "moved");
}

fn a_variable_that_became_a_number_is_rejected() {
    let sandbox = checkout(&[
        ("root.yaml", &kustomization("apps", "postBuild: {substitute: {PORT: '80'}}")),
        ("apps/app.yaml", &kustomization("app", "postBuild: {substitute: {OWN_PORT: '${PORT}'}}")),
        ("app/a.yaml", &config_map("a", "{}")),
    ]);
    assert!(recursive_flux_error(&sandbox, "apps").contains("to string"));
    sandbox.sh("unsops flux root.yaml").refused(&[
        "flux-system/app:",
        "apps/app.yaml",
        "`OWN_PORT`",
        "quotes",
    ]);
}

fn a_root_that_contains_itself_is_built_until_it_is_stable() {
    let own = format!(
        "path: ./cluster\nimages: [{{name: a, newTag: 'v${{TAG}}'}}]\n{}",
        variables_from("ConfigMap", "settings")
    );
    let sandbox = checkout(&[
        ("cluster/flux-system/sync.yaml", &kustomization("flux-system", &own)),
        ("cluster/settings.yaml", &config_map("settings", "{TAG: '2'}")),
        (
            "cluster/web.yaml",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{image: a}]}",
        ),
    ]);
    assert_eq!(find(&agreed(&sandbox, "cluster"), "web")["spec"]["containers"][0]["image"], "a:v2");
}

fn a_root_stays_on_the_folder_that_was_named() {
    let sandbox = checkout(&[
        (
            "staging/sync.yaml",
            &kustomization("flux-system", "path: ./prod\nnameSuffix: ''\ncommonMetadata: {labels: {a: b}}"),
        ),
        ("staging/a.yaml", &config_map("staging", "{}")),
        ("prod/a.yaml", &config_map("prod", "{}")),
    ]);
    let objects = rendered(&sandbox, "staging");
    assert_eq!(names(&objects), ["staging", "flux-system"]);
    assert_eq!(objects[0]["metadata"]["labels"]["a"], "b");
}

fn a_root_that_is_in_no_file_may_have_any_kind_of_source() {
    let child = kustomization("app", "sourceRef: {kind: OCIRepository, name: flux-system}");
    let sandbox = checkout(&[("cluster/app.yaml", &child), ("app/a.yaml", &config_map("a", "{}"))]);
    assert_eq!(names(&rendered(&sandbox, "cluster")), ["app", "a"]);
}

fn an_optional_object_is_waited_for() {
    let optional = |name| variables_from("ConfigMap", &format!("{name}, optional: true"));
    let sandbox = checkout(&[
        (
            "root.yaml",
            &(kustomization("app", &optional("late")) + &kustomization("outer", &optional("absent"))),
        ),
        ("outer/inner.yaml", &kustomization("inner", "")),
        ("inner/a.yaml", &config_map("late", "{A: late}")),
        ("app/a.yaml", &config_map("a", "{a: '${A:=default}'}")),
    ]);
    assert_eq!(find(&agreed(&sandbox, "root.yaml"), "a")["data"]["a"], "late");
    assert_eq!(rendered(&sandbox, "root.yaml --name app")[0]["data"]["a"], "late");

    sandbox.write("inner/a.yaml", "a: [");
    sandbox.sh("unsops flux root.yaml --name app").refused(&["flux-system/inner", "inner/a.yaml"]);
}

fn another_source_is_a_gap_or_is_mapped() {
    let sandbox = checkout(&[("same/a.yaml", &config_map("own", "{}"))]);
    sandbox.write("../other/other/a.yaml", config_map("theirs", "{}"));
    for (kind, name, url) in [
        ("GitRepository", "flux-system", "ssh://git@git.example/org/fleet.git"),
        ("GitRepository", "same", "https://git.example/org/fleet"),
        ("GitRepository", "other", "https://git.example/org/other"),
        ("OCIRepository", "image", "oci://registry.example/org/fleet"),
    ] {
        let path = if name == "flux-system" { "path: ./cluster\n" } else { "" };
        let user = kustomization(name, &format!("{path}sourceRef: {{kind: {kind}, name: {name}}}"));
        sandbox.write(format!("cluster/{name}.yaml"), source(kind, name, &format!("url: {url}")) + &user);
    }
    sandbox
        .sh("unsops flux cluster")
        .refused(&["OCIRepository flux-system/image", "GitRepository flux-system/other"]);
    let partial = sandbox.sh("unsops flux cluster --keep-going");
    assert_eq!((partial.status, &names(&parse(&partial.stdout))[8..]), (Some(1), &["own"][..]));

    let arguments = "cluster --source flux-system/other=../other --skip image";
    let mapped = rendered_with_warning(&sandbox, arguments, &["Kustomization flux-system/image"]);
    assert_eq!(names(&mapped)[8..], ["theirs", "own"]);
    sandbox.sh("unsops flux cluster --name other").refused(&["GitRepository flux-system/other", "--source"]);
    sandbox.sh("unsops flux cluster --source flux-system/other=gone").refused(&["gone", "not a folder"]);
    assert_eq!(sandbox.sh("unsops flux cluster --source other").status, Some(2));
}

fn a_name_renders_only_what_it_needs() {
    let sandbox = cluster();
    let all = rendered(&sandbox, "cluster");
    assert_eq!(
        rendered(&sandbox, "cluster --name flux-system/settings --name blog"),
        [&all[4], &all[6]].map(Clone::clone)
    );

    let real = crate::support::find_tool("kustomize").unwrap();
    sandbox.program(
        "kustomize",
        &format!("[[ $2 = */probe ]] || echo \"$1\" >> $HOME/runs; exec {} \"$@\"", real.display()),
    );
    sandbox.encrypt("blog/theirs.yaml", secret("theirs", "{a: pw-a}"), "--age $AGE_STRANGER");
    assert_eq!(rendered(&sandbox, "cluster --name shop"), [all[5].clone()]);
    assert_eq!(sandbox.read("../home/runs").matches("build").count(), 4);
    sandbox.sh("unsops flux cluster --name other/shop").refused(&["`other/shop`", "--list"]);
}

fn the_list_draws_the_tree() {
    let tree = "\
flux-system/flux-system   ./cluster   2 objects
├── flux-system/apps      ./apps      2 objects
│   ├── flux-system/blog  ./blog      1 object, suspended
│   └── flux-system/shop  ./shop      1 object
└── flux-system/settings  ./settings  1 object
";
    assert_eq!(cluster().sh("unsops flux --list cluster").ok(), tree);
}

fn only_a_terminal_gets_a_progress_bar() {
    let sandbox = cluster();
    let real = crate::support::find_tool("kustomize").unwrap();
    sandbox.program("kustomize", &format!("sleep 0.5; exec {} \"$@\"", real.display()));
    let shown = sandbox.sh("TERM=xterm script -qec 'unsops flux cluster > /dev/null' /dev/null").ok();
    assert!(shown.contains("rendering") && shown.contains("of 5"), "{shown}");
    assert_eq!(rendered(&sandbox, "cluster").len(), 7);
}
