//! What Flux makes of one Kustomization's folder and spec, before and after kustomize.

use serde_json::json;

use super::judge::{Judge, agreed, both_refuse};
use super::{app, config_map, find, kustomization, names, rendered, rendered_with_warning, secret, source};

tests! {
    a_bare_folder_is_walked_depth_first_by_name: ["flux", "kustomize"],
    a_bare_folder_must_hold_only_objects: ["flux", "kustomize"],
    an_empty_folder_gives_components_a_placeholder_namespace: ["flux", "kustomize"],
    the_top_file_is_read_leniently: ["flux", "kustomize"],
    a_file_without_resources_gains_origin_annotations: ["flux", "kustomize"],
    the_spec_replaces_namespace_prefix_and_suffix: ["flux", "kustomize"],
    patches_and_components_follow_those_of_the_file: ["flux", "kustomize"],
    a_component_must_be_a_relative_folder: ["flux", "kustomize"],
    an_image_replaces_the_entry_of_its_name: ["flux", "kustomize"],
    files_come_from_anywhere_in_the_source_and_keep_their_order: ["flux", "kustomize"],
    no_function_or_chart_is_run: ["flux", "kustomize"],
    lists_are_flattened_and_kustomizations_dropped: ["flux", "kustomize"],
    common_metadata_comes_last: ["flux", "kustomize"],
    the_source_has_no_links_and_no_outside: ["flux", "kustomize"],
    the_source_has_no_ignored_files: ["flux", "kustomize"],
    string_data_keeps_its_types: ["flux", "kustomize"],
}

const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";
const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: a, image: a:1}, {name: b, image: b:1}]
";

fn empty(name: &str) -> String {
    config_map(name, "{}")
}

/// The lines of a patch that appends `word` to the list `order` of every Thing.
fn appending(word: &str) -> String {
    format!("patches:\n- target: {{kind: Thing}}\n  patch: '- {{op: add, path: /order/-, value: {word}}}'\n")
}

fn a_bare_folder_is_walked_depth_first_by_name() {
    let sandbox =
        app("", &[("app/empty.yaml", ""), ("app/own/kustomization.yml", "resources: [listed.yaml]")]);
    for (path, name) in [
        ("b.yaml", "b"),
        ("Z.yml", "z"),
        (".hidden/h.yaml", "h"),
        ("a/deep/d.yaml", "d"),
        ("a.yaml", "a"),
        ("own/listed.yaml", "listed"),
        ("own/unlisted.yaml", "unlisted"),
        ("j.json", "json"),
        ("u.YAML", "upper"),
    ] {
        sandbox.write(format!("app/{path}"), empty(name));
    }
    assert_eq!(names(&agreed(&sandbox, "root.yaml")), ["h", "z", "d", "a", "b", "listed"]);
}

fn a_bare_folder_must_hold_only_objects() {
    both_refuse(
        &app("", &[("app/values.yaml", "replicas: 1\n")]),
        &["flux-system/app", "app/values.yaml:1", ".sourceignore"],
    );
    let component = format!("{COMPONENT}namePrefix: a");
    both_refuse(&app("", &[("app/part/kustomization.yaml", &component)]), &["flux-system/app", "Component"]);
}

fn an_empty_folder_gives_components_a_placeholder_namespace() {
    let component = format!("{COMPONENT}resources: [a.yaml]");
    let files =
        [("app/README.md", ""), ("part/kustomization.yaml", &component), ("part/a.yaml", &empty("a"))];
    assert!(agreed(&app("", &files), "root.yaml").is_empty());
    for (spec, namespace) in [("", "_placeholder"), ("targetNamespace: shop", "shop")] {
        let objects = agreed(&app(&format!("components: [../part]\n{spec}"), &files), "root.yaml");
        assert_eq!(objects[0]["metadata"]["namespace"], namespace);
    }
}

fn the_top_file_is_read_leniently() {
    let top = "resources: [a.yaml]\nunknown: 1\nimages: [{name: a, newTag: 2, unknown: 1}]\nnameSuffix: 7";
    let objects = agreed(&app("", &[("app/Kustomization", top), ("app/a.yaml", DEPLOYMENT)]), "root.yaml");
    assert_eq!(find(&objects, "web7")["spec"]["template"]["spec"]["containers"][0]["image"], "a:2");
    assert!(agreed(&app("", &[("app/kustomization.yaml", "")]), "root.yaml").is_empty());
}

