//! Follows a kustomization to its files, and finds the encrypted ones that no function will decrypt.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::advice;
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity};
use crate::commands::Context;
use crate::kustomize::scan::OptedOut;
use crate::kustomize::tree::{Depth, FILE_NAMES, Function, Layer, Origin, Start, Tree, Walker};
use crate::render::config::ListedConfigs;

/// The real paths of the local files that the kustomization in `folder` reaches, and what is wrong with it as a whole.
pub fn from(folder: &Path, context: &Context) -> (Vec<PathBuf>, Report) {
    let walker = Walker::local(&context.loader, context.keyless_opener(), Depth::Everything);
    let tree = match walker.walk(Start::Target(folder.to_owned())) {
        Ok(tree) => tree,
        Err(faults) => return (Vec::new(), faults.map(|fault| not_followed(fault, folder, context))),
    };
    let stored = tree.files.all().iter().filter(|file| file.origin == Origin::Stored);
    let mut files: Vec<PathBuf> = stored.map(|file| file.path.clone()).collect();
    files.extend(ListedConfigs::read(&tree).unwrap_or_default().paths().map(PathBuf::from));
    (files, left_encrypted(&tree))
}

/// What [`from`] finds left encrypted, for each kustomization among `files` that no other one there includes.
pub fn left_encrypted_below(files: &[PathBuf], context: &Context) -> Report {
    let walk = |folder: &Path, depth| {
        Walker::local(&context.loader, context.keyless_opener(), depth)
            .walk(Start::Target(folder.to_owned()))
            .ok()
    };
    let kustomizations = files.iter().filter(|path| FILE_NAMES.iter().any(|name| path.ends_with(name)));
    let (mut tops, mut included, mut lists_function) = (Vec::new(), HashSet::new(), false);
    for tree in kustomizations.filter_map(|path| walk(path.parent()?, Depth::TopOnly)) {
        let Layer { folder, fields, .. } = tree.top();
        let entries = fields.resources.iter().chain(&fields.bases).chain(&fields.components);
        included.extend(entries.filter_map(|entry| folder.join(entry).canonicalize().ok()));
        lists_function |= tree.functions.iter().any(|function| Function::is_ours(&function.config));
        if fields.kind != "Component" {
            tops.push(folder.clone());
        }
    }
    tops.retain(|folder| lists_function && !included.contains(folder));
    tops.iter()
        .filter_map(|folder| walk(folder, Depth::Everything))
        .flat_map(|tree| left_encrypted(&tree))
        .collect()
}

fn not_followed(fault: Diagnostic, folder: &Path, context: &Context) -> Diagnostic {
    let cause = format!(
        "{}\nso the files that {} reaches outside itself are not checked",
        fault.cause,
        context.loader.name(folder)
    );
    Diagnostic { cause, severity: Severity::Warning, ..fault }
}

/// A tree that lists none of our functions is meant for Flux or for `unsops build`, which decrypt every file.
fn left_encrypted(tree: &Tree) -> Report {
    let mut findings = Report::default();
    if !tree.functions.iter().any(|function| Function::is_ours(&function.config)) {
        return findings;
    }
    let fix = format!(
        "list a Decrypt config under the `transformers` of {}, or render with `{}`",
        tree.files[tree.top().file].name,
        advice::build_command(tree)
    );
    let cause = "no function that the tree lists will decrypt this file, so kustomize prints its ciphertext";
    // A damaged file is reported when it is checked by itself.
    for file in OptedOut::default().left_encrypted(tree).unwrap_or_default() {
        findings.add(Diagnostic::warning(Code::Ciphertext, cause).file(&file.name).fix(&fix));
    }
    findings
}
