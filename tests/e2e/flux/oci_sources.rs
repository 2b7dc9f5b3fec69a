//! OCIRepositories. The registry is a mock on loopback, after the OCI distribution specification.

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::releases::{release, write_chart};
use super::{checkout, config_map, find, kustomization, rendered, secret, source};
use crate::support::mock::{Fault, Mock, Reply, Request};
use crate::support::{Sandbox, VALUES_ONLY, snapshot};

tests! {
    each_kind_of_ref_is_pulled: ["kustomize", "flux"],
    a_layer_is_chosen_and_filtered_as_in_flux: ["kustomize", "flux"],
    a_login_comes_from_a_secret_or_from_the_user: ["kustomize", "flux", "sops"],
    a_faulty_registry_gives_a_gap_and_leaves_no_cache: ["kustomize", "flux"],
    a_chart_is_found_by_any_tag_and_must_match_it: ["kustomize", "helm"],
}

const FLUX_LAYER: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

/// The manifests and blobs of the repository `org/blog`, by tag or digest.
#[derive(Clone, Default)]
struct Repository {
    contents: BTreeMap<String, Vec<u8>>,
    tags: Vec<String>,
}

impl Repository {
    /// Returns the digest of the manifest.
    fn push(&mut self, tag: &str, layers: &[(&str, Vec<u8>)]) -> String {
        let mut store = |bytes: &[u8]| {
            let digest = format!("sha256:{}", base16ct::lower::encode_string(&Sha256::digest(bytes)));
            self.contents.insert(digest.clone(), bytes.to_vec());
            digest
        };
        let layers = layers
            .iter()
            .map(|(kind, bytes)| json!({"mediaType": kind, "digest": store(bytes), "size": bytes.len()}));
        let manifest =
            json!({"schemaVersion": 2, "layers": layers.collect::<Vec<_>>()}).to_string().into_bytes();
        let digest = store(&manifest);
        self.contents.insert(tag.to_owned(), manifest);
        self.tags.push(tag.to_owned());
        digest
    }

    /// Lists two tags on each page.
    fn answer(&self, request: &Request) -> Reply {
        let last = request.path.rsplit('/').next().unwrap();
        if let Some(query) = last.strip_prefix("list") {
            let start = query.strip_prefix("?from=").map_or(0, |number| number.parse().unwrap());
            let page =
                Reply::from((200, json!({"tags": self.tags.iter().skip(start).take(2).collect::<Vec<_>>()})));
            let link = format!("link: </v2/org/blog/tags/list?from={}>; rel=\"next\"", start + 2);
            return if start + 2 < self.tags.len() { page.with(&link) } else { page };
        }
        match self.contents.get(last) {
            Some(bytes) => Reply::file(bytes.clone(), "application/vnd.oci.image.manifest.v1+json"),
            None if last.is_empty() => (200, "{}").into(),
            None => (404, json!({"errors": [{"code": "MANIFEST_UNKNOWN", "message": "no"}]})).into(),
        }
    }

    fn serve(&self) -> Mock {
        let repository = self.clone();
        Mock::start(move |request| repository.answer(request))
    }
}

/// What the Flux CLI packs from a folder in which the ConfigMap `blog` has this `version`.
fn layer(sandbox: &Sandbox, version: &str) -> Vec<u8> {
    sandbox.write("../packed/blog/a.yaml", config_map("blog", &format!("{{version: '{version}'}}")));
    sandbox.sh("flux build artifact --path ../packed --output ../layer.tgz").ok();
    fs::read(sandbox.outside("layer.tgz")).unwrap()
}

fn with_tags(sandbox: &Sandbox, tags: &[&str]) -> Repository {
    let mut repository = Repository::default();
    for tag in tags {
        repository.push(tag, &[(FLUX_LAYER, layer(sandbox, tag))]);
    }
    repository
}

fn write_source(sandbox: &Sandbox, server: &Mock, spec: &str) {
    let url = server.url.replace("http", "oci");
    sandbox.write(
        "cluster/source.yaml",
        source("OCIRepository", "blog", &format!("url: {url}/org/blog\ninsecure: true\n{spec}")),
    );
}

fn cluster() -> Sandbox {
    checkout(&[("cluster/blog.yaml", &kustomization("blog", "sourceRef: {kind: OCIRepository, name: blog}"))])
}

#[track_caller]
fn version(sandbox: &Sandbox) -> String {
    rendered(sandbox, "cluster --name blog")[0]["data"]["version"].as_str().unwrap().to_owned()
}

