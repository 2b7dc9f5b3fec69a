//! Tells which files of a folder Flux has in a source's artifact. An artifact holds no link and no ignored file.

use std::path::{Path, PathBuf};

use regex::regex;

use super::location::SourceFolder;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::kustomize::tree::{FILE_NAMES, SourceIgnore};
use crate::process::TempFolder;

#[derive(Debug, Default)]
pub struct Artifact {
    /// The real path of the source's top folder.
    pub root: PathBuf,
    /// The `.sourceignore` files that have been read.
    pub(super) ignore_files: Vec<PathBuf>,
    patterns: SourceIgnore,
    /// If there are any, the path of each file must start with one. As in Flux, that need not end with a whole name.
    sparse: Vec<String>,
    submodules: Vec<PathBuf>,
    /// Keeps the folder of an artifact that has been put together.
    _composed: Option<TempFolder>,
}

/// Why a file on this machine is not in an artifact.
pub struct Omission {
    pub cause: &'static str,
    pub fix: &'static str,
}

impl Artifact {
    /// The artifact of one folder, without what that includes.
    pub fn of_folder(source: &SourceFolder, loader: &Loader) -> Result<Self> {
        let sparse = source.sparse.iter().map(|path| path.trim_start_matches("./").to_owned()).collect();
        let mut artifact = Self { root: source.root.clone(), sparse, ..Self::default() };
        if let Some(missing) = source.sparse.iter().find(|path| !artifact.join(path).exists()) {
            return fault::error(wording(
                "the source's `sparseCheckout` names {}, which it does not have",
                [named(missing)],
            ))
            .fix("correct the path, or remove it")
            .refuse();
        }
        if source.lacks_submodules {
            artifact.submodules = artifact.listed_submodules(loader)?;
        }
        artifact.with_patterns(source.ignore.as_deref(), loader)
    }

    /// The artifact of a `folder` that has been put together, which has no patterns yet.
    pub fn of_composed(folder: TempFolder) -> Self {
        Self { root: folder.path().to_owned(), _composed: Some(folder), ..Self::default() }
    }

    /// Leaves out what the ignore files and the lines of `ignore` name. With `None`, this leaves out nothing.
    pub fn with_patterns(mut self, ignore: Option<&str>, loader: &Loader) -> Result<Self> {
        if let Some(ignore) = ignore {
            let mut files = SourceIgnore::files_below(&self.root, loader);
            files.retain(|file| !self.ignores(file));
            self.patterns = SourceIgnore::of_source(&self.root, &files, ignore, loader)?;
            self.ignore_files = files;
        }
        Ok(self)
    }

    /// Leaves out what Flux does by default, whatever the ignore files say.
    pub fn with_default_patterns(self) -> Self {
        Self { patterns: SourceIgnore::of_defaults(&self.root), ..self }
    }

    /// The place that `path` names in the artifact. A `..` stops at the top.
    pub fn join(&self, path: &str) -> PathBuf {
        self.root.components().chain(inside(Path::new(path)).components()).collect()
    }

    /// Whether the artifact lacks `path`, which lies below the root.
    pub fn ignores(&self, path: &Path) -> bool {
        self.omission(path).is_some()
    }

    pub fn omission(&self, path: &Path) -> Option<Omission> {
        let inside = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        let (cause, fix) = if self.submodules.iter().any(|submodule| path.starts_with(submodule)) {
            (
                "is in a submodule, and Flux leaves those out",
                "set `recurseSubmodules: true` in the GitRepository",
            )
        } else if !self.sparse.is_empty()
            && !self.sparse.iter().any(|start| format!("{inside}/").starts_with(start))
        {
            ("lies outside the source's `sparseCheckout`", "add its folder to that list")
        } else if self.patterns.ignores(path) {
            (
                "is ignored, so Flux leaves it out of the source",
                "add a `!` pattern for it to .sourceignore; with no pattern there or in the source's `ignore`, \
                 Flux leaves out pictures, archives and CI files",
            )
        } else {
            return None;
        };
        Some(Omission { cause, fix })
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
            if self.patterns.ignores_all_in(path) {
                return Folder::Skip;
            }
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

    fn listed_submodules(&self, loader: &Loader) -> Result<Vec<PathBuf>> {
        let file = self.root.join(".gitmodules");
        if !self.is_real(&file) || !loader.may_read(&file) {
            return Ok(Vec::new());
        }
        let bytes = loader.read(&file)?;
        let text = files::decode_lossy(&bytes);
        let paths = regex!(r#"(?m)^\s*path\s*=\s*"?(.*?)"?\s*$"#)
            .captures_iter(&text)
            .map(|parts| self.join(&parts[1]));
        // An entry can outlast its submodule, and then its folder is an ordinary one.
        let is_empty = |path: &Path| path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        Ok(paths.filter(|path| path.join(".git").exists() || is_empty(path)).collect())
    }
}

/// `path` from an artifact's top, at which a `..` stops.
pub(super) fn inside(path: &Path) -> PathBuf {
    files::clean(&Path::new("/").join(path)).components().skip(1).collect()
}
