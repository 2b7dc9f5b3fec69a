//! Recognises a *leaf*: a Kustomization that is sure to lead to no other, and to set nothing for the whole cluster.
//!
//! A review need not build a leaf whose inputs are unchanged, unless another Kustomization reads one of its objects.

use std::collections::HashSet;

use crate::cluster::flux::spec::kinds::{
    self, ARTIFACT_GENERATOR, FLUX_INSTANCE, INPUT_PROVIDER, RESOURCE_SET,
};
use crate::cluster::flux::spec::kustomization::KIND;
use crate::cluster::operators::{self, SECRET_MAKERS};
use crate::krm::Resource;
use crate::kustomize::tree::{Outline, Tree};
use crate::yaml::Node;

/// These kinds make other objects, or are looked for by more than their names.
const FAR_REACHING: [&str; 6] =
    [KIND, RESOURCE_SET, FLUX_INSTANCE, INPUT_PROVIDER, ARTIFACT_GENERATOR, kinds::GIT_REPOSITORY];

pub struct Leaf {
    /// The kind and name of each object, as the files have them.
    pub objects: HashSet<(String, String)>,
    /// The kinds of the objects that may end up with other names.
    pub renamed_kinds: HashSet<String>,
}

impl Leaf {
    pub fn of(tree: &Tree) -> Option<Self> {
        // A reflector looks for its originals in every namespace.
        let is_reflected =
            tree.files.all().iter().any(|file| operators::REFLECTORS.iter().any(|name| file.mentions(name)));
        let Outline { resources, may_rename } = Outline::of(tree).filter(|_| !is_reflected)?;
        let mut leaf = Self { objects: HashSet::new(), renamed_kinds: HashSet::new() };
        for resource in &resources {
            let (kind, name) = (resource.kind(), resource.name());
            if kind.contains('$') || FAR_REACHING.contains(&kind) || installs_flux(resource) {
                return None;
            }
            if SECRET_MAKERS.contains(&kind) {
                // A patch or a variable may give its Secret another name.
                leaf.renamed_kinds.insert("Secret".to_owned());
                leaf.objects.extend(
                    operators::secret_of(resource)
                        .map(|secret| ("Secret".to_owned(), secret.name().to_owned())),
                );
            } else if may_rename || name.contains('$') {
                leaf.renamed_kinds.insert(kind.to_owned());
            }
            leaf.objects.insert((kind.to_owned(), name.to_owned()));
        }
        Some(leaf)
    }
}

fn installs_flux(resource: &Node) -> bool {
    matches!(resource.kind(), "Namespace" | "Deployment") && kinds::is_read_by_others(resource)
}
