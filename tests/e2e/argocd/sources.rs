//! Each kind of source with each of its options. A real Argo CD is the judge.

use serde_json::json;

use super::folders::{self, config_map, encrypt_one, write_both};
use super::judge::{ECHO, Judge, write_echo_chart};
use super::servers::Cluster;
use super::set_ups::{chart_repository, write_overlay};
use crate::support::{Sandbox, VALUES_ONLY, secret};

tests! {
    sources_render_as_in_a_real_argo_cd: [
        "argocd", "redis-server", "redis-cli", "etcd", "kube-apiserver", "kubectl", "openssl", "git", "sops",
        "kustomize", "helm"
    ],
}

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: a, image: 'web:1'}, {name: b, image: 'proxy:1'}, {name: c, image: 'log:1'}]
";

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.com}\n";

/// These are one test, so that they can share a cluster.
fn sources_render_as_in_a_real_argo_cd() {
    let cluster = Cluster::start();
    directories(&cluster);
    kustomizations(&cluster);
    charts(&cluster);
    for (namespace, settings) in [
        (
            "both",
            json!({ "application.resourceTrackingMethod": "annotation+label", "installationID": "east" }),
        ),
        (
            "label",
            json!({ "application.resourceTrackingMethod": "label", "application.instanceLabelKey": "example.com/app" }),
        ),
    ] {
        let sandbox = Sandbox::new();
        write_both(&sandbox, "web/all.yaml", format!("{DEPLOYMENT}---\n{CRD}"));
        let objects =
            Judge::start(&cluster, namespace, &sandbox, &settings, &[]).same("{repoURL: REPO, path: web}");
        assert_eq!(objects.matches(": \"app-1\"").count(), 1, "{objects}");
    }
}

fn directories(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    folders::write_rules(&sandbox);
    for (path, content) in [
        ("tree/a.yaml", config_map("a")),
        ("tree/b.yml", config_map("b") + "  namespace: own\n"),
        ("tree/.hidden/c.yaml", config_map("c")),
        (
            "tree/sub/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: k}\n"
                .to_owned(),
        ),
        (
            "tree/wide.yaml",
            format!(
                "{CRD}---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: r}}\n"
            ),
        ),
        ("again/a.yaml", config_map("a") + "data: {from: again}\n"),
        (
            "overridden/.argocd-source.yaml",
            "path: tree\ndirectory: {recurse: true, include: '*.yml'}".to_owned(),
        ),
        ("overridden/sub/x.yml", config_map("x")),
        ("overridden/y.yaml", config_map("y")),
        ("number/a.yaml", config_map("a") + "  annotations: {port: 80}\n"),
        ("empty/a.yaml", config_map("a") + "  annotations: {port: }\n"),
    ] {
        write_both(&sandbox, path, content);
    }
    encrypt_one(&sandbox, "tree/sub/deep/db.yaml", &secret("db"), VALUES_ONLY);
    let judge = Judge::start(cluster, "directories", &sandbox, &json!({}), &[]);

    assert!(judge.same("{repoURL: REPO, path: rules}").contains("pw-whole"));
    assert!(judge.same("{repoURL: REPO, path: tree, directory: {recurse: true}}").contains("pw-db"));
    for options in [
        "{}",
        "{recurse: true, include: '*db.yaml'}",
        "{recurse: true, include: '{a,sub/*}.yaml', exclude: '*/deep/*'}",
    ] {
        judge.same(&format!("{{repoURL: REPO, path: ./tree/, directory: {options}}}"));
    }
    assert!(judge.same("{repoURL: REPO, path: overridden}").contains("shop/x"));
    judge.same(
        "[{repoURL: REPO, path: tree}, {repoURL: REPO, ref: files}, {repoURL: REPO, path: overridden}]",
    );
    judge.both_refuse("{repoURL: REPO, path: missing}", &["`missing` is not a folder"]);
    judge.both_refuse("{repoURL: REPO, path: /tree}", &["is absolute"]);
    judge.both_refuse("{repoURL: REPO, path: ../plain/tree}", &["outside the repository"]);
    judge.both_refuse(
        "{repoURL: REPO, path: overridden, helm: {releaseName: a}}",
        &[".argocd-source.yaml", "more than one type"],
    );
    for path in ["number", "empty"] {
        judge.both_refuse(
            &format!("{{repoURL: REPO, path: {path}}}"),
            &["a.yaml", "`port` under `annotations` is not a string"],
        );
    }
}

