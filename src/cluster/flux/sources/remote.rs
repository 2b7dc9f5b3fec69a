//! Reads from a source's spec what there is to fetch, and with which login.

use crate::cluster::flux::spec::kustomization::DataKind;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::{Name, Reference, data_of};
use crate::git::refs::{BRANCHES, Revision, TAGS};
use crate::git::snapshot::Source;
use crate::oci::{self, Form, Login};
use crate::yaml::Node;

/// What the GitRepository with `spec` asks for. Of several refs, the most exact one counts.
pub fn git_source(spec: &Node) -> Source {
    let field = |name| spec.text_at(&["ref", name]).filter(|text| !text.is_empty()).map(str::to_owned);
    let revision = (field("commit").map(Revision::Commit))
        .or(field("name").map(|name| Revision::Ref(name.trim_end_matches("^{}").to_owned())))
        // Flux's API reference has a range outrank a tag, but its code does not.
        .or(field("tag").map(|tag| Revision::Ref(format!("{TAGS}{tag}"))))
        .or(field("semver").map(Revision::Range))
        .unwrap_or_else(|| {
            Revision::Ref(format!("{BRANCHES}{}", field("branch").as_deref().unwrap_or("master")))
        });
    Source {
        url: address_in(spec).to_owned(),
        revision,
        has_submodules: spec.text_at(&["recurseSubmodules"]) == Some("true"),
        has_links: false,
    }
}

/// What the OCIRepository with `spec` asks for.
pub fn oci_artifact(spec: &Node, form: Form) -> oci::Artifact {
    let field = |name| spec.text_at(&["ref", name]).filter(|text| !text.is_empty()).map(str::to_owned);
    let range = |range| oci::Version::Range { range, filter: field("semverFilter").unwrap_or_default() };
    let version = (field("digest").map(oci::Version::Digest))
        .or(field("semver").map(range))
        .unwrap_or_else(|| oci::Version::Tag(field("tag").unwrap_or_else(|| "latest".to_owned())));
    oci::Artifact {
        address: address_in(spec).to_owned(),
        is_plain_http: spec.text_at(&["insecure"]) == Some("true"),
        version,
        media_type: spec.text_at(&["layerSelector", "mediaType"]).unwrap_or_default().to_owned(),
        form,
    }
}

pub fn address_in(spec: &Node) -> &str {
    spec.text_at(&["url"]).unwrap_or_default().trim_end_matches('/')
}

/// The Secret that holds the login of the source called `name`, which has `spec`.
pub fn login_secret(name: &Name, spec: &Node) -> Option<Reference> {
    Some(DataKind::Secret.beside(name, spec.text_at(&["secretRef", "name"])?))
}

pub fn login_in(secret: Option<&Reference>, objects: &Objects) -> Login {
    let data = secret.and_then(|secret| data_of(objects.get(secret)?).ok());
    data.map(|data| Login::in_secret(&data)).unwrap_or_default()
}
