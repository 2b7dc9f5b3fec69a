//! Writes the commands that a finding suggests, so that they work as printed from the working folder.

use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::loader::Loader;
use crate::base::text::shell_path;
use crate::kustomize::tree::{Layer, Tree};
use crate::sops::creation_rules::{CreationRule, CreationRules};

/// Runs each of `commands` on the file at `path`, where sops will find `rule`.
///
/// sops looks for `.sops.yaml` from its working folder, and not from the file.
pub fn under_rule(commands: &[String], path: &Path, rule: &CreationRule, loader: &Loader) -> String {
    let (start, file) = match rule.found_from().filter(|folder| *folder != loader.working_dir()) {
        Some(folder) => {
            let inside = path.strip_prefix(folder).unwrap_or(path);
            (format!("(cd {} && ", shell_path(&loader.name(folder))), inside.display().to_string())
        }
        None => (String::new(), loader.name(path)),
    };
    let commands: Vec<String> =
        commands.iter().map(|command| format!("{command} {}", shell_path(&file))).collect();
    let end = if start.is_empty() { "" } else { ")" };
    start + &commands.join(" && ") + end
}

/// sops refuses a file that no creation rule matches. For such a file, this has the fix run sops without rules.
pub fn bypass_creation_rules(
    mut finding: Diagnostic,
    rules: &CreationRules<'_>,
    loader: &Loader,
) -> Diagnostic {
    if let (Some(file), Some(fix)) = (&finding.file, &mut finding.fix)
        && rules.would_stop_sops(&files::clean(&loader.working_dir().join(file)))
    {
        *fix = fix.replacen("run `sops ", "run `SOPS_CONFIG=/dev/null sops ", 1);
    }
    finding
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
