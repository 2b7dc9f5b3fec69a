//! Does what helm-controller does to Helm's output: runs the post-renderers, and adds labels.

use super::release::{GROUP, Release};
use crate::base::diagnostic::Result;
use crate::base::secret::SecretString;
use crate::base::warnings::Warnings;
use crate::cluster::flux::build::generator;
use crate::cluster::flux::fault;
use crate::cluster::flux::job::Job;
use crate::cluster::flux::spec::metadata;
use crate::krm::{Resource, annotation, resources_in};
use crate::sops::{Mode, placeholders_in};
use crate::yaml::{self, Integers, Layout, Node, Options, decode_base64};

pub fn run(
    release: &Release<'_>,
    text: &SecretString,
    job: Job<'_>,
    warnings: &Warnings,
) -> Result<Vec<Node>> {
    // Helm installs the files under `crds` by themselves, so no post-renderer sees them.
    let (mut objects, mut templated, mut is_crd) = (Vec::new(), Vec::new(), false);
    for piece in yaml::split_documents(text.expose()) {
        if let Some(source) = piece.lines().take(2).find_map(|line| line.strip_prefix("# Source: ")) {
            is_crd = source.split('/').skip(1).step_by(2).find(|folder| *folder != "charts") == Some("crds");
        }
        if is_crd {
            objects.extend(read(piece)?);
        } else {
            templated.extend(read(piece)?);
        }
    }

    let renderers = release.object.at(&["spec", "postRenderers"]).map(Node::items).unwrap_or_default();
    for settings in renderers.iter().filter_map(|renderer| renderer.get("kustomize")) {
        warnings.add(generator::dropped_fields(settings, "spec.postRenderers"));
        let (patches, images) = (generator::patches(settings), generator::images(settings));
        let mut kustomization = Node::map([("patches", Node::list(patches)), ("images", Node::list(images))]);
        generator::keep_order(&mut kustomization);
        let resources = yaml::emit_stream(&templated, Layout::Kustomize).into_bytes();
        let output = job.run.renderer.transform(resources, kustomization);
        let output = output.map_err(|faults| faults.map(|fault| fault.field("spec.postRenderers")))?;
        templated = read(&String::from_utf8_lossy(output.expose()))?;
    }

    for object in &mut templated {
        metadata::add_common(object, &release.spec.common_metadata);
    }
    objects.append(&mut templated);
    for object in &mut objects {
        metadata::add_owner(object, GROUP, &release.name);
        if job.run.mode != Mode::Plaintext && object.any_scalar(&mut |scalar| is_redacted(scalar.text())) {
            object.annotate(annotation::REDACTED, "true");
        }
        object.sort_keys();
    }
    Ok(objects)
}

/// The parser's own message is dropped, since it may quote a value.
fn read(text: &str) -> Result<Vec<Node>> {
    let parse = || {
        let mut documents = yaml::parse_with(text, Options::AS_GO_READS).ok()?;
        documents.iter_mut().try_for_each(|document| yaml::through_json(document, Integers::Exact)).ok()?;
        let objects: Vec<Node> = documents.iter().flat_map(resources_in).cloned().collect();
        objects.iter().all(|object| !object.kind().is_empty()).then_some(objects)
    };
    let fault = fault::error("the chart gives a document that is not a Kubernetes object");
    parse().ok_or_else(|| fault.fix("give each document an `apiVersion` and a `kind`").into())
}

/// A chart puts most secrets through `b64enc`.
fn is_redacted(text: &str) -> bool {
    let has_placeholder = |text: &str| placeholders_in(text).next().is_some();
    has_placeholder(text)
        || decode_base64(text).is_some_and(|bytes| has_placeholder(&String::from_utf8_lossy(bytes.expose())))
}
