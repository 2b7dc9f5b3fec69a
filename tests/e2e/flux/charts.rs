//! `--helm`: where a chart comes from. Repositories and registries are served on loopback.

use std::fs;

use serde_json::json;

use super::releases::{release, values, with_release, write_chart};
use super::{
    DECRYPTION, config_map, find, kustomization, names, rendered, rendered_with_warning, secret, source,
};
use crate::diff::{commit, shown};
use crate::support::mock::{Mock, Reply, Request};
use crate::support::{LINUX, Sandbox, VALUES_ONLY, snapshot};

tests! {
    a_local_chart_gets_its_dependencies_and_values_files: ["kustomize", "helm"],
    values_files_are_found_as_flux_finds_them: ["kustomize", "helm"],
    a_chart_in_another_source_is_skipped_or_mapped: ["kustomize", "helm"],
    a_chart_may_not_read_an_encrypted_file: ["kustomize", "helm", "sops", LINUX],
    an_exact_version_is_pulled_once: ["kustomize", "helm"],
    a_repository_gets_the_login_of_its_secret: ["kustomize", "helm", "sops"],
    a_diff_sends_a_login_only_where_the_base_does: ["kustomize", "helm", "sops"],
    a_chart_is_pulled_from_a_registry: ["kustomize", "helm", "sops"],
    a_name_finds_the_repository_and_values_of_its_releases: ["kustomize", "helm"],
}

/// `user:pw-login` in base64.
const LOGIN: &str = "Basic dXNlcjpwdy1sb2dpbg==";

/// Packages versions 1.0.0 and 1.1.0 of the chart `pulled` into `../served`, with an index.
fn package_charts(sandbox: &Sandbox) {
    for version in ["1.0.0", "1.1.0"] {
        write_chart(sandbox, "../pulled", "pulled", version);
        sandbox.sh("helm package ../pulled -d ../served; helm repo index ../served").ok();
    }
}

/// Serves the files in `../served`. With `login`, only to those who send it.
fn serve(sandbox: &Sandbox, login: Option<&'static str>) -> Mock {
    let folder = sandbox.outside("served");
    Mock::start(move |request: &Request| {
        if login.is_some_and(|login| request.header("authorization") != login) {
            return Reply::from((401, "")).with("www-authenticate: Basic realm=\"charts\"");
        }
        match fs::read(folder.join(request.path.split('?').next().unwrap().trim_start_matches('/'))) {
            Ok(bytes) if request.path.contains("/manifests/") => {
                Reply::file(bytes, "application/vnd.oci.image.manifest.v1+json")
            }
            Ok(bytes) => Reply::file(bytes, "application/octet-stream"),
            Err(_) => (404, "").into(),
        }
    })
}

fn from_repository(version: &str) -> String {
    format!(
        "chart: {{spec: {{chart: pulled, version: '{version}', sourceRef: {{kind: HelmRepository, name: charts}}}}}}"
    )
}

#[track_caller]
fn pulled_version(sandbox: &Sandbox, flags: &str) -> String {
    let objects = rendered(sandbox, &format!("root.yaml --helm {flags}"));
    find(&objects, "web-pulled")["data"]["version"].as_str().unwrap().to_owned()
}

fn a_local_chart_gets_its_dependencies_and_values_files() {
    let spec = "chart:\n  spec:\n    chart: chart\n    sourceRef: {kind: GitRepository, name: flux-system}\n    \
                valuesFiles: [chart/values.yaml, prod.yaml]";
    let sandbox = with_release(spec);
    package_charts(&sandbox);
    let server = serve(&sandbox, None);
    let dependencies = format!(
        "dependencies:\n- {{name: beside, version: 2.0.0, repository: 'file://../beside'}}\n\
         - {{name: pulled, version: 1.0.x, repository: '{}'}}\n- {{name: inside, version: 3.0.0}}",
        server.url
    );
    sandbox.write("chart/Chart.yaml", sandbox.read("chart/Chart.yaml") + &dependencies);
    write_chart(&sandbox, "beside", "beside", "2.0.0");
    write_chart(&sandbox, "chart/charts/inside", "inside", "3.0.0");
    sandbox.write("chart/values.yaml", "beside: {a: default, b: default}");
    sandbox.write("prod.yaml", "beside: {b: prod}");

    let before = snapshot(&sandbox.dir);
    let objects = rendered(&sandbox, "root.yaml --helm");
    assert_eq!(names(&objects), ["web", "web-beside", "web-inside", "web-pulled", "web-c"]);
    assert_eq!(values(&objects, "web-beside"), json!({"a": "default", "b": "prod", "global": {}}));
    assert_eq!(find(&objects, "web-pulled")["data"]["version"], "1.0.0");
    assert!(snapshot(&sandbox.dir) == before && sandbox.tmp_is_empty());

    sandbox.sh("rm prod.yaml; unsops flux root.yaml --helm").refused(&["`prod.yaml` does not exist"]);
    sandbox.sh("rm -r chart; unsops flux root.yaml --helm").refused(&["HelmRelease/web", "Chart.yaml"]);
}