fn each_kind_of_ref_is_pulled() {
    let mut sandbox = cluster();
    sandbox.set("HTTP_PROXY", "http://127.0.0.1:1");
    let mut repository = with_tags(&sandbox, &["1.2.0", "latest", "1.3.0-rc.1", "1.3.0", "v1.2.5"]);
    let digest = repository.push("other", &[(FLUX_LAYER, layer(&sandbox, "pinned"))]);
    let server = repository.serve();
    let pinned = format!("semver: 1.x, digest: '{digest}'");
    for (reference, expected) in [
        ("", "latest"),
        ("tag: 1.2.0", "1.2.0"),
        ("tag: 1.2.0, semver: '*'", "1.3.0"),
        ("semver: '1.2'", "v1.2.5"),
        ("semver: '>=1.0.0-0', semverFilter: '-rc'", "1.3.0-rc.1"),
        (&pinned, "pinned"),
    ] {
        write_source(&sandbox, &server, &format!("ref: {{{reference}}}"));
        assert_eq!(version(&sandbox), expected, "{reference}");
    }
    let requests = server.requests().len();
    assert_eq!((version(&sandbox), server.requests().len()), ("pinned".to_owned(), requests));
    write_source(&sandbox, &server, "");
    sandbox.sh("unsops flux cluster --no-remote-bases").refused(&["--no-remote-bases"]);
    assert_eq!(version(&sandbox), "latest");
    assert!(server.requests()[requests..].iter().all(|request| !request.path.contains("blobs")));

    for (reference, words) in
        [("tag: gone", "404"), ("semver: 2.x", "no tag that matches"), ("digest: ../a", "64 hex")]
    {
        write_source(&sandbox, &server, &format!("ref: {{{reference}}}"));
        sandbox.sh("unsops flux cluster").refused(&["`OCIRepository flux-system/blog`", words]);
    }
}

fn a_layer_is_chosen_and_filtered_as_in_flux() {
    let (sandbox, mut repository) = (cluster(), Repository::default());
    repository
        .push("latest", &[("text/first", layer(&sandbox, "first")), (FLUX_LAYER, layer(&sandbox, "second"))]);
    let server = repository.serve();
    for (spec, expected) in [
        ("", "first"),
        (&*format!("layerSelector: {{mediaType: {FLUX_LAYER}}}"), "second"),
        ("layerSelector: {operation: copy}\nignore: blog", "first"),
    ] {
        write_source(&sandbox, &server, spec);
        assert_eq!(version(&sandbox), expected, "{spec}");
    }
    for (spec, words) in [("ignore: blog", "is ignored"), ("layerSelector: {mediaType: other}", "no layer")] {
        write_source(&sandbox, &server, spec);
        sandbox.sh("unsops flux cluster").refused(&[words]);
    }
}

fn a_login_comes_from_a_secret_or_from_the_user() {
    /// `user:pw-login` in base64.
    const LOGIN: &str = "dXNlcjpwdy1sb2dpbg==";
    let sandbox = cluster();
    let repository = with_tags(&sandbox, &["1.0.0", "1.1.0", "1.2.0"]);
    let server = Mock::start(move |request| {
        match (request.path.starts_with("/token"), request.header("authorization")) {
            (true, login) if login == format!("Basic {LOGIN}") => (200, json!({"token": "pw-token"})).into(),
            (true, login) => (401, format!("{login} is wrong, as is pw-login")).into(),
            (false, "Bearer pw-token") => repository.answer(request),
            (false, _) => Reply::from((401, "")).with(&format!(
                "www-authenticate: Bearer realm=\"http://{}/token\",service=\"a\"",
                request.header("host")
            )),
        }
    });
    write_source(&sandbox, &server, "ref: {semver: 1.x}\nsecretRef: {name: login}");
    sandbox.sh("unsops flux cluster").refused(&["no token for this login", "secretRef"]);

    let host = server.url.trim_start_matches("http://");
    let config = json!({"auths": {host: {"auth": LOGIN}}, "credHelpers": {host: "helper"}});
    sandbox.program(
        "docker-credential-helper",
        "touch ~/ran; echo '{\"Username\": \"user\", \"Secret\": \"pw-login\"}'",
    );
    let data = json!({".dockerconfigjson": config.to_string()}).to_string();
    sandbox.encrypt("cluster/login.yaml", secret("login", &data), VALUES_ONLY);
    assert_eq!(version(&sandbox), "1.2.0");
    assert!(!sandbox.outside("home/ran").exists());

    sandbox.sh("unsops flux cluster --redact").refused(&["no token"]);
    sandbox.write("../home/.docker/config.json", config.to_string());
    assert!(sandbox.sh("unsops flux cluster --redact").ok().contains("version: 1.2.0"));
    assert!(sandbox.outside("home/ran").exists());
}

