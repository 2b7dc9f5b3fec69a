//! Warns of what unsops renders and Flux would not.
//!
//! Before a build, Flux decrypts only the files under `patches` and `secretGenerator`. After the build, it decrypts
//! each object that still has its `sops` block.

use std::collections::HashSet;
use std::path::Path;

use super::{generator, undecryptable};
use crate::base::diagnostic::{Report, Result};
use crate::base::secret::SecretString;
use crate::base::wording::wording;
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::kustomize::generate::Kind;
use crate::kustomize::tree::{EncryptedFiles, Layer, Tree};
use crate::sops::Opener;

/// Adds the warnings for a tree that has rendered to `output`, and returns the names of its encrypted files.
pub fn warn(tree: &Tree, output: &SecretString, opener: Opener<'_>) -> Result<Vec<String>> {
    for function in &tree.functions {
        let warning =
            fault::warning("Flux runs no function, so it fails on the kustomization that lists this config");
        let fix = "remove the config, and list its files under `resources` or `secretGenerator`, which Flux decrypts";
        opener.warnings.add(warning.file(&tree.files[function.file].name).fix(fix));
    }
    let encrypted = EncryptedFiles::find(tree)?;
    let followed = folders_that_flux_follows(tree);
    for layer in &tree.layers {
        let is_followed = followed.contains(layer.folder.as_path()) && !layer.fields.is_built_in;
        opener.warnings.add(inputs_that_stay_encrypted(tree, layer, is_followed, &encrypted));
    }
    opener.warnings.add(undecryptable::warnings(tree, &encrypted, output, opener));
    Ok(encrypted.all().iter().map(|file| file.name.clone()).collect())
}

/// The warnings that depend on the parts of a spec that kustomize does not see.
pub fn of_spec(kustomization: &Kustomization, encrypted_files: &[String]) -> Report {
    let mut warnings = Report::default();
    // The real spec of a stand-in is not known.
    if !kustomization.is_stand_in
        && !kustomization.decrypts()
        && let [first, others @ ..] = encrypted_files
    {
        let files = match others.len() {
            0 => "this file is".into(),
            count => wording("this file and {} more are", [count.into()]),
        };
        let cause = wording(
            "{} encrypted, but the Kustomization has no decryption.provider, so Flux decrypts nothing",
            [files],
        );
        warnings.add(fault::warning(cause).file(first).fix("set `spec.decryption.provider: sops`"));
    }
    warnings.add(generator::dropped_fields(&kustomization.node, "spec"));
    warnings
}

/// Flux looks for encrypted files in the local folders under `resources` and `components`, but not under `bases`.
fn folders_that_flux_follows(tree: &Tree) -> HashSet<&Path> {
    let mut followed = HashSet::from([tree.top().folder.as_path()]);
    // A layer comes after those that it builds on.
    for layer in tree.layers.iter().rev() {
        if followed.contains(layer.folder.as_path()) {
            let resources = layer.bases.iter().filter(|child| !layer.fields.bases.contains(&child.entry));
            let folders = resources.chain(&layer.components).map(|child| child.folder.as_path());
            followed.extend(folders.filter(|folder| !tree.is_remote(folder)));
        }
    }
    followed
}

fn inputs_that_stay_encrypted(
    tree: &Tree,
    layer: &Layer,
    is_followed: bool,
    encrypted: &EncryptedFiles,
) -> Report {
    let mut warnings = Report::default();
    let mut check = |path: &str, reason: &'static str, fix: &str| {
        if let Some(file) = tree.files.find(&layer.folder, path).and_then(|file| encrypted.get(file)) {
            let cause = wording(
                "Flux does not decrypt this file before the build, since it is listed {}",
                [reason.into()],
            );
            warnings.add(fault::warning(cause).file(&file.name).fix(fix));
        }
    };
    let out_of_reach = "in a transformer's config, a remote base or a folder under bases";
    let bring_in_reach = "list it in a local kustomization, and that under `resources`";
    for (kind, generator) in layer.fields.generator_sources() {
        for path in generator.paths() {
            match kind {
                Kind::ConfigMap => check(path, "under configMapGenerator", "use a `secretGenerator`"),
                Kind::Secret if !is_followed => check(path, out_of_reach, bring_in_reach),
                Kind::Secret => {}
            }
        }
    }
    for entry in &layer.fields.patches_strategic_merge {
        check(entry.expose(), "under patchesStrategicMerge", "list it under `patches`, as `- path: FILE`");
    }
    if !is_followed {
        for path in layer.fields.patches.iter().filter_map(|patch| patch.path.as_ref()) {
            check(path, out_of_reach, bring_in_reach);
        }
    }
    warnings
}
