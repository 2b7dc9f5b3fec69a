//! Reads `.sourceignore` files as Flux does.
//!
//! The patterns are written as for git. But the last one that matches a file or any folder above it decides, so `!`
//! works inside a folder that is left out.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::loader::Loader;

const FILE_NAME: &str = ".sourceignore";
const GIT_FILES: &str = ".git .gitignore .gitmodules .gitattributes";
const DEFAULTS: &str =
    "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github .circleci .sops.yaml .flux.yaml
    .gitlab-ci.yml .travis.yml .drone.yml .goreleaser.yml appveyor.yml cloudbuild.yaml codeship-services.yml
    codeship-steps.yml";

/// Each item is one pattern.
#[derive(Debug, Default)]
pub struct SourceIgnore(Vec<Gitignore>);

impl SourceIgnore {
    /// Every ignore file in or below `root`, the outermost first.
    pub fn files_below(root: &Path, loader: &Loader) -> Vec<PathBuf> {
        let entries = WalkBuilder::new(root)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let mut found: Vec<PathBuf> = entries
            .flatten()
            .filter(|entry| entry.file_name() == FILE_NAME && !entry.path().is_dir())
            .map(ignore::DirEntry::into_path)
            .filter(|path| loader.may_read(path))
            .collect();
        found.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        found
    }

    /// The patterns of the source at `root`: those of its ignore `files`, followed by the lines of its spec's `ignore`.
    pub fn of_source(root: &Path, files: &[PathBuf], ignore: &str, loader: &Loader) -> Result<Self> {
        let mut written = read_all(files, loader)?;
        written.extend(compile(root, ignore.lines()));
        // Any pattern of the user's turns all of the defaults off.
        if written.is_empty() {
            written = compile(root, DEFAULTS.split_whitespace());
        }
        Ok(Self([compile(root, GIT_FILES.split_whitespace()), written].concat()))
    }

    /// The patterns for a `folder` that the user has named, of which no source is known. The defaults always count.
    pub(super) fn of_folder(folder: &Path, loader: &Loader) -> Result<Self> {
        let above = folder.ancestors().skip(1).map(|ancestor| ancestor.join(FILE_NAME));
        let mut files: Vec<PathBuf> = above.filter(|file| loader.may_read(file) && file.exists()).collect();
        files.reverse();
        files.extend(Self::files_below(folder, loader));
        let mut patterns = [compile(folder, DEFAULTS.split_whitespace()), read_all(&files, loader)?].concat();
        // The user wants this folder, even if the source leaves it out.
        patterns.retain(|pattern| {
            pattern.path().starts_with(folder) || pattern.matched_path_or_any_parents(folder, true).is_none()
        });
        Ok(Self(patterns))
    }

    pub fn ignores(&self, path: &Path) -> bool {
        let is_folder = path.is_dir();
        let patterns = self.0.iter().rev().filter(|pattern| path.starts_with(pattern.path()));
        let mut verdicts = patterns.map(|pattern| pattern.matched_path_or_any_parents(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Whether all that lies below `folder` is sure to be left out.
    pub fn ignores_all_in(&self, folder: &Path) -> bool {
        self.0.iter().all(|pattern| pattern.num_whitelists() == 0) && self.ignores(folder)
    }
}

fn read_all(files: &[PathBuf], loader: &Loader) -> Result<Vec<Gitignore>> {
    let mut patterns = Vec::new();
    for file in files {
        let bytes = loader.read(&loader.resolve(file)?)?;
        let text = files::text(&bytes).map_err(|faults| faults.in_file(&loader.name(file)))?;
        patterns.extend(compile(file.parent().unwrap_or(file), text.lines()));
    }
    Ok(patterns)
}

/// Like git, this skips a pattern that is not valid.
fn compile<'a>(folder: &Path, lines: impl Iterator<Item = &'a str>) -> Vec<Gitignore> {
    let pattern = |line| GitignoreBuilder::new(folder).add_line(None, line).ok()?.build().ok();
    lines.filter_map(pattern).filter(|pattern| !pattern.is_empty()).collect()
}
