//! Decides whether a build gets the small schema, which holds only the merge keys, in place of kustomize's own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use memchr::memmem;

use super::options::Kustomize;
use crate::kustomize::patch::SMALL_SCHEMA_VERSIONS;
use crate::kustomize::tree::{Origin, Role, SourceFile, Tree};
use crate::process::Supervisor;
use crate::yaml::Node;

/// The name of the schema in the mirror. It lies beside the top kustomization, where the load restrictor allows it.
pub const FILE_NAME: &str = ".unsops-openapi.json";

/// The value of a kustomization's `openapi` that loads the schema.
pub fn reference() -> Node {
    Node::map([("path", Node::string(FILE_NAME))])
}

/// Whether `tree` would have kustomize parse its own schema, and can load this one instead.
pub fn suits(tree: &Tree) -> bool {
    let has_patches = tree
        .layers
        .iter()
        .any(|layer| !layer.fields.patches.is_empty() || !layer.fields.patches_strategic_merge.is_empty());
    // The top kustomization is rewritten, which would show if a generator read it too.
    let is_top_only_settings = tree.files[tree.top().file].roles.iter().all(|role| *role == Role::Settings);
    has_patches && is_top_only_settings && is_enough_for(tree)
}

/// Whether `tree` uses a schema for nothing but the merge keys.
pub fn is_enough_for(tree: &Tree) -> bool {
    let has_own_schema =
        tree.layers.iter().any(|layer| layer.fields.names.iter().any(|name| name == "openapi"));
    !has_own_schema && !tree.files.all().iter().any(may_need_more)
}

/// A comment can refer to any type of the built-in schema, and a folder of configs may have had a schema of its own.
fn may_need_more(file: &SourceFile) -> bool {
    matches!(file.origin, Origin::RenderedConfigs)
        || file.path.ends_with(FILE_NAME)
        || memmem::find(&file.bytes, b"#/definitions/io.k8s.").is_some()
}

/// Asks each program for its version once.
#[derive(Default)]
pub struct Versions(Mutex<HashMap<PathBuf, bool>>);

impl Versions {
    pub fn is_tested(&self, kustomize: &Kustomize, supervisor: &Supervisor) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(kustomize.program.clone()).or_insert_with(|| {
            kustomize.version(supervisor).is_some_and(|version| SMALL_SCHEMA_VERSIONS.contains(&&*version))
        })
    }
}