fn kustomizations(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    write_overlay(&sandbox);
    write_echo_chart(&sandbox, "inflated/charts/echo");
    let own = "resources: [web.yaml]\nnamePrefix: own-\ncommonLabels: {team: a}\ncommonAnnotations: {note: a}\n\
               labels: [{pairs: {tier: a}}]\nimages: [{name: proxy, newName: envoy, newTag: '2'}, {name: log, newTag: '2'}]\n\
               replicas: [{name: web, count: 2}]\npatches: [{target: {name: web}, patch: '{kind: A, metadata: {name: a}, spec: {paused: true}}'}]";
    for (path, content) in [
        ("web/web.yaml", DEPLOYMENT),
        ("web/kustomization.yaml", own),
        ("web/Chart.yaml", "name: ignored"),
        ("web/.argocd-source.yaml", "kustomize: {nameSuffix: -all}"),
        ("web/.argocd-source-app-2.yaml", "kustomize: {nameSuffix: -mine, images: ['web:9']}"),
        (
            "component/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nconfigMapGenerator: [{name: extra}]",
        ),
        ("inflated/kustomization.yaml", "helmCharts: [{name: echo, releaseName: r}]"),
        ("inflated/charts/echo/values.yaml", "a: 1"),
        (
            "inflated/charts/echo/templates/version.yaml",
            &(config_map("version") + "data: {is: {{ .Capabilities.KubeVersion.Minor | quote }} }"),
        ),
        ("outside/kustomization.yaml", "resources: [../web/web.yaml]"),
    ] {
        write_both(&sandbox, path, content);
    }
    let options = json!({ "kustomize.buildOptions": "--enable-helm --load-restrictor LoadRestrictionsNone" });
    let judge = Judge::start(cluster, "kustomize", &sandbox, &options, &[]);
    let web = |options: &str| format!("{{repoURL: REPO, path: web, kustomize: {{{options}}}}}");

    assert!(
        judge.same("{repoURL: REPO, path: apps/shop/prod, directory: {recurse: false}}").contains("pw-db")
    );
    assert!(judge.same(&web("images: ['log:3']")).contains("own-web-mine"));
    for options in [
        "namePrefix: new-, namespace: other, replicas: [{name: web, count: '5'}]",
        "images: ['web=registry:5000/web:$ARGOCD_APP_NAME', 'proxy=*:3', 'log@sha256:ab']",
        "images: ['proxy:4@sha256:cd', 'log=logger:*']",
        "commonLabels: {app-name: '${ARGOCD_APP_NAME}$UNSET', team: b}, forceCommonLabels: true",
        "commonLabels: {tier: b, more: c}, labelWithoutSelector: true, forceCommonLabels: true",
        "commonLabels: {tier: b}, labelWithoutSelector: true, labelIncludeTemplates: true",
        "commonAnnotations: {path: '$ARGOCD_APP_SOURCE_PATH $$', quoted: '\"a:b\"'}",
        "commonAnnotations: {note: '$ARGOCD_APP_NAMESPACE $ARGOCD_APP_PROJECT_NAME $$ $1x'}, commonAnnotationsEnvsubst: true, forceCommonAnnotations: true",
        "patches: [{target: {kind: Deployment}, patch: '{kind: A, metadata: {name: a}, spec: {paused: false}}'}]",
        "components: [../component, ../missing], ignoreMissingComponents: true",
    ] {
        judge.same(&web(options));
    }
    judge.same("{repoURL: REPO, path: apps/shop/prod, kustomize: {namePrefix: eu-}}");
    assert!(
        judge.same("{repoURL: REPO, path: inflated, kustomize: {kubeVersion: 1.27.0}}").contains("\"27\"")
    );
    judge.same("{repoURL: REPO, path: outside}");
    judge.both_refuse(
        &web("commonLabels: {team: b}"),
        &["web/kustomization.yaml", "`team`", "forceCommonLabels"],
    );
    judge.both_refuse(&web("commonAnnotations: {note: b}"), &["forceCommonAnnotations"]);
    judge.both_refuse(&web("commonLabels: {a: b}, labelIncludeTemplates: true"), &["labelWithoutSelector"]);
    judge.both_refuse(&web("components: [../missing]"), &["missing"]);
    judge.both_refuse(&web("images: [web]"), &["`web` in `kustomize.images`"]);
    drop(judge);

    sandbox.sh("rm -rf plain/.git encrypted/.git ../pod").ok();
    let judge = Judge::start(cluster, "strict", &sandbox, &json!({}), &[]);
    judge.both_refuse("{repoURL: REPO, path: inflated}", &["inflated/kustomization.yaml", "--enable-helm"]);
    judge.both_refuse("{repoURL: REPO, path: outside}", &["LoadRestrictionsNone"]);
}