fn a_file_without_resources_gains_origin_annotations() {
    let base = [("base/kustomization.yaml", "resources: [a.yaml]"), ("base/a.yaml", &empty("a"))];
    let sandbox = app("", &base);
    for top in ["configMapGenerator: [{name: a, literals: [a=b]}]", "bases: [../base]"] {
        sandbox.write("app/kustomization.yaml", top);
        let objects = agreed(&sandbox, "root.yaml");
        assert!(objects[0]["metadata"]["annotations"]["config.kubernetes.io/origin"].is_string());
    }
}

fn the_spec_replaces_namespace_prefix_and_suffix() {
    let objects = "apiVersion: v1\nkind: Namespace\nmetadata: {name: old}\n---\n\
                   apiVersion: cert-manager.io/v1\nkind: ClusterIssuer\nmetadata: {name: issuer}\n";
    let top = "resources: [all.yaml]\nnamespace: file\nnamePrefix: file-\nnameSuffix: -file";
    let files = [("app/kustomization.yaml", top), ("app/all.yaml", objects)];
    let objects = agreed(&app("targetNamespace: shop\nnamePrefix: a-\nnameSuffix: -z", &files), "root.yaml");
    assert_eq!(names(&objects), ["shop", "a-issuer-z"]);
    assert_eq!(objects[1]["metadata"]["namespace"], "shop");
}

fn patches_and_components_follow_those_of_the_file() {
    let unmatched = "- target: {kind: Nothing}\n  patch: '- {op: remove, path: /x}'";
    let sandbox = app(
        &format!("components: [../second]\n{}{unmatched}", appending("spec-patch")),
        &[
            ("app/thing.yaml", "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\norder: []"),
            ("first/kustomization.yaml", &format!("{COMPONENT}{}", appending("file-component"))),
            ("second/kustomization.yaml", &format!("{COMPONENT}{}", appending("spec-component"))),
        ],
    );
    let top = format!("resources: [thing.yaml]\ncomponents: [../first]\n{}", appending("file-patch"));
    sandbox.write("app/kustomization.yaml", top);
    let order = json!(["file-component", "spec-component", "file-patch", "spec-patch"]);
    assert_eq!(agreed(&sandbox, "root.yaml")[0]["order"], order);
}

fn a_component_must_be_a_relative_folder() {
    let files = [("app/a.yaml", &*empty("a")), ("part/kustomization.yaml", COMPONENT)];
    both_refuse(
        &app("components: [/part]", &files),
        &["flux-system/app", "root.yaml", "`/part`", "relative"],
    );
    both_refuse(&app("components: [../gone]", &files), &["`../gone`", "ignoreMissingComponents"]);
    let forgiving = app("components: [../gone]\nignoreMissingComponents: true", &files);
    assert_eq!(names(&agreed(&forgiving, "root.yaml")), ["a"]);
}

fn an_image_replaces_the_entry_of_its_name() {
    let top = "resources: [a.yaml]\nimages: [{name: a, newName: other, newTag: '2'}]";
    let spec = "images: [{name: a, newTag: '3'}, {name: b, newName: c}]";
    let sandbox = app(spec, &[("app/kustomization.yaml", top), ("app/a.yaml", DEPLOYMENT)]);
    let containers = json!([{"name": "a", "image": "a:3"}, {"name": "b", "image": "c:1"}]);
    assert_eq!(agreed(&sandbox, "root.yaml")[0]["spec"]["template"]["spec"]["containers"], containers);
    rendered_with_warning(&sandbox, "root.yaml", &["the image `a`", "1.9.4"]);
}

fn files_come_from_anywhere_in_the_source_and_keep_their_order() {
    let sandbox = app("", &[("web.yaml", DEPLOYMENT), ("app/a.yaml", &empty("a"))]);
    sandbox.write("app/kustomization.yaml", "resources: [../web.yaml, a.yaml]");
    assert_eq!(names(&agreed(&sandbox, "root.yaml")), ["web", "a"]);
    sandbox.write("app/kustomization.yaml", "resources: [../web.yaml, a.yaml]\nsortOptions: {order: legacy}");
    assert_eq!(names(&agreed(&sandbox, "root.yaml")), ["a", "web"]);
}

