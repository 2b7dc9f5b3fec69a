//! Names the kinds that a render follows, apart from the Kustomization.

use crate::krm::Resource;
use crate::yaml::Node;

pub const ARTIFACT_GENERATOR: &str = "ArtifactGenerator";
pub const BUCKET: &str = "Bucket";
pub const EXTERNAL_ARTIFACT: &str = "ExternalArtifact";
pub const FLUX_INSTANCE: &str = "FluxInstance";
pub const GIT_REPOSITORY: &str = "GitRepository";
pub const HELM_CHART: &str = "HelmChart";
pub const HELM_RELEASE: &str = "HelmRelease";
pub const HELM_REPOSITORY: &str = "HelmRepository";
pub const INPUT_PROVIDER: &str = "ResourceSetInputProvider";
pub const OCI_REPOSITORY: &str = "OCIRepository";
pub const RESOURCE_SET: &str = "ResourceSet";

/// The `apiVersion` of each of Flux's and Flux Operator's kinds holds one of these.
pub const API_VERSION_MARKS: [&str; 2] = ["fluxcd.io/v", "fluxcd.controlplane.io/v"];

pub fn is_of_flux(object: &Node) -> bool {
    API_VERSION_MARKS.iter().any(|mark| object.api_version().contains(mark))
}

/// Whether a controller makes further objects from `object`.
pub fn is_maker(object: &Node) -> bool {
    is_of_flux(object) && [HELM_RELEASE, RESOURCE_SET, FLUX_INSTANCE].contains(&object.kind())
}

/// Whether a controller makes objects from `object` that others may read, and that have other kinds or names.
pub fn leads_to_other_names(object: &Node) -> bool {
    is_maker(object)
        || matches!(
            object.kind(),
            ARTIFACT_GENERATOR | "ExternalSecret" | "ClusterExternalSecret" | "SealedSecret"
        )
}

/// Whether rendering another object may depend on `object`.
pub fn is_read_by_others(object: &Node) -> bool {
    match (&*object.gvk().group, object.kind()) {
        ("", "Secret" | "ConfigMap")
        | ("source.toolkit.fluxcd.io", _)
        | ("source.extensions.fluxcd.io", ARTIFACT_GENERATOR)
        | ("fluxcd.controlplane.io", FLUX_INSTANCE | INPUT_PROVIDER)
        | ("external-secrets.io", "ExternalSecret" | "ClusterExternalSecret")
        | ("bitnami.com", "SealedSecret") => true,
        // These tell the version of Flux.
        ("", "Namespace") | ("apps", "Deployment") => {
            object.text_at(&["metadata", "labels", "app.kubernetes.io/part-of"]) == Some("flux")
        }
        _ => false,
    }
}
