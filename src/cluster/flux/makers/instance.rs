//! Makes the root Kustomization and its source from a FluxInstance's `sync`.
//!
//! The operator installs Flux's controllers too. Those come from its own image, so they are not rendered.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::cluster::Maker;
use crate::cluster::flux::build::generator;
use crate::cluster::flux::job::Job;
use crate::cluster::flux::spec::kinds::{BUCKET, GIT_REPOSITORY, OCI_REPOSITORY};
use crate::cluster::flux::spec::kustomization::{GROUP, KIND};
use crate::krm::{Resource, Selector, Target, resources_as_json};
use crate::yaml::{self, Layout, Node, Scalar};

pub fn root_and_source(instance: &Maker, job: Job<'_>) -> Result<Vec<Node>> {
    let Some(sync) = instance.object.at(&["spec", "sync"]).filter(|sync| sync.is_map()) else {
        return Ok(Vec::new());
    };
    let objects = unpatched(sync, &instance.reference.name.namespace);
    let mut patches = instance.object.at(&["spec", "kustomize"]).map(generator::patches).unwrap_or_default();
    patches.retain(|patch| objects.iter().any(|object| may_apply(patch, object)));
    if patches.is_empty() {
        return Ok(objects.into());
    }
    let mut settings = Node::map([("patches", Node::list(patches))]);
    generator::keep_order(&mut settings);
    let patched =
        job.run.renderer.transform(yaml::emit_stream(&objects, Layout::Kustomize).into_bytes(), settings);
    let patched =
        patched.map_err(|faults| faults.map(|fault: Diagnostic| fault.field("spec.kustomize.patches")))?;
    resources_as_json(&String::from_utf8_lossy(patched.expose()))
}

fn unpatched(sync: &Node, namespace: &str) -> [Node; 2] {
    let text = |key: &str, default: &str| {
        Node::string(sync.text_at(&[key]).filter(|text| !text.is_empty()).unwrap_or(default))
    };
    let object = |api_version: &str, kind: Node, spec: Node| {
        let metadata = Node::map([("name", text("name", namespace)), ("namespace", Node::string(namespace))]);
        Node::map([
            ("apiVersion", Node::string(api_version)),
            ("kind", kind),
            ("metadata", metadata),
            ("spec", spec),
        ])
    };
    let mut source = match sync.text_at(&["kind"]).unwrap_or(GIT_REPOSITORY) {
        BUCKET => Node::map([("bucketName", text("ref", "")), ("endpoint", text("url", ""))]),
        OCI_REPOSITORY => {
            Node::map([("ref", Node::map([("tag", text("ref", ""))])), ("url", text("url", ""))])
        }
        _ => Node::map([("ref", Node::map([("name", text("ref", ""))])), ("url", text("url", ""))]),
    };
    source.set("interval", text("interval", "1m"));
    if let Some(name) = sync.get("pullSecret") {
        source.set("secretRef", Node::map([("name", name.clone())]));
    }
    if let Some(provider) = sync.get("provider") {
        source.set("provider", provider.clone());
    }
    let root = Node::map([
        ("interval", Node::string("10m0s")),
        ("path", text("path", "")),
        ("prune", Scalar::plain("true").into()),
        ("sourceRef", Node::map([("kind", text("kind", GIT_REPOSITORY)), ("name", text("name", namespace))])),
    ]);
    [
        object("source.toolkit.fluxcd.io/v1", text("kind", GIT_REPOSITORY), source),
        object(&format!("{GROUP}/v1"), Node::string(KIND), root),
    ]
}

/// Most patches are for the controllers, and kustomize would refuse one that names an object which is not there.
fn may_apply(patch: &Node, object: &Node) -> bool {
    let Some(target) = patch.get("target").filter(|target| target.is_map()) else {
        let documents = yaml::parse(patch.text_at(&["patch"]).unwrap_or_default()).unwrap_or_default();
        return documents.iter().any(|document| document.kind() == object.kind());
    };
    let kind = target.text_at(&["kind"]).unwrap_or_default().to_owned();
    Selector::new(&Target { kind, ..Target::default() }).map_or(true, |selector| selector.matches(object))
}
