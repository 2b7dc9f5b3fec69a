//! Tells which files of a folder Flux has in a source's artifact. An artifact holds no link and no ignored file.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::kustomize::tree::{FILE_NAMES, NEVER_SOURCES};

const IGNORE_FILE: &str = ".sourceignore";
const GIT_FILES: [&str; 4] = [".git", ".gitignore", ".gitmodules", ".gitattributes"];
const MEDIA_FILES: [&str; 8] = ["*.jpg", "*.jpeg", "*.gif", "*.png", "*.wmv", "*.flv", "*.tar.gz", "*.zip"];

#[derive(Debug)]
pub struct Artifact {
    /// The real path of the source's top folder.
    pub root: PathBuf,
    /// One pattern each. Unlike git, Flux lets the last pattern that matches a file or any folder above it decide.
    patterns: Vec<Gitignore>,
}

impl Artifact {
    /// `ignore` holds the patterns of the source's own spec.
    pub fn new(root: PathBuf, ignore: &str, loader: &Loader) -> Result<Self> {
        let mut patterns = Vec::new();
        for file in ignore_files(&root, loader) {
            let bytes = loader.read(&file)?;
            let text = files::text(&bytes).map_err(|faults| faults.in_file(&loader.name(&file)))?;
            patterns.extend(compile(file.parent().unwrap_or(&root), text.lines()));
        }
        patterns.extend(compile(&root, ignore.lines()));
        // Any pattern of the user's turns all of the defaults off.
        if patterns.is_empty() {
            patterns = compile(&root, MEDIA_FILES.into_iter().chain(NEVER_SOURCES));
        }
        patterns.splice(..0, compile(&root, GIT_FILES.into_iter()));
        Ok(Self { root, patterns })
    }

    /// The place that `path` names in the artifact. A `..` stops at the top.
    pub fn join(&self, path: &str) -> PathBuf {
        let inside = files::clean(&Path::new("/").join(path));
        self.root.components().chain(inside.components().skip(1)).collect()
    }

    /// Whether a pattern leaves out `path`, which lies below the root.
    pub fn ignores(&self, path: &Path) -> bool {
        let is_folder = path.is_dir();
        let patterns = self.patterns.iter().rev().filter(|pattern| path.starts_with(pattern.path()));
        let mut verdicts = patterns.map(|pattern| pattern.matched_path_or_any_parents(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.is_real(path) && path.is_file() && !self.ignores(path)
    }

    pub fn has_folder(&self, path: &Path, loader: &Loader) -> bool {
        let holds_a_file = || self.files_below(path, loader).is_ok_and(|files| !files.is_empty());
        self.is_real(path) && path.is_dir() && (path == self.root || !self.ignores(path) || holds_a_file())
    }

    /// The kustomization files of `folder`. kustomize wants exactly one.
    pub fn kustomizations_in(&self, folder: &Path) -> Vec<PathBuf> {
        FILE_NAMES.iter().map(|name| folder.join(name)).filter(|path| self.has_file(path)).collect()
    }

    pub fn files_below(&self, folder: &Path, loader: &Loader) -> Result<Vec<PathBuf>> {
        self.list(folder, loader, &|_| Folder::Enter)
    }

    /// The files below `folder`, depth first and by name. A subfolder that is skipped is listed in place of its files.
    pub fn list(
        &self,
        folder: &Path,
        loader: &Loader,
        choose: &dyn Fn(&Path) -> Folder,
    ) -> Result<Vec<PathBuf>> {
        let mut listed = Vec::new();
        listing::list(folder, IgnoreFiles::None, loader, &mut |entry| {
            let (path, kind) = (entry.path(), entry.file_type());
            if kind.is_some_and(|kind| kind.is_dir()) && choose(path) == Folder::Enter {
                return Folder::Enter;
            }
            if kind.is_some_and(|kind| kind.is_dir() || (kind.is_file() && !self.ignores(path))) {
                listed.push(path.to_owned());
            }
            Folder::Skip
        })?;
        Ok(listed)
    }

    /// Whether `path` lies in the source, with no link on the way to it.
    fn is_real(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && path.canonicalize().is_ok_and(|real| real == path)
    }
}

/// Every ignore file in a source, the outermost first.
fn ignore_files(root: &Path, loader: &Loader) -> Vec<PathBuf> {
    let entries = WalkBuilder::new(root)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let mut found: Vec<PathBuf> = entries
        .flatten()
        .filter(|entry| {
            entry.file_name() == IGNORE_FILE && entry.file_type().is_some_and(|kind| kind.is_file())
        })
        .map(ignore::DirEntry::into_path)
        .filter(|path| loader.may_read(path))
        .collect();
    found.sort_by_key(|path| path.components().count());
    found
}

/// Like git, this skips a pattern that is not valid.
fn compile<'a>(folder: &Path, lines: impl Iterator<Item = &'a str>) -> Vec<Gitignore> {
    let pattern = |line| GitignoreBuilder::new(folder).add_line(None, line).ok()?.build().ok();
    lines.filter_map(pattern).filter(|pattern| !pattern.is_empty()).collect()
}
