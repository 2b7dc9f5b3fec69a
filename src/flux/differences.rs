//! Warns of what unsops renders and Flux would not.
//!
//! Before a build, Flux decrypts only the files under `patches` and `secretGenerator`. After the build, it decrypts
//! each object that still has its `sops` block.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::fault::{self, named};
use super::generator;
use super::kustomization::Kustomization;
use crate::base::diagnostic::{Diagnostic, Report, Result};
use crate::base::warnings::Warnings;
use crate::krm::{Resource, Selector, resources_in};
use crate::kustomize::generate::{Kind, key_and_path};
use crate::kustomize::tree::{EncryptedFiles, GeneratorSources, Layer, Role, Tree};
use crate::render::plaintext;
use crate::sops::{Decrypted, EncryptedFile, Opener};
use crate::yaml::Node;

/// Adds the warnings for a tree that has rendered, and returns the names of its encrypted files.
pub fn warn(tree: &Tree, opener: Opener<'_>) -> Result<Vec<String>> {
    for function in &tree.functions {
        let warning =
            fault::warning("Flux runs no function, so it fails on the kustomization that lists this config");
        let fix = "remove the config, and list its files under `resources` or `secretGenerator`, which Flux decrypts";
        opener.warnings.add(warning.file(&tree.files[function.file].name).fix(fix));
    }
    let encrypted = EncryptedFiles::find(tree, &|_| false)?;
    let followed = folders_that_flux_follows(tree);
    for layer in &tree.layers {
        let is_followed = followed.contains(layer.folder.as_path()) && !layer.fields.is_built_in;
        opener.warnings.add(inputs_that_stay_encrypted(tree, layer, is_followed, &encrypted));
    }
    warn_of_patches(tree, &encrypted, opener);
    Ok(encrypted.all().iter().map(|file| file.name.clone()).collect())
}

/// The warnings that depend on the parts of a spec that kustomize does not see.
pub fn of_spec(kustomization: &Kustomization, encrypted_files: &[String]) -> Report {
    let mut warnings = Report::default();
    // The real spec of a stand-in is not known.
    let decrypts = kustomization.is_stand_in
        || kustomization.spec.as_ref().is_ok_and(|spec| spec.decryption.provider == "sops");
    if !decrypts && let [first, others @ ..] = encrypted_files {
        let files = match others.len() {
            0 => "this file is".to_owned(),
            count => format!("this file and {count} more are"),
        };
        let cause = format!(
            "{files} encrypted, but the Kustomization has no decryption.provider, so Flux decrypts nothing"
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
    let mut check = |path: &str, reason: &str, fix: &str| {
        if let Some(file) = tree.files.find(&layer.folder, path).and_then(|file| encrypted.get(file)) {
            let cause =
                format!("Flux does not decrypt this file before the build, since it is listed {reason}");
            warnings.add(fault::warning(cause).file(&file.name).fix(fix));
        }
    };
    let out_of_reach = "in a transformer's config, a remote base or a folder under bases";
    let bring_in_reach = "list it in a local kustomization, and that under `resources`";
    for (kind, generator) in layer.fields.generator_sources() {
        for path in paths_of(generator) {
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
    for path in layer.fields.patches.iter().filter_map(|patch| patch.path.as_ref()).filter(|_| !is_followed) {
        check(path, out_of_reach, bring_in_reach);
    }
    warnings
}

fn paths_of(generator: &GeneratorSources) -> impl Iterator<Item = &str> {
    let files = generator.files.iter().filter_map(|entry| Some(key_and_path(entry).ok()?.1));
    generator.envs.iter().chain(&generator.env).map(String::as_str).chain(files)
}

/// An encrypted resource, in plaintext.
struct Base<'a> {
    resource: Node,
    file: &'a EncryptedFile,
}

/// Flux merges a patch's plaintext into the ciphertext of its base. sops then fails on any value that is in clear
/// where the base's rule calls for a token.
fn warn_of_patches(tree: &Tree, encrypted: &EncryptedFiles, opener: Opener<'_>) {
    // The render has opened these files and has given their warnings.
    let quiet = Warnings::default();
    let manifests = |file: &Arc<EncryptedFile>| {
        let opened: Result<Arc<Decrypted>> = Opener { warnings: &quiet, ..opener }.open(file);
        let documents = opened.and_then(|opened| plaintext::manifests(&opened, &quiet)).unwrap_or_default();
        documents.iter().flat_map(resources_in).cloned().collect::<Vec<Node>>()
    };
    let mut patches = Vec::new();
    for layer in &tree.layers {
        for entry in &layer.fields.patches {
            let file = entry.path.as_ref().and_then(|path| tree.files.find(&layer.folder, path));
            patches.extend(file.and_then(|file| encrypted.get(file)).map(|file| (file, &entry.target)));
        }
    }
    if patches.is_empty() {
        return;
    }

    let mut bases: HashMap<String, Vec<Base<'_>>> = HashMap::new();
    let resources = tree.files.all().iter().filter(|file| file.has_role(Role::Resource));
    for file in resources.filter_map(|file| encrypted.get(file.id)) {
        for resource in manifests(file) {
            bases.entry(resource.name().to_owned()).or_default().push(Base { resource, file });
        }
    }
    for (file, target) in patches {
        let selector = target.as_ref().and_then(|target| Selector::new(target).ok());
        for patch in manifests(file) {
            let targets: Vec<&Base<'_>> = match &selector {
                Some(selector) => {
                    bases.values().flatten().filter(|base| selector.matches(&base.resource)).collect()
                }
                None => bases
                    .get(patch.name())
                    .into_iter()
                    .flatten()
                    .filter(|base| base.resource.kind() == patch.kind())
                    .collect(),
            };
            let is_broken =
                |base: &&Base<'_>| base.file.metadata().any(|metadata| metadata.rule.selects_any(&patch));
            if let Some(base) = targets.into_iter().filter(is_broken).min_by_key(|base| &base.file.name) {
                opener.warnings.add(both_encrypted(file, base));
            }
        }
    }
}

fn both_encrypted(patch: &EncryptedFile, base: &Base<'_>) -> Diagnostic {
    let cause = format!(
        "this patch and its base, {}, are both encrypted, and Flux cannot decrypt what they give together",
        named(base.resource.title().unwrap_or_default())
    );
    fault::warning(cause)
        .file(&patch.name)
        .fix(format!("keep all of the object's secrets in one file: this one, or {}", base.file.name))
}
