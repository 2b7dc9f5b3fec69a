//! Which Applications `unsops argocd` finds, and how their objects are applied.

use super::folders::config_map;
use super::judge::ECHO;
use super::{HOME, URL, application, definition, documents, rendered, repository};
use crate::support::{PLUGIN_CONFIG, VALUES_ONLY, secret};

tests! {
    applications_in_rendered_output_are_followed: ["git", "helm", "kustomize"],
    a_cycle_is_named_and_rendered_once: ["git"],
    a_folder_gives_the_roots_in_its_files_and_kustomizations: ["git", "kustomize"],
    stdin_may_hold_a_bare_list: ["git"],
    each_destination_has_its_own_names: ["git"],
    the_controller_sets_and_clears_namespaces: ["git"],
    argocd_cm_counts_wherever_the_repository_has_it: ["git"],
    clusters_come_from_encrypted_secrets_that_an_application_applies: ["git", "sops"],
    configs_addresses_and_the_plugin_decrypt: ["git", "sops", "kustomize", "helm"],
    other_revisions_and_repositories_are_fetched_or_named: ["git"],
}

const CHART: &str = "apiVersion: v2\nname: c\nversion: 1.0.0\n";

fn set(name: &str, generators: &str, spec: &str) -> String {
    let template = format!(
        "{{metadata: {{name: '{name}-{{{{name}}}}'}}, spec: {{project: default, source: {{repoURL: '{URL}', path: leaf}}, {spec}}}}}"
    );
    definition("ApplicationSet", name, &format!("generators: [{generators}], template: {template}"))
}

fn applications_in_rendered_output_are_followed() {
    let sandbox = repository(&[
        ("root.yaml", &application("root", "path: chart")),
        ("chart/Chart.yaml", CHART),
        ("chart/templates/child.yaml", &application("child", "path: sets")),
        ("sets/kustomization.yaml", "resources: [set.yaml]"),
        (
            "sets/set.yaml",
            &set(
                "team",
                "{list: {elements: [{name: a}, {name: b}]}}",
                &format!("destination: {{{HOME}, namespace: '{{{{name}}}}'}}"),
            ),
        ),
        ("leaf/map.yaml", &config_map("map")),
    ]);
    assert_eq!(rendered(&sandbox, "root.yaml"), ["argocd/child", "argocd/team", "a/map", "b/map"]);
    assert_eq!(rendered(&sandbox, "root.yaml --name team-b"), ["b/map"]);
    let tree = "\
argocd/root                chart             1 object
└── argocd/child           sets              1 object
    └── argocd/team        (ApplicationSet)
        ├── argocd/team-a  leaf              1 object
        └── argocd/team-b  leaf              1 object
";
    assert_eq!(sandbox.sh("unsops argocd root.yaml --list").ok(), tree);
    // The set is among the roots too, and ends up below the Application that applies it.
    assert_eq!(sandbox.sh("unsops argocd . --list").ok(), tree);
    sandbox.sh("unsops argocd root.yaml --name team").refused(&["`--name` asks for `team`"]);
}

fn a_cycle_is_named_and_rendered_once() {
    let sandbox =
        repository(&[("a/b.yaml", &application("b", "path: b")), ("b/a.yaml", &application("a", "path: a"))]);
    for path in ["b/a.yaml", "."] {
        let outcome = sandbox.sh(&format!("unsops argocd {path}"));
        assert!(
            outcome.stderr.contains("cycle") && outcome.stderr.contains("`argocd/a` -> `argocd/b`"),
            "{outcome:?}"
        );
        assert_eq!(documents(&outcome.ok()).len(), 2);
    }
    // The cluster ends up with the spec that the root gives itself.
    sandbox.write("boot.yaml", application("self", "path: self"));
    sandbox.write("self/self.yaml", application("self", "path: self, directory: {recurse: true}"));
    sandbox.write("self/below/map.yaml", config_map("below"));
    assert_eq!(rendered(&sandbox, "boot.yaml"), ["shop/below", "argocd/self"]);
}

fn a_folder_gives_the_roots_in_its_files_and_kustomizations() {
    let leaf = |name: &str| {
        application(name, "path: leaf").replace("namespace: shop", &format!("namespace: {name}"))
    };
    let sandbox = repository(&[
        ("leaf/map.yaml", &config_map("map")),
        ("apps/a.yaml", &format!("\u{feff}{}", leaf("a").replace('\n', "\r\n"))),
        ("apps/beside/app.yml", &leaf("beside")),
        ("apps/beside/kustomization.yaml", "namespace: unused"),
        ("apps/built/kustomization.yaml", "resources: [app.yaml]\nnamePrefix: built-"),
        ("apps/built/app.yaml", &leaf("built")),
        ("apps/built/unlisted.yaml", &leaf("unlisted")),
        ("apps/copy.yaml", &leaf("a")),
        ("apps/chart/Chart.yaml", CHART),
        ("apps/chart/templates/app.yaml", &leaf("'{{ .Values.name }}'")),
        ("apps/.old/app.yaml", &leaf("hidden")),
        ("apps/ignored.yaml", &leaf("ignored")),
        ("apps/notes.yaml", "{{ not YAML"),
        (".gitignore", "ignored.yaml"),
    ]);
    assert_eq!(rendered(&sandbox, "apps"), ["a/map", "beside/map", "built/map"]);
    assert!(sandbox.sh("cd apps; unsops argocd built").ok().contains("built-built:/ConfigMap:built/map"));
    sandbox.sh("unsops argocd apps/chart").refused(&["holds no Application", "this is a chart"]);
}

