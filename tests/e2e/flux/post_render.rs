//! `--helm`: what happens to Helm's output.

use serde_json::{Value, json};

use super::releases::{release, with_release};
use super::{find, names, parse, rendered};

tests! {
    post_renderers_come_before_the_labels: ["kustomize", "helm"],
    a_charts_output_is_read_as_kustomize_reads_it: ["kustomize", "helm"],
    an_object_that_is_marked_as_local_is_installed: ["kustomize", "helm"],
    hooks_follow_the_strategy: ["kustomize", "helm"],
    an_object_gets_the_namespace_of_its_release: ["kustomize", "helm"],
}

fn manifest(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n")
}

fn post_renderers_come_before_the_labels() {
    let sandbox = with_release(
        "commonMetadata: {labels: {team: common, helm.toolkit.fluxcd.io/name: other}}
postRenderers:
- kustomize:
    images: [{name: a, newTag: first}]
    patches: [{target: {name: '.*'}, patch: '- {op: add, path: /metadata/labels, value: {team: a, own: b}}'}]
- kustomize:
    images: [{name: a, newName: b}]",
    );
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: pod}\nspec: {containers: [{image: a}]}\n";
    sandbox.write("chart/templates/pod.yaml", pod);
    sandbox
        .write("chart/templates/test.yaml", pod.replace("pod}", "test, annotations: {helm.sh/hook: test}}"));
    sandbox.write(
        "chart/crds/a.yaml",
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: crd}",
    );
    let objects = rendered(&sandbox, "root.yaml --helm");
    assert_eq!(names(&objects), ["web", "crd", "web-c", "pod"]);
    assert_eq!(objects[3]["spec"]["containers"][0]["image"], "b:first");
    let mut labels =
        json!({"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "flux-system"});
    assert_eq!(objects[1]["metadata"]["labels"], labels);
    (labels["team"], labels["own"]) = (json!("common"), json!("b"));
    assert_eq!(objects[3]["metadata"]["labels"], labels);

    sandbox.write("app/release.yaml", release("web", "install: {crds: Skip}"));
    assert_eq!(names(&rendered(&sandbox, "root.yaml --helm")), ["web", "web-c", "pod"]);
}

fn a_charts_output_is_read_as_kustomize_reads_it() {
    let data = "data: {gzip: on, country: NO, y: y, day: 2026-01-02}";
    for spec in ["", "postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]"] {
        let sandbox = with_release(spec);
        sandbox.write("chart/templates/printer.yaml", manifest("v1", "ConfigMap", "name: proxy", data));
        sandbox.write("../plain/kustomization.yaml", "resources: [all.yaml]");
        let plain = sandbox.sh("helm template chart > ../plain/all.yaml; kustomize build ../plain").ok();
        let objects = rendered(&sandbox, "root.yaml --helm");
        assert_eq!(find(&objects, "proxy")["data"], parse(&plain)[0]["data"]);
        assert_eq!(find(&objects, "proxy")["data"]["gzip"], "on");

        let twice = manifest("v1", "ConfigMap", "name: proxy", "data: {a: b, a: c}");
        sandbox.write("chart/templates/printer.yaml", twice);
        sandbox.sh("unsops flux root.yaml --helm").refused(&["HelmRelease/web", "already defined"]);
    }
}

fn an_object_that_is_marked_as_local_is_installed() {
    let sandbox = with_release("");
    let metadata = "name: marked, annotations: {config.kubernetes.io/local-config: 'true'}";
    sandbox.write("chart/templates/marked.yaml", manifest("v1", "ConfigMap", metadata, ""));
    assert_eq!(names(&rendered(&sandbox, "root.yaml --helm")), ["web", "web-c", "marked"]);
}

fn hooks_follow_the_strategy() {
    let job = |name: &str, events: &str| {
        let annotations = if events.is_empty() { String::new() } else { format!("helm.sh/hook: '{events}'") };
        manifest("batch/v1", "Job", &format!("name: {name}, annotations: {{{annotations}}}"), "spec: {a: 1}")
    };
    let patch = "{target: {kind: Job}, patch: '- {op: replace, path: /spec/a, value: 9}'}";
    for (strategy, reaches_hooks, allows_namesakes) in [
        ("", true, false),
        ("postRenderStrategy: combined", true, false),
        ("postRenderStrategy: separate", true, true),
        ("postRenderStrategy: nohooks", false, true),
    ] {
        let sandbox =
            with_release(&format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]\n{strategy}"));
        let jobs = [job("plain", ""), job("both", "test, post-install"), job("only-a-test", "test")].concat();
        sandbox.write("chart/templates/printer.yaml", &jobs);
        let objects = rendered(&sandbox, "root.yaml --helm");
        assert_eq!(names(&objects), ["web", "plain", "both"], "{strategy}");
        let is_reached = |job: &Value| [job["spec"]["a"] == 9, job["metadata"]["labels"].is_object()];
        assert_eq!(is_reached(&objects[1]), [true; 2], "{strategy}");
        assert_eq!(is_reached(&objects[2]), [reaches_hooks; 2], "{strategy}");

        sandbox.write("chart/templates/printer.yaml", jobs + &job("plain", "pre-install"));
        assert_eq!(sandbox.sh("unsops flux root.yaml --helm").succeeded(), allows_namesakes, "{strategy}");
    }
    let sandbox = with_release("postRenderStrategy: never");
    sandbox.sh("unsops flux root.yaml --helm").refused(&["HelmRelease/web", "postRenderStrategy"]);
}

fn an_object_gets_the_namespace_of_its_release() {
    let sandbox = with_release("targetNamespace: shop");
    let spec = "spec: {group: example.com, scope: Cluster, names: {kind: Wide}}";
    let crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: crd", spec);
    sandbox.write("chart/crds/a.yaml", crd + &manifest("v1", "ConfigMap", "name: stray", ""));
    let cases = [
        ("v1", "Service", "", json!("shop")),
        ("v1", "ConfigMap", "namespace: ''", json!("shop")),
        ("v1", "Pod", "namespace: null", json!("shop")),
        ("v1", "ServiceAccount", "namespace: own", json!("own")),
        ("example.com/v1", "Narrow", "", json!("shop")),
        ("example.com/v1", "Wide", "", Value::Null),
        ("rbac.authorization.k8s.io/v1", "ClusterRole", "", Value::Null),
        ("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "", Value::Null),
        ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "", Value::Null),
    ];
    let manifests = cases.iter().map(|(version, kind, namespace, _)| {
        manifest(version, kind, &format!("name: {}, {namespace}", kind.to_lowercase()), "")
    });
    sandbox.write("chart/templates/printer.yaml", manifests.collect::<String>());
    let objects = rendered(&sandbox, "root.yaml --helm");
    for (_, kind, _, expected) in &cases {
        assert_eq!(&find(&objects, &kind.to_lowercase())["metadata"]["namespace"], expected, "{kind}");
    }
    assert_eq!(objects.len(), cases.len() + 2, "the release and the CRD, and not the stray object");
}
