//! `unsops check`: finds faults without keys, in a tree or in rendered output.

mod advice;
mod allowed;
mod file;
mod needs_build;
mod reached;
mod recipients;
mod rendered;
mod rotation;
mod scope;
mod unencrypted;

pub use rendered::rendered;

use std::path::PathBuf;

use self::scope::Scope;
use super::context::Context;
use crate::base::diagnostic::{Report, Result};
use crate::kustomize::tree::FILE_NAMES;
use crate::sops::creation_rules::CreationRules;
use crate::sops::{Mac, Opener};

pub struct Request {
    pub paths: Vec<PathBuf>,
    /// Patterns as in `.gitignore`, from the working folder.
    pub excluded: Vec<String>,
    /// Whether keys are used to verify each file's MAC.
    pub verifies_macs: bool,
    /// The revision since which a removed recipient calls for a new data key.
    pub since: Option<String>,
}

pub struct Checked {
    pub findings: Report,
    pub files: usize,
    pub encrypted_files: usize,
}

/// Checks the files at or below the request's paths, and those that the kustomizations there reach.
pub fn tree(request: &Request, context: &Context) -> Result<Checked> {
    let rules = CreationRules::new(&context.loader, &context.environment)?;
    let Scope { files, mut findings } = Scope::of(request, &rules, context)?;
    let mut encrypted = Vec::new();
    for path in &files {
        match file::check(path, &rules, context, &mut findings) {
            Ok(file) => encrypted.extend(file.map(|file| (path.as_path(), file))),
            Err(faults) => findings.add(faults.in_file(&context.loader.name(path))),
        }
    }
    let mut with_sops_command = Report::default();
    if request.verifies_macs {
        let files: Vec<_> = encrypted.iter().map(|(_, file)| file.clone()).collect();
        with_sops_command.collect(Opener { mac: Mac::Check, ..context.opener(None) }.open_all(&files));
    }
    if let Some(revision) = &request.since {
        let stale = rotation::check(&encrypted, &request.paths, revision, context);
        with_sops_command.add(stale.unwrap_or_else(|faults| faults));
    }
    findings.add(
        with_sops_command.map(|finding| advice::bypass_creation_rules(finding, &rules, &context.loader)),
    );
    let kustomizations = files.iter().filter(|path| FILE_NAMES.iter().any(|name| path.ends_with(name)));
    for folder in kustomizations.filter_map(|path| path.parent()) {
        findings.add(needs_build::notes(folder, context));
    }
    Ok(Checked { findings: findings.without_repeats(), files: files.len(), encrypted_files: encrypted.len() })
}
