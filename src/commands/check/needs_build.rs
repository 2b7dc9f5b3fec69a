//! Notes the files on which plain kustomize stops while they are encrypted, before any function can run.
//!
//! These are hints, not a complete list. Each kustomization is looked at alone, so the cost is linear.

use std::path::Path;

use super::advice;
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity};
use crate::commands::Context;
use crate::krm::{Resource, resources_in};
use crate::kustomize::patch::DIRECTIVE;
use crate::kustomize::scan;
use crate::kustomize::tree::{Depth, EncryptedFiles, Role, SourceFile, Start, Tree, Walker};
use crate::sops::{EncryptedFile, METADATA_KEY, Syntax};

/// The notes for the kustomization in `folder`. One that cannot be read at all is not this command's concern.
pub fn notes(folder: &Path, context: &Context) -> Report {
    let walker = Walker::local(&context.loader, context.keyless_opener(), Depth::TopOnly);
    let Ok(tree) = walker.walk(Start::Target(folder.to_owned())) else { return Report::default() };
    let Ok(encrypted) = EncryptedFiles::find(&tree) else { return Report::default() };
    let mut causes = second_env_files(&tree, &encrypted);
    for file in tree.files.all() {
        causes.extend(
            encrypted
                .get(file.id)
                .and_then(|stored| why_unreadable(file, stored, &tree))
                .map(|cause| (file, cause)),
        );
    }
    let fix = format!(
        "render with `{}`, or list that folder under the `resources` of a Decrypt config",
        advice::build_command(&tree)
    );
    let note = |(file, cause): (&SourceFile, &str)| {
        Diagnostic::error(Code::NeedsBuild, cause).severity(Severity::Note).file(&file.name).fix(&fix)
    };
    causes.into_iter().map(note).collect()
}

fn second_env_files<'a>(tree: &'a Tree, encrypted: &EncryptedFiles) -> Vec<(&'a SourceFile, &'static str)> {
    let cause = "a generator's second encrypted dotenv file repeats the `sops_` keys of its first";
    let mut causes = Vec::new();
    for layer in &tree.layers {
        for (_, generator) in layer.fields.generator_sources() {
            let envs = generator
                .envs
                .iter()
                .chain(&generator.env)
                .filter_map(|path| tree.files.find(&layer.folder, path));
            causes.extend(
                envs.filter(|file| encrypted.contains(*file)).skip(1).map(|file| (&tree.files[file], cause)),
            );
        }
    }
    causes
}

fn why_unreadable(file: &SourceFile, stored: &EncryptedFile, tree: &Tree) -> Option<&'static str> {
    if file.has_role(Role::Env) && stored.syntax != Syntax::Dotenv {
        return Some("this file is listed under `envs`, but is not encrypted as dotenv");
    }
    if file.id == tree.top().file {
        return Some("kustomize cannot read an encrypted kustomization");
    }
    if !file.is_manifest() {
        return None;
    }
    let resources = || stored.documents.iter().flat_map(resources_in);
    let mut encrypted_fields = resources().flat_map(scan::encrypted_fields);
    let top = &tree.top().fields;
    let renames = [&top.namespace, &top.name_prefix, &top.name_suffix].iter().any(|field| !field.is_empty());
    if stored.is_envelope() {
        Some("this manifest or patch is encrypted as one value, so kustomize cannot read it")
    } else if stored
        .documents
        .iter()
        .any(|document| document.entries().len() == 1 && document.get(METADATA_KEY).is_some())
    {
        Some(
            "sops has given an empty document a `sops` block, as after a last `---`, and kustomize stops on it",
        )
    } else if encrypted_fields.any(|(path, _)| path.last().and_then(|step| step.key()) == Some(DIRECTIVE)) {
        Some("kustomize must read the `$patch` directive, and it is encrypted")
    } else if (file.has_role(Role::Patch) || renames)
        && resources().any(|resource| resource.hidden_identity().is_some())
    {
        Some("kustomize needs the kind and name of this resource, and they are encrypted")
    } else {
        None
    }
}