fn charts(cluster: &Cluster) {
    let sandbox = Sandbox::new();
    let served = chart_repository(&sandbox);
    write_echo_chart(&sandbox, "charts/echo");
    let hook =
        |name: &str, event: &str| config_map(name) + &format!("  annotations: {{helm.sh/hook: {event}}}\n");
    let parent = format!(
        "apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies:\n- {{name: echo, version: 1.0.0, repository: 'file://../echo'}}\n\
         - {{name: pulled, version: 1.x, repository: '{}'}}",
        served.url
    );
    for (path, content) in [
        ("charts/echo/values.yaml", "a: chart\nb: chart\nc: chart\nmap: {kept: 1, dropped: 2}".to_owned()),
        ("charts/echo/crds/crd.yaml", CRD.to_owned()),
        ("charts/echo/templates/hooks.yaml", hook("hook", "pre-install") + "---\n" + &hook("test", "test")),
        ("charts/echo/one.yaml", "---\na: one\nb: one\nmap: {dropped: null}\nbig: 1000000".to_owned()),
        ("charts/echo/app-1.yaml", "named: true".to_owned()),
        ("values/a.yaml", "a: first\nfirst: on".to_owned()),
        ("values/b.yaml", "a: second".to_owned()),
        ("values/a/deep.yaml", "a: deep".to_owned()),
        ("charts/parent/Chart.yaml", parent),
        ("charts/parent/templates/echo.yaml", ECHO.to_owned()),
        ("charts/version/Chart.yaml", "apiVersion: v2\nname: version\nversion: 1.0.0".to_owned()),
        ("charts/version/values.schema.json", r#"{"required": ["a"]}"#.to_owned()),
        (
            "charts/version/templates/a.yaml",
            config_map("a")
                + "data: {is: {{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has \"a/v1\" }} }",
        ),
    ] {
        write_both(&sandbox, path, content);
    }
    write_echo_chart(&sandbox, "charts/overridden");
    write_both(
        &sandbox,
        "charts/overridden/.argocd-source.yaml",
        "helm: {releaseName: null, parameters: [{name: a, value: '2'}]}",
    );
    sandbox.write("served/web.yaml", "a: web");
    encrypt_one(&sandbox, "secrets/db.yaml", "password: pw-db\nport: 5432\n", "");
    encrypt_one(&sandbox, "secrets/key.pem", "pw-pem\n", "");
    let judge = Judge::start(cluster, "helm", &sandbox, &json!({}), &[]);
    let echo = |options: &str| format!("{{repoURL: REPO, path: charts/echo, helm: {{{options}}}}}");

    assert!(judge.same(&echo("valueFiles: [$ARGOCD_APP_NAME.yaml]")).contains("named"));
    assert!(
        judge.same(&echo("valueFiles: [one.yaml, /secrets/db.yaml], values: 'b: inline'")).contains("pw-db")
    );
    assert!(judge.same(&echo("fileParameters: [{name: a, path: ../../secrets/key.pem}], parameters: [{name: a, value: lost}]")).contains("pw-pem"));
    for options in [
        "",
        "releaseName: other, namespace: elsewhere, skipCrds: true, skipTests: true",
        "values: 'a: ignored', valuesObject: {b: object, list: [1, {x: 1000000}]}, valueFiles: [one.yaml]",
        "parameters: [{name: a, value: '1', forceString: true}, {name: a, value: lost}, {name: b, value: '1000000'}, {name: c, value: 'null'}]",
        r"parameters: [{name: a, value: 'x,y\,z $ARGOCD_APP_NAME $$'}, {name: b, value: '{1,two}'}, {name: 'map.l[1].k\.x', value: 'true'}]",
        "valueFiles: ['/values/*.yaml']",
        "valueFiles: ['/values/*.yaml', /values/a.yaml, /values/b.yaml, /values/a.yaml]",
        "valueFiles: ['/values/**/*.yaml']",
        "valueFiles: [missing.yaml, 'missing-*.yaml', one.yaml], ignoreMissingValueFiles: true",
        &format!("valueFiles: ['{}/web.yaml']", served.url),
    ] {
        judge.same(&echo(options));
    }
    let version = "{repoURL: REPO, path: charts/version, helm: {kubeVersion: 1.27.0, apiVersions: [a/v1], skipSchemaValidation: true}}";
    assert!(judge.same(version).contains("27-true"));
    judge.both_refuse("{repoURL: REPO, path: charts/version}", &["schema"]);
    let pulled = format!(
        "{{repoURL: '{}', chart: pulled, targetRevision: 1.x, helm: {{valueFiles: [$files/secrets/db.yaml]}}}}",
        served.url
    );
    // The chart shows whether Helm knows an API, so both get the same list.
    let pulled = pulled.replace("helm: {", "helm: {apiVersions: [a/v1], ");
    assert!(judge.same(&format!("[{pulled}, {{repoURL: REPO, ref: files}}]")).contains("pw-db"));
    judge.same("{repoURL: REPO, path: charts/parent, helm: {apiVersions: [a/v1], valuesObject: {pulled: {password: p}}}}");
    judge.both_refuse(
        &format!("[{}, {{repoURL: REPO, ref: files}}]", echo("valueFiles: [$typo/values/a.yaml]")),
        &["`$typo`"],
    );
    judge.both_refuse(&echo("version: v2"), &["`helm.version`"]);
    judge.same(&version.replace("1.27.0", "v1.27.3-eks-abc"));
    judge.same("{repoURL: REPO, path: charts/overridden, helm: {releaseName: kept, parameters: [{name: a, value: '1', forceString: true}]}}");
    judge.both_refuse(&echo("valueFiles: [missing.yaml]"), &["charts/echo/missing.yaml"]);
    judge.both_refuse(&echo("valueFiles: ['missing-*.yaml']"), &["no file of values matches"]);
    judge.both_refuse(&echo("valueFiles: [../../../supplied.json]"), &["outside the repository"]);
    judge.both_refuse(
        &echo(&format!("valueFiles: ['{}/missing.yaml'], ignoreMissingValueFiles: true", served.url)),
        &["404"],
    );
}