fn no_function_or_chart_is_run() {
    let function = "apiVersion: example.com/v1\nkind: Other\nmetadata:\n  name: a\n  annotations:\n    \
                    config.kubernetes.io/function: 'exec: {path: cat}'";
    let sandbox = app("", &[("app/a.yaml", &empty("a")), ("app/function.yaml", function)]);
    sandbox.write("app/kustomization.yaml", "resources: [a.yaml]\ntransformers: [function.yaml]");
    both_refuse(&sandbox, &["app/function.yaml", "Flux runs none"]);
    sandbox.write("app/kustomization.yaml", "helmCharts: [{name: chart}]");
    both_refuse(&sandbox, &["app/kustomization.yaml", "HelmRelease"]);
}

fn lists_are_flattened_and_kustomizations_dropped() {
    let list = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: a}}\n\
                - {apiVersion: v1, kind: Service, metadata: {name: b}}";
    let own = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: c}";
    let sandbox = app("", &[("app/list.yaml", list), ("app/own.yaml", own)]);
    assert_eq!(names(&agreed(&sandbox, "root.yaml")), ["a", "b"]);
}

fn common_metadata_comes_last() {
    let spec = "postBuild: {substitute: {V: '1'}}\ncommonMetadata:\n  \
                labels: {kustomize.toolkit.fluxcd.io/name: other, app: all}\n  annotations: {a: '${V}'}";
    let annotated = "apiVersion: v1\nkind: Service\nmetadata: {name: a, annotations: {b: c, d: '${V}'}}";
    let sandbox = app(spec, &[("app/web.yaml", DEPLOYMENT), ("app/a.yaml", annotated)]);
    let objects = agreed(&sandbox, "root.yaml");
    assert_eq!(objects[0]["metadata"]["annotations"], json!({"a": "${V}"}));
    assert_eq!(objects[1]["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"], "other");
    assert_eq!(objects[1]["spec"]["template"]["metadata"]["labels"], json!({"app": "web"}));
    rendered_with_warning(&sandbox, "root.yaml", &["Service/a", "metadata.annotations", "drops all"]);
}

/// The CLI reads the disk as it is, so here unsops follows the controller and not the judge.
fn the_source_has_no_links_and_no_outside() {
    let sandbox = app("", &[("../outside.yaml", &empty("outside")), ("real.yaml", &empty("real"))]);
    sandbox.sh("mkdir app; ln -s ../real.yaml app/link.yaml").ok();
    assert!(rendered(&sandbox, "root.yaml").is_empty());
    for (entry, cause) in [("link.yaml", "symbolic link"), ("../../outside.yaml", "outside the source")] {
        sandbox.write("app/kustomization.yaml", format!("resources: [{entry}]"));
        assert_eq!(Judge::new(&sandbox).cluster("root.yaml").unwrap().len(), 1);
        sandbox.sh("unsops flux root.yaml").refused(&["flux-system/app", cause]);
    }
}

/// The CLI sees only the patterns at or below its path, so here too unsops follows the controller.
fn the_source_has_no_ignored_files() {
    let sandbox = app("", &[("app/.sops.yaml", "creation_rules: []"), ("app/a.yaml", &empty("a"))]);
    sandbox.write("app/tests/b.yaml", empty("b"));
    sandbox.write("app/tests/c.yaml", empty("c"));
    assert_eq!(names(&rendered(&sandbox, "root.yaml")), ["a", "b", "c"]);

    sandbox.write(".sourceignore", "tests/\n!c.yaml\n");
    sandbox.sh("unsops flux root.yaml").refused(&[".sops.yaml"]);
    let repository = source("GitRepository", "flux-system", "ignore: .sops.yaml");
    sandbox.write("root.yaml", kustomization("app", "") + &repository);
    assert_eq!(names(&rendered(&sandbox, "root.yaml")), ["a", "c"]);

    sandbox.write("app/kustomization.yaml", "resources: [tests/b.yaml]");
    sandbox.sh("unsops flux root.yaml").refused(&["app/tests/b.yaml", ".sourceignore"]);
}

fn string_data_keeps_its_types() {
    let sandbox = app("postBuild: {substitute: {A: b}}", &[]);
    sandbox.write("app/a.yaml", secret("a", "{number: '123', octal: '0755', empty: ''}"));
    let data = json!({"number": "123", "octal": "0755", "empty": ""});
    assert_eq!(agreed(&sandbox, "root.yaml")[0]["stringData"], data);
}