fn values_files_are_found_as_flux_finds_them() {
    let spec = |source: &str, files: &str| {
        format!("chart: {{spec: {{chart: chart, sourceRef: {{{source}}}, valuesFiles: [{files}]}}}}")
    };
    let sandbox = with_release(&spec("kind: GitRepository, name: flux-system", "./values.yaml"));
    for folder in [".", "chart"] {
        sandbox.write(format!("{folder}/values.yaml"), format!("default: {folder}"));
        sandbox.write(format!("{folder}/prod.yaml"), format!("prod: {folder}"));
    }
    assert_eq!(values(&rendered(&sandbox, "root.yaml --helm"), "web-c"), json!({"default": "chart"}));

    let from_a_repository = spec("kind: HelmRepository, name: charts", "values.yaml, prod.yaml");
    sandbox.write("app/release.yaml", release("web", &from_a_repository));
    sandbox.write("app/charts.yaml", source("HelmRepository", "charts", "url: https://example.invalid"));
    let objects = rendered(&sandbox, "root.yaml --helm --source flux-system/charts=.");
    assert_eq!(values(&objects, "web-c"), json!({"default": "chart", "prod": "chart"}));
}

fn a_chart_in_another_source_is_skipped_or_mapped() {
    let sandbox = with_release("chartRef: {kind: HelmChart, name: own}");
    let chart =
        source("HelmChart", "own", "chart: charts/theirs\nsourceRef: {kind: GitRepository, name: other}");
    sandbox.write("app/chart.yaml", chart);
    write_chart(&sandbox, "../other/charts/theirs", "theirs", "1.0.0");
    sandbox
        .sh("unsops flux root.yaml --helm")
        .refused(&["HelmRelease/web", "GitRepository flux-system/other"]);
    let skipped = ["HelmRelease flux-system/web (Kustomization flux-system/app)"];
    assert_eq!(rendered_with_warning(&sandbox, "root.yaml --helm --skip app", &skipped).len(), 2);
    let objects = rendered(&sandbox, "root.yaml --helm --source flux-system/other=../other");
    assert_eq!(names(&objects), ["own", "web", "web-theirs"]);

    package_charts(&sandbox);
    sandbox.write("app/release.yaml", release("web", &from_repository("1.0.0")));
    assert_eq!(pulled_version(&sandbox, "--source flux-system/charts=../served"), "1.0.0");
}

fn a_chart_may_not_read_an_encrypted_file() {
    let sandbox = with_release("");
    sandbox.encrypt("chart/values.yaml", "own: pw-own\n", "");
    let words = ["chart/values.yaml", "Flux does not decrypt the files of a chart"];
    sandbox.sh("unsops flux root.yaml --helm").refused(&words);

    sandbox.write("chart/values.yaml", "own: plain");
    sandbox.encrypt("chart/files/theirs.yaml", "a: pw-theirs\n", "--age $AGE_STRANGER");
    sandbox.encrypt("chart/files/ours.yaml", "a: pw-ours\n", "");
    assert_eq!(values(&rendered(&sandbox, "root.yaml --helm"), "web-c")["own"], "plain");
    sandbox
        .write("chart/templates/file.yaml", config_map("file", "{ {{ .Files.Get \"files/ours.yaml\" }} }"));
    let said = sandbox.sh("unsops flux root.yaml --helm").refused(&["chart/files/ours.yaml"]);
    assert!(!said.contains("theirs"), "{said}");
}

