//! `unsops check`: finds faults without keys, in a tree, in a cluster or in rendered output.

mod advice;
mod allowed;
mod cluster;
mod file;
mod findings;
mod generators;
mod last_applied;
mod macs;
mod needs_build;
mod reached;
mod recipients;
mod remedy;
mod rendered;
mod rotation;
mod scope;
mod selection;
mod silencing;
mod subject;
mod unencrypted;
mod unguarded;

pub use findings::Findings;
pub use rendered::rendered;

use std::path::PathBuf;

use self::file::FileChecker;
use self::generators::Generators;
use self::scope::Scope;
use super::context::Context;
use crate::base::diagnostic::Result;
use crate::cluster::FrontEnd;
use crate::commands;
use crate::kustomize::tree::FILE_NAMES;
use crate::sops::creation_rules::CreationRules;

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
    pub findings: Findings,
    pub files: usize,
    pub encrypted_files: usize,
}

/// Checks the files at or below the request's paths, and those that the kustomizations there reach.
pub fn tree(request: &Request, context: &Context) -> Result<Checked> {
    files(request, Vec::new(), context)
}

/// Renders each of the request's paths as `render` says. Checks those clusters, and the files that they are made from.
pub fn clusters(
    request: &Request,
    render: &commands::Request<impl FrontEnd>,
    context: &Context,
) -> Result<Checked> {
    let (findings, read) = cluster::check(request, render, context)?;
    let mut checked = files(request, read, context)?;
    checked.findings.add(findings);
    Ok(checked)
}

/// `rendered` are further files to check.
fn files(request: &Request, rendered: Vec<PathBuf>, context: &Context) -> Result<Checked> {
    let rules = CreationRules::new(&context.loader, &context.environment)?;
    let Scope { files, findings } = Scope::of(request, rendered, &rules, context)?;
    let mut findings = Findings::from(findings);
    let generators = Generators::read(&files, &context.loader);
    let checker = FileChecker::new(&rules, &generators, context);
    let mut encrypted = Vec::new();
    for path in &files {
        match checker.check(path, &mut findings) {
            Ok(file) => encrypted.extend(file.map(|file| (path.as_path(), file))),
            Err(faults) => findings.add(faults.in_file(&context.loader.name(path))),
        }
    }
    if request.verifies_macs {
        macs::verify(&encrypted, &rules, context, &mut findings);
    }
    if let Some(revision) = &request.since
        && let Err(faults) =
            rotation::check(&encrypted, &request.paths, revision, &rules, context, &mut findings)
    {
        findings.add(faults);
    }
    let kustomizations = files.iter().filter(|path| FILE_NAMES.iter().any(|name| path.ends_with(name)));
    for folder in kustomizations.filter_map(|path| path.parent()) {
        findings.add(needs_build::notes(folder, context));
        findings.add(unguarded::warnings(folder, context));
    }
    Ok(Checked { findings, files: files.len(), encrypted_files: encrypted.len() })
}
