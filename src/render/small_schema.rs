//! Decides whether a build gets the small schema, which holds only the merge keys, in place of kustomize's own.

use crate::kustomize::tree::{EncryptedFiles, Layer, Origin, Role, SourceFile, Tree};
use crate::yaml::Node;

/// The name of the schema in the mirror. It lies beside the top kustomization, where the load restrictor allows it.
pub const FILE_NAME: &str = ".unsops-openapi.json";

/// The value of a kustomization's `openapi` that loads the schema.
pub fn reference() -> Node {
    Node::map([("path", Node::string(FILE_NAME))])
}

/// Whether a build of `tree` alone is to load this schema, which its top kustomization must be rewritten to do.
pub fn is_wanted_for(tree: &Tree) -> bool {
    // Without a patch, kustomize parses no schema.
    let has_patches = tree
        .layers
        .iter()
        .any(|layer| !layer.fields.patches.is_empty() || !layer.fields.patches_strategic_merge.is_empty());
    // The rewrite would show if a generator read the file too, and would hide kustomize's error for an empty first document.
    let top = &tree.files[tree.top().file];
    let can_rewrite_top = top.roles.iter().all(|role| *role == Role::Settings)
        && top.settings.first().is_some_and(Node::is_map);
    has_patches && can_rewrite_top && changes_nothing_in(tree)
}

/// Whether `tree` is known to give the same output with this schema as with kustomize's own.
pub fn changes_nothing_in(tree: &Tree) -> bool {
    let Ok(encrypted) = EncryptedFiles::find(tree) else { return false };
    let has_own_schema = |layer: &Layer| layer.fields.names.iter().any(|name| name == "openapi");
    // unsops cannot read beforehand what another program will print, and that program could see the schema's file.
    let runs_other_programs =
        tree.has_other_functions() || tree.layers.iter().any(|layer| layer.fields.has_helm_charts());
    // A folder of configs may have had a schema of its own.
    let is_in_the_way =
        |file: &SourceFile| file.origin == Origin::RenderedConfigs || file.path.ends_with(FILE_NAME);
    !runs_other_programs
        && !tree.layers.iter().any(has_own_schema)
        && !tree.files.all().iter().any(|file| is_in_the_way(file) || may_name_a_type(file, &encrypted))
}

/// A YAML comment such as `# {"$ref": "#/definitions/io.k8s..."}` gives a field a type of the built-in schema.
/// The schema is chosen before any file is decrypted, so each comment that is encrypted counts as such a one.
fn may_name_a_type(file: &SourceFile, encrypted: &EncryptedFiles) -> bool {
    if !file.is_manifest() && !file.has_role(Role::Settings) {
        return false;
    }
    let is_encrypted_whole = encrypted.get(file.id).is_some_and(|file| file.is_envelope());
    file.mentions("#/definitions/io.k8s.") || file.mentions(",type:comment]") || is_encrypted_whole
}