fn stdin_may_hold_a_bare_list() {
    let list =
        serde_yaml::to_string(&documents(&(application("a", "path: a") + &application("b", "path: b"))))
            .unwrap();
    let sandbox =
        repository(&[("list", &list), ("a/map.yaml", &config_map("a")), ("b/map.yaml", &config_map("b"))]);
    assert_eq!(rendered(&sandbox, "- < list"), ["shop/a", "shop/b"]);
    sandbox.sh("echo | unsops argocd -").refused(&["stdin: this holds no Application"]);
}

fn each_destination_has_its_own_names() {
    let to = |cluster: &str| application(cluster, "path: hub").replace(HOME, &format!("name: {cluster}"));
    let sandbox = repository(&[
        ("root.yaml", &(to("east") + &to("west"))),
        ("hub/app.yaml", &application("web", "path: leaf")),
        ("leaf/map.yaml", &config_map("map")),
    ]);
    let tree = sandbox.sh("unsops argocd root.yaml --list").ok();
    assert!(
        ["to @east", "argocd/web@east", "argocd/web@west"].iter().all(|part| tree.contains(part)),
        "{tree}"
    );
    assert_eq!(rendered(&sandbox, "root.yaml --name web@west"), ["shop/map"]);
}

fn the_controller_sets_and_clears_namespaces() {
    let object = |kind: &str, metadata: &str| {
        format!("---\napiVersion: example.com/v1\nkind: {kind}\nmetadata: {{{metadata}}}\n")
    };
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: wides.example.com}\n\
               spec: {group: example.com, scope: Cluster, names: {kind: Wide}}";
    let objects = [
        object("Wide", "name: wide, namespace: x"),
        object("Unknown", "name: twice"),
        object("Unknown", "name: twice, namespace: shop, labels: {last: 'yes'}"),
    ];
    let sandbox = repository(&[
        ("root.yaml", &(application("objects", "path: objects") + &application("crds", "path: crds"))),
        ("objects/all.yaml", &objects.concat()),
        ("crds/crd.yaml", crd),
    ]);
    assert_eq!(rendered(&sandbox, "root.yaml --name objects"), ["/wide", "shop/twice"]);
    let outcome = sandbox.sh("unsops argocd root.yaml");
    assert!(
        outcome.stderr.contains("warning: objects/all.yaml") && outcome.stdout.contains("last:"),
        "{outcome:?}"
    );
}

fn argocd_cm_counts_wherever_the_repository_has_it() {
    let settings = |method: &str| {
        config_map("argocd-cm")
            + &format!("  namespace: argocd\ndata: {{application.resourceTrackingMethod: {method}}}\n")
    };
    let sandbox = repository(&[
        ("root.yaml", &application("web", "path: leaf")),
        ("leaf/map.yaml", &config_map("map")),
        ("install/settings.yaml", &settings("label")),
    ]);
    let tracking = |arguments: &str| {
        let output = sandbox.sh(&format!("unsops argocd root.yaml --name web {arguments}")).ok();
        [output.contains("tracking-id: web:"), output.contains("app.kubernetes.io/instance: web")]
    };
    assert_eq!(tracking(""), [false, true]);
    sandbox.write("other/settings.yaml", settings("annotation+label"));
    sandbox
        .sh("unsops argocd root.yaml")
        .refused(&["differs from the one in install/settings.yaml", "--supply"]);
    assert_eq!(tracking("--supply install/settings.yaml"), [false, true]);
    sandbox.write("root.yaml", application("web", "path: leaf") + &application("argocd", "path: other"));
    assert_eq!(tracking(""), [true, true]);
}

