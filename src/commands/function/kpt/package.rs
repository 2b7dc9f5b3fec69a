//! Finds a kpt package, and the files of it that the items came from.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::write_guard::{is_guarded, path_of};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::commands::Context;
use crate::commands::function::parent::{FnCommand, Parent};
use crate::encrypt::names;
use crate::krm::{Resource, annotation};
use crate::kustomize::scan::{self, OptedOut};
use crate::sops::{EncryptedFile, Mode};
use crate::yaml::Node;

/// The folder of a package in which `Encrypt` stores what the config has generated.
pub const GENERATED: &str = "unsops-generated";

#[derive(Debug, PartialEq, Eq)]
pub struct Package {
    /// None if the items' files are nowhere to be found, as when kpt read them from stdin.
    pub root: Option<PathBuf>,
    /// Whether each item says which package or subpackage it is from, as under `kpt fn render`.
    pub is_annotated: bool,
}

impl Package {
    pub fn find(items: &[Node], parent: &Parent, context: &Context) -> Result<Self> {
        refuse_redaction_by_kptfile(items, context.mode)?;
        let package_paths = items.iter().filter_map(|item| item.annotation(annotation::PACKAGE_PATH));
        match package_paths.min_by_key(|path| path.len()) {
            // `kpt fn eval` and `kustomize fn run` set no package path, so under them it would be forged.
            Some(root) if parent.fn_command() != Some(FnCommand::Eval) => {
                Ok(Self { root: Some(context.loader.resolve(Path::new(root))?), is_annotated: true })
            }
            _ => Ok(Self { root: search_for_root(items, parent, &context.loader), is_annotated: false }),
        }
    }

    /// The encrypted files behind `items`. An earlier function may have changed the items, but not their files.
    pub fn encrypted_files(&self, items: &[Node], loader: &Loader) -> Result<Vec<Arc<EncryptedFile>>> {
        let Some(root) = &self.root else { return Ok(Vec::new()) };
        let opted_out = OptedOut::of(items);
        let encrypted =
            items.iter().filter(|item| !item.is_opted_out() && !scan::tokens_below(item).is_empty());
        // A resource that an earlier function added has a path, but no file yet.
        let paths: BTreeSet<PathBuf> =
            encrypted.filter_map(|item| self.file_of(item)).filter(|path| path.exists()).collect();
        let read = |path: &PathBuf| {
            let real = loader.resolve(path)?;
            loader.confine(
                path,
                &real,
                loader.boundary().unwrap_or(root),
                "keep the file inside the package",
            )?;
            let opts_out = |document: &Node| document.is_opted_out() || opted_out.includes(document);
            EncryptedFile::parse_except(&loader.name(path), &loader.read(&real)?, &opts_out)
        };
        let mut faults = Report::default();
        let files = paths.iter().filter_map(|path| faults.collect(read(path))?).map(Arc::new).collect();
        faults.or_ok(files)
    }

    /// Removes the items that came from `files`. kpt sends patch files as if they were resources.
    pub fn remove_items_from(&self, files: &HashSet<&Path>, items: &mut Vec<Node>) {
        if !files.is_empty() {
            let real_path = |item: &Node| self.file_of(item)?.canonicalize().ok();
            items.retain(|item| real_path(item).is_none_or(|path| !files.contains(path.as_path())));
        }
    }

    /// Removes what an earlier render in place has generated, since the config is about to generate it again.
    pub fn remove_generated(&self, items: &mut Vec<Node>) {
        if let Some(folder) = self.root.as_ref().map(|root| root.join(GENERATED)) {
            items.retain(|item| match self.file_of(item).and_then(|path| path.canonicalize().ok()) {
                Some(path) => !(path.starts_with(&folder) && names::may_be_given_to(&path, item)),
                None => true,
            });
        }
    }

    fn file_of(&self, item: &Node) -> Option<PathBuf> {
        if is_guarded(item) {
            return None;
        }
        let package = match item.annotation(annotation::PACKAGE_PATH) {
            Some(path) if self.is_annotated => Path::new(path),
            _ => self.root.as_deref()?,
        };
        Some(package.join(path_of(item)?))
    }
}

/// The first folder that holds the files of all items: one that the host's command line names, or the working one.
fn search_for_root(items: &[Node], parent: &Parent, loader: &Loader) -> Option<PathBuf> {
    let named = parent.arguments.iter().filter_map(|argument| loader.resolve(Path::new(argument)).ok());
    let (mut candidates, files): (Vec<_>, Vec<_>) = named.partition(|path| path.is_dir());
    candidates.extend(loader.resolve(Path::new(".")).ok());
    // The host may have been given a single file.
    candidates.extend(files.iter().filter_map(|file| file.parent().map(Path::to_owned)));
    let paths: BTreeSet<&str> = items.iter().filter(|item| !is_guarded(item)).filter_map(path_of).collect();
    candidates.into_iter().find(|folder| paths.iter().all(|path| folder.join(path).is_file()))
}

/// A Kptfile can pass flags to its functions, and placeholders must never be a repository's choice.
fn refuse_redaction_by_kptfile(items: &[Node], mode: Mode) -> Result<()> {
    let asks_for_redaction = |command: &str| {
        let words = shell_words::split(command).unwrap_or_default();
        words.iter().any(|word| word == "--redact" || word.starts_with("UNSOPS_REDACT="))
    };
    let mut pipelines =
        items.iter().filter(|item| item.kind() == "Kptfile").filter_map(|item| item.get("pipeline"));
    if mode == Mode::Redacted
        && pipelines.any(|pipeline| pipeline.any_scalar(&mut |scalar| asks_for_redaction(scalar.text())))
    {
        return Diagnostic::error(
            Code::Config,
            "the pipeline switches redaction on, which a repository may not do",
        )
        .file("Kptfile")
        .fix("remove `--redact`, and set UNSOPS_REDACT=1 where you run kpt")
        .refuse();
    }
    Ok(())
}
