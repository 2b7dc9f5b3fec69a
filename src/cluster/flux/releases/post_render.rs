//! Does what helm-controller does to Helm's output: runs the post-renderers, and adds labels and namespaces.

use super::output::{Document, Output};
use super::release::{GROUP, PostRenderStrategy, Release};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::cluster::flux::build::generator;
use crate::cluster::flux::job::Job;
use crate::cluster::flux::spec::metadata;
use crate::helm::template::objects_in;
use crate::krm::scope::ClusterWideKinds;
use crate::krm::{Resource, annotation};
use crate::secrecy::pieces::holds_placeholder;
use crate::sops::Mode;
use crate::yaml::Node;

const FIX_FOR_THE_CHART: &str = "Flux passes a chart's output through kustomize too, so correct the chart or its values; \
                                 if a hook is the cause, set `postRenderStrategy: nohooks`";

pub fn run(
    release: &Release<'_>,
    text: &SecretString,
    strategy: PostRenderStrategy,
    job: Job<'_>,
) -> Result<Vec<Node>> {
    let Output { crds: mut objects, mut manifests, hooks } = Output::split(text.expose())?;
    for crd in &mut objects {
        metadata::add_owner(crd, GROUP, &release.name);
    }
    match strategy {
        PostRenderStrategy::Combined => {
            manifests.extend(hooks);
            objects.extend(post_rendered(manifests, release, job)?);
        }
        PostRenderStrategy::Separate => {
            objects.extend(post_rendered(manifests, release, job)?);
            objects.extend(post_rendered(hooks, release, job)?);
        }
        PostRenderStrategy::NoHooks => {
            objects.extend(post_rendered(manifests, release, job)?);
            objects.extend(hooks.into_iter().flat_map(|hook| hook.objects));
        }
    }

    let cluster_wide = ClusterWideKinds::with_those_defined_in(&objects);
    for object in &mut objects {
        let has_namespace = object.text_at(&["metadata", "namespace"]).is_some_and(|name| !name.is_empty());
        if !has_namespace && !cluster_wide.include(object) {
            object.slot("metadata").set("namespace", Node::string(release.target_namespace()));
        }
        if job.run.mode != Mode::Plaintext
            && object.any_scalar(&mut |scalar| holds_placeholder(scalar.text()))
        {
            object.annotate(annotation::REDACTED, "true");
        }
        object.sort_keys();
    }
    Ok(objects)
}

/// helm-controller sets its labels with kustomize's library, so even a release with no post-renderer is read by kustomize.
fn post_rendered(documents: Vec<Document<'_>>, release: &Release<'_>, job: Job<'_>) -> Result<Vec<Node>> {
    let has_renderers = release.post_renderers().next().is_some();
    // A whole build drops an object that is marked as local, but setting labels does not.
    let (local, built): (Vec<_>, Vec<_>) =
        documents.into_iter().partition(|document| !has_renderers && document.objects.iter().any(is_local));

    let mut objects = Vec::new();
    if !built.is_empty() {
        let texts: Vec<&str> = built.iter().map(|document| document.text).collect();
        let mut text = SecretBytes::from(texts.concat().into_bytes());
        for settings in release.post_renderers() {
            let faults_name_the_field = |fault: Diagnostic| fault.field("spec.postRenderers");
            text = kustomize(text, settings, job).map_err(|faults| faults.map(faults_name_the_field))?;
        }
        if !has_renderers {
            let advise = |fault: Diagnostic| fault.fix(FIX_FOR_THE_CHART);
            text = kustomize(text, &Node::empty_map(), job).map_err(|faults| faults.map(advise))?;
        }
        objects = objects_in(&String::from_utf8_lossy(text.expose()))?;
    }
    objects.extend(local.into_iter().flat_map(|document| document.objects));
    for object in &mut objects {
        metadata::add_common(object, &release.spec.common_metadata);
        metadata::add_owner(object, GROUP, &release.name);
    }
    Ok(objects)
}

fn kustomize(resources: SecretBytes, settings: &Node, job: Job<'_>) -> Result<SecretBytes> {
    let (patches, images) = (generator::patches(settings), generator::images(settings));
    let mut kustomization = Node::map([("patches", Node::list(patches)), ("images", Node::list(images))]);
    generator::keep_order(&mut kustomization);
    job.run.renderer.transform(resources, kustomization)
}

fn is_local(object: &Node) -> bool {
    object.annotation(annotation::LOCAL_CONFIG).is_some_and(|value| value != "false")
}