fn clusters_come_from_encrypted_secrets_that_an_application_applies() {
    let generator = "{clusters: {selector: {matchLabels: {env: prod}}}}";
    let sandbox = repository(&[
        ("set.yaml", &set("web", generator, "destination: {server: '{{server}}', namespace: shop}")),
        ("leaf/map.yaml", &config_map("map")),
    ]);
    sandbox.sh("unsops argocd set.yaml").refused(&[
        "ApplicationSet argocd/web",
        "no Secret in git declares a cluster",
        "--supply",
    ]);
    let cluster = "apiVersion: v1\nkind: Secret\nmetadata: {name: c, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, env: prod}}\n\
                   stringData: {name: east, server: 'https://east.example.test', config: pw-config}";
    sandbox.write("../cluster.yaml", cluster);
    assert!(
        sandbox
            .sh("unsops argocd set.yaml --list --redact --supply ../cluster.yaml")
            .ok()
            .contains("argocd/web-east")
    );
    sandbox.encrypt("clusters/east.yaml", cluster, VALUES_ONLY);
    sandbox.write("set.yaml", sandbox.read("set.yaml") + &application("clusters", "path: clusters"));
    let tree = sandbox.sh("unsops argocd set.yaml --list").ok();
    assert!(tree.contains("argocd/web-east") && tree.contains("to @east"), "{tree}");
}

fn configs_addresses_and_the_plugin_decrypt() {
    let files = "[secrets://a.yaml, 'secrets+age-import:///keys/key.txt?b.yaml', 'secrets://?missing.yaml']";
    let root = [
        application("ksops", "path: ksops"),
        application("config", "path: config"),
        application("plugin", "path: plain, plugin: {name: unsops}"),
        application("helm", &format!("path: chart, helm: {{valueFiles: {files}}}")),
    ];
    let sandbox = repository(&[
        ("root.yaml", &root.concat()),
        ("ksops/kustomization.yaml", "generators: [generator.yaml]"),
        (
            "ksops/generator.yaml",
            "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: g}\nfiles: [db.yaml]",
        ),
        ("config/kustomization.yaml", "generators: [config.yaml]"),
        ("config/config.yaml", &format!("{PLUGIN_CONFIG}resources: [db.yaml]")),
        ("chart/Chart.yaml", CHART),
        ("chart/templates/echo.yaml", ECHO),
    ]);
    for folder in ["ksops", "config", "plain"] {
        sandbox.encrypt(&format!("{folder}/db.yaml"), secret(folder), VALUES_ONLY);
    }
    for (path, content) in [("a", "a: pw-a"), ("b", "b: pw-b"), ("values", "own: pw-own")] {
        sandbox.encrypt(&format!("chart/{path}.yaml"), content, "");
    }
    let output = sandbox.sh("unsops argocd root.yaml").ok();
    assert!(
        ["ksops", "config", "plain", "a", "b", "own"]
            .iter()
            .all(|name| output.contains(&format!("pw-{name}"))),
        "{output}"
    );
    let redacted = sandbox.sh("unset SOPS_AGE_KEY_FILE; unsops argocd root.yaml --redact").ok();
    assert!(redacted.matches("unsops/redacted").count() == 4 && !redacted.contains("pw-"), "{redacted}");
    assert!(sandbox.tmp_is_empty());
}

fn other_revisions_and_repositories_are_fetched_or_named() {
    let mut sandbox = repository(&[
        ("leaf/map.yaml", &config_map("old")),
        ("../other/leaf/map.yaml", &config_map("other")),
    ]);
    sandbox.sh("git add -A; git commit -qm old; git tag v1.0.0; cd ../other; git init -q; git add -A; git commit -qm other").ok();
    sandbox.write("leaf/map.yaml", config_map("new"));
    let (other, absent) = ("https://git.example.test/other.git", "https://127.0.0.1:1/absent.git");
    let rewrite = format!("[url \"{}\"]\ninsteadOf = {other}\n", sandbox.outside("other").display());
    sandbox.write("../gitconfig", rewrite);
    sandbox.set("GIT_CONFIG_GLOBAL", sandbox.outside("gitconfig").display().to_string());
    let root = [
        application("main", "path: leaf, targetRevision: main"),
        application("tag", "path: leaf, targetRevision: '1.*'"),
        application("other", "path: leaf").replace(URL, other),
        application("absent", "path: leaf").replace(URL, absent),
    ];
    sandbox.write("root.yaml", root.concat());
    sandbox.sh("unsops argocd root.yaml").refused(&[
        "root.yaml:",
        "Application argocd/absent",
        "is not at hand",
        "--source URL=DIR",
    ]);
    assert_eq!(rendered(&sandbox, "root.yaml --skip absent"), ["shop/new", "shop/old", "shop/other"]);
    assert_eq!(
        rendered(&sandbox, "root.yaml --name absent --source https://127.0.0.1:1/absent=../other"),
        ["shop/other"]
    );
    sandbox.sh("unsops argocd root.yaml --name other --no-remote-bases").refused(&["--no-remote-bases"]);
    let outcome = sandbox.sh("unsops argocd root.yaml --keep-going");
    assert_eq!((outcome.status, documents(&outcome.stdout).len()), (Some(1), 3));
}