fn a_faulty_registry_gives_a_gap_and_leaves_no_cache() {
    let sandbox = cluster();
    let repository = with_tags(&sandbox, &["1.0.0"]);
    let too_busy = |_| (429, json!({"errors": [{"code": "TOOMANYREQUESTS", "message": "slow down"}]})).into();
    // The server answers the first `count` requests for `part` with a fault.
    let faulty = |part: &'static str, count: usize, fault: Fault| {
        let (repository, seen) = (repository.clone(), AtomicUsize::new(0));
        let server = Mock::start(move |request| {
            match request.path.contains(part) && seen.fetch_add(1, Ordering::Relaxed) < count {
                true => fault(repository.answer(request)),
                false => repository.answer(request),
            }
        });
        write_source(&sandbox, &server, "ref: {semver: 1.x}");
    };
    let faults: [(_, Fault, _, _); 8] = [
        ("tags", |_| Reply::Hang, 1, "UNSOPS_FETCH_TIMEOUT"),
        ("blobs", |_| Reply::Hang, 1, "UNSOPS_FETCH_TIMEOUT"),
        ("manifests", |reply| Reply::CutOff(Box::new(reply)), 60, "cannot be pulled"),
        ("blobs", |reply| Reply::CutOff(Box::new(reply)), 60, "cannot be pulled"),
        ("blobs", |_| (200, "other bytes").into(), 60, "does not match its digest"),
        ("tags", |_| (401, "pw-echo").into(), 60, "401 Unauthorized"),
        ("blobs", |_| (401, "pw-echo").into(), 60, "401 Unauthorized"),
        ("manifests", too_busy, 60, "429 Too Many Requests"),
    ];
    for (part, fault, seconds, words) in faults {
        faulty(part, usize::MAX, fault);
        let command = format!("UNSOPS_FETCH_TIMEOUT={seconds} unsops flux cluster");
        sandbox.sh_within(Duration::from_secs(90), &command).refused(&["flux-system/blog", words]);
        assert!(snapshot(&sandbox.outside("home")).is_empty() && sandbox.tmp_is_empty(), "{words}");
    }
    for part in ["blobs", "tags"] {
        faulty(part, 2, too_busy);
        assert_eq!(version(&sandbox), "1.0.0");
    }
}

fn a_chart_is_found_by_any_tag_and_must_match_it() {
    let sandbox =
        checkout(&[("cluster/release.yaml", &release("web", "chartRef: {kind: OCIRepository, name: blog}"))]);
    write_chart(&sandbox, "../chart", "c", "1.1.0+build");
    sandbox.sh("helm package ../chart -d ..").ok();
    let (chart, mut repository) =
        (fs::read(sandbox.outside("c-1.1.0+build.tgz")).unwrap(), Repository::default());
    let digests =
        ["latest", "1.1.0_build", "0.9.0"].map(|tag| repository.push(tag, &[(CHART_LAYER, chart.clone())]));
    let server = repository.serve();
    for reference in ["", "semver: 1.x"] {
        write_source(
            &sandbox,
            &server,
            &format!("ref: {{{reference}}}\nlayerSelector: {{mediaType: {CHART_LAYER}}}"),
        );
        let objects = rendered(&sandbox, "cluster --helm");
        assert_eq!(find(&objects, "web-c")["data"]["version"], format!("1.1.0+{}", &digests[0][7..19]));
    }
    let gate = "kustomize: {patches: [{patch: '--feature-gates=DisableChartDigestTracking=true'}]}";
    sandbox.write("cluster/flux.yaml", kustomization("flux", ""));
    sandbox.write("flux/a.yaml", super::object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", gate));
    for flags in ["", "--name flux-system"] {
        let objects = rendered(&sandbox, &format!("cluster --helm {flags}"));
        assert_eq!(find(&objects, "web-c")["data"]["version"], "1.1.0+build");
    }
    write_source(&sandbox, &server, "ref: {tag: 0.9.0}");
    sandbox.sh("unsops flux cluster --helm").refused(&["`0.9.0`", "`1.1.0+build`"]);
}
