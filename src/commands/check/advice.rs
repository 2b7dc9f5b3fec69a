//! Fits the commands that findings suggest to the tree, so that they work as printed from the working folder.

use std::path::Path;

use crate::base::text::shell_path;
use crate::kustomize::tree::{Layer, Tree};
use crate::sops::creation_rules::CreationRules;

/// sops refuses a file that no creation rule matches. For such a file, this is a `SOPS_CONFIG` that has no rules.
pub fn bypass(path: &Path, rules: &CreationRules<'_>) -> Option<String> {
    rules.would_stop_sops(path).then(|| "/dev/null".to_owned())
}

/// `unsops build` for the top folder of `tree`, with the flags that the tree is known to need.
pub fn build_command(tree: &Tree) -> String {
    let mut command = "unsops build ".to_owned();
    if tree.layers.iter().any(|layer| layer.fields.has_helm_charts()) {
        command += "--enable-helm ";
    }
    let reads_outside = |layer: &Layer| {
        let mut files =
            layer.fields.content_entries().filter_map(|entry| tree.files.find(&layer.folder, entry));
        files.any(|file| !tree.files[file].path.starts_with(&layer.folder))
    };
    if tree.layers.iter().any(reads_outside) {
        command += "--load-restrictor LoadRestrictionsNone ";
    }
    command + &shell_path(&tree.loader.name(&tree.top().folder))
}