fn an_exact_version_is_pulled_once() {
    let sandbox = with_release(&from_repository("1.0.0"));
    package_charts(&sandbox);
    let server = serve(&sandbox, None);
    sandbox.sh("unsops flux root.yaml --helm").refused(&["`HelmRepository flux-system/charts`"]);
    sandbox.write("app/charts.yaml", source("HelmRepository", "charts", &format!("url: {}", server.url)));
    sandbox.write("app/second.yaml", release("second", &from_repository("1.0.0")));
    for _ in 0..2 {
        assert_eq!(pulled_version(&sandbox, ""), "1.0.0");
        assert_eq!(server.requests().len(), 2);
    }
    let home = snapshot(&sandbox.outside("home"));
    assert!(
        home.len() == 1 && home.keys().all(|path| path.starts_with(".cache/unsops/charts")),
        "{:?}",
        home.keys()
    );

    sandbox.write("app/release.yaml", release("web", &from_repository("1.x")));
    for requests in [4, 6] {
        assert_eq!(pulled_version(&sandbox, ""), "1.1.0");
        assert_eq!(server.requests().len(), requests);
    }
    sandbox.write("app/release.yaml", release("web", &from_repository("2.0.0")));
    sandbox.sh("unsops flux root.yaml --helm").refused(&["HelmRelease/web", "2.0.0", "--source"]);

    sandbox
        .sh("rm app/release.yaml; for file in ~/.cache/unsops/charts/*; do echo damaged > $file; done")
        .ok();
    assert_eq!(names(&rendered(&sandbox, "root.yaml --helm")), ["charts", "second", "second-pulled"]);
    assert!(sandbox.tmp_is_empty());
}

fn a_repository_gets_the_login_of_its_secret() {
    let sandbox = with_release(&from_repository("1.x"));
    package_charts(&sandbox);
    let server = serve(&sandbox, Some(LOGIN));
    let spec = format!("url: {}\nsecretRef: {{name: login}}", server.url);
    sandbox.write("app/charts.yaml", source("HelmRepository", "charts", &spec));
    sandbox.sh("unsops flux root.yaml --helm").refused(&["401", "secretRef"]);
    sandbox.encrypt("app/login.yaml", secret("login", "{username: user, password: pw-login}"), VALUES_ONLY);
    assert_eq!(pulled_version(&sandbox, ""), "1.1.0");
    sandbox.encrypt("app/login.yaml", secret("login", "{username: user, password: pw-wrong}"), VALUES_ONLY);
    sandbox.sh("unsops flux root.yaml --helm").refused(&["401"]);
}

/// Lays out `../served` as the OCI distribution specification has a registry answer. Returns the digest of 1.0.0.
fn lay_out_registry(sandbox: &Sandbox) -> String {
    package_charts(sandbox);
    let store = |folder: &str, bytes: &[u8]| {
        sandbox.write("../blob", bytes);
        let digest = format!("sha256:{}", &sandbox.sh("shasum -a 256 ../blob").ok()[..64]);
        sandbox.write(format!("../served/v2/org/pulled/{folder}/{digest}"), bytes);
        digest
    };
    let blob = |kind: &str, bytes: &[u8]| {
        let media_type = format!("application/vnd.cncf.helm.{kind}");
        json!({"mediaType": media_type, "digest": store("blobs", bytes), "size": bytes.len()})
    };
    let versions = ["1.0.0", "1.1.0"];
    sandbox.write(
        "../served/v2/org/pulled/tags/list",
        json!({"name": "org/pulled", "tags": versions}).to_string(),
    );
    let digests = versions.map(|version| {
        let archive = fs::read(sandbox.outside(&format!("served/pulled-{version}.tgz"))).unwrap();
        let config = json!({"apiVersion": "v2", "name": "pulled", "version": version}).to_string();
        let manifest = json!({
            "schemaVersion": 2,
            "config": blob("config.v1+json", config.as_bytes()),
            "layers": [blob("chart.content.v1.tar+gzip", &archive)],
        });
        sandbox.write(format!("../served/v2/org/pulled/manifests/{version}"), manifest.to_string());
        store("manifests", manifest.to_string().as_bytes())
    });
    digests[0].clone()
}

fn a_chart_is_pulled_from_a_registry() {
    let sandbox = with_release("chartRef: {kind: OCIRepository, name: charts}");
    let digest = lay_out_registry(&sandbox);
    let server = serve(&sandbox, Some(LOGIN));
    let host = server.url.trim_start_matches("http://");
    let config = json!({"auths": {host: {"auth": LOGIN.trim_start_matches("Basic ")}}}).to_string();
    sandbox.encrypt(
        "app/login.yaml",
        secret("login", &json!({".dockerconfigjson": config}).to_string()),
        VALUES_ONLY,
    );
    let common = "insecure: true\nsecretRef: {name: login}";
    for (reference, version) in
        [("tag: 1.0.0", "1.0.0"), ("semver: 1.x", "1.1.0"), (&format!("digest: '{digest}'"), "1.0.0")]
    {
        let spec = format!("url: oci://{host}/org/pulled\nref: {{{reference}}}\n{common}");
        sandbox.write("app/charts.yaml", source("OCIRepository", "charts", &spec));
        assert!(pulled_version(&sandbox, "").starts_with(&format!("{version}+")), "{reference}");
    }
    assert_eq!(pulled_version(&sandbox, ""), format!("1.0.0+{}", &digest[7..19]));

    sandbox.encrypt("app/login.yaml", secret("login", "{username: user, password: pw-login}"), VALUES_ONLY);
    sandbox.write("app/release.yaml", release("web", &from_repository("1.1.0")));
    sandbox.write(
        "app/charts.yaml",
        source("HelmRepository", "charts", &format!("type: oci\nurl: oci://{host}/org\n{common}")),
    );
    assert_eq!(pulled_version(&sandbox, ""), "1.1.0");
}

fn a_name_finds_the_repository_and_values_of_its_releases() {
    let sandbox =
        with_release(&format!("{}\nvaluesFrom: [{{kind: ConfigMap, name: own}}]", from_repository("1.0.0")));
    package_charts(&sandbox);
    let server = serve(&sandbox, None);
    sandbox.write(
        "root.yaml",
        ["app", "sources", "values", "gone"].map(|name| kustomization(name, "")).concat(),
    );
    sandbox.write("sources/a.yaml", source("HelmRepository", "charts", &format!("url: {}", server.url)));
    sandbox.write("values/a.yaml", config_map("own", "{values.yaml: 'a: b'}"));
    let objects = rendered(&sandbox, "root.yaml --helm --name app");
    assert_eq!(
        (names(&objects), values(&objects, "web-pulled")),
        (vec!["web", "web-pulled"], json!({"a": "b"}))
    );
}

fn a_diff_sends_a_login_only_where_the_base_does() {
    let sandbox = with_release("");
    package_charts(&sandbox);
    let (trusted, other) = (serve(&sandbox, Some(LOGIN)), serve(&sandbox, None));
    let repository =
        |spec: &str| sandbox.write("charts/repository.yaml", source("HelmRepository", "charts", spec));
    let charts =
        kustomization("charts", &format!("{DECRYPTION}\n{}", super::variables_from("Secret", "login")));
    sandbox.write("root.yaml", sandbox.read("root.yaml") + &charts + &kustomization("logins", DECRYPTION));
    sandbox.encrypt(
        "logins/login.yaml",
        secret("login", "{username: user, password: pw-login}"),
        VALUES_ONLY,
    );
    repository(&format!("url: {}\nsecretRef: {{name: login}}", trusted.url));
    commit(&sandbox);

    // The base revision has the login, though no release of its own uses it.
    sandbox.write("app/release.yaml", release("web", &from_repository("1.0.0")));
    assert!(shown(&sandbox, "--flux root.yaml --helm").contains("web-pulled"));

    let with_password = other.url.replace("://", "://user:${password}@");
    for spec in [format!("url: {}\nsecretRef: {{name: login}}", other.url), format!("url: {with_password}")] {
        repository(&spec);
        let outcome = sandbox.sh("rm -rf ~/.cache; unsops diff --flux root.yaml --helm").leaks_nothing();
        assert!(outcome.stderr.contains("without its login"), "{outcome:?}");
    }
    assert!(!other.requests().is_empty());
    assert!(other.requests().iter().all(|request| request.header("authorization").is_empty()));
}
