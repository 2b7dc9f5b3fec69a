//! Gives the files of one revision of a repository, and no file outside it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::base::wording::{named, wording};
use crate::helm::dependencies;
use crate::process::CachedFolder;

/// Links to folders can form a circle, or multiply the files of a chart without end.
const MAX_LINKED_FOLDERS: usize = 100;

#[derive(Default)]
pub struct Checkout {
    /// The real path of its top folder.
    pub root: PathBuf,
    /// The commit, digest or version. A folder outside git has none.
    pub revision: Option<String>,
    /// `None` for one of the user's own folders.
    pub fetched: Option<CachedFolder>,
    /// If it is a chart that has been pulled, its archive.
    pub archive: Option<Arc<[u8]>>,
    /// What lies in the user's folder, and will never reach Argo CD since git ignores it.
    pub(super) ignored: HashSet<PathBuf>,
    pub(super) contents: OnceLock<Result<Contents>>,
}

/// All that a checkout holds, by the paths from its top. Both lists are in the order of a walk.
pub struct Contents {
    /// Links are among these.
    pub files: Vec<String>,
    /// Like git, this knows no empty folder.
    pub folders: Vec<String>,
}

impl Checkout {
    /// Where `written` leads from `folder`, or from the top if it starts with `/`. That place need not exist.
    pub fn join(&self, folder: &Path, written: &str) -> Result<PathBuf> {
        let path = files::clean(
            &written.strip_prefix('/').map_or_else(|| folder.join(written), |inside| self.root.join(inside)),
        );
        if path.starts_with(&self.root) {
            return Ok(path);
        }
        Diagnostic::worded(Code::OutsideRoot, wording("{} leads outside the repository", [named(written)]))
            .fix("move it into the repository, or add its own repository as a source with a `ref`")
            .refuse()
    }

    /// The real path of `path`, which must exist and lie inside.
    pub fn resolve(&self, path: &Path, loader: &Loader) -> Result<PathBuf> {
        let real = loader.resolve(path)?;
        if real.starts_with(&self.root) {
            return Ok(real);
        }
        Diagnostic::worded(
            Code::OutsideRoot,
            "a symbolic link leads outside the repository, and Argo CD refuses that",
        )
        .file(loader.name(path))
        .fix("put the file itself there")
        .refuse()
    }

    pub fn read(&self, path: &Path, loader: &Loader) -> Result<Vec<u8>> {
        loader.read(&self.resolve(path, loader)?)
    }

    pub fn has(&self, path: &Path) -> bool {
        path.exists() && !self.ignores(path)
    }

    pub fn ignores(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.ignored.contains(path))
    }

    /// The files and links below `folder`, in the order of their paths. Only the subfolders that `enters` picks are read.
    pub fn list(
        &self,
        folder: &Path,
        loader: &Loader,
        mut enters: impl FnMut(&Path) -> bool,
    ) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        listing::list(folder, IgnoreFiles::None, loader, &mut |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            if self.ignored.contains(entry.path()) || (is_folder && !enters(entry.path())) {
                return Folder::Skip;
            }
            found.extend((!is_folder).then(|| entry.path().to_owned()));
            Folder::Enter
        })?;
        Ok(found)
    }

    pub fn contents(&self, loader: &Loader) -> Result<&Contents> {
        let listed = self.contents.get_or_init(|| {
            let found = self.list(&self.root, loader, |_| true)?;
            let files: Vec<&Path> =
                found.iter().filter_map(|path| path.strip_prefix(&self.root).ok()).collect();
            let mut folders: BTreeSet<&Path> =
                files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
            folders.remove(Path::new(""));
            let text = |path: &Path| path.to_string_lossy().into_owned();
            Ok(Contents {
                folders: folders.into_iter().map(text).collect(),
                files: files.into_iter().map(text).collect(),
            })
        });
        listed.as_ref().map_err(Clone::clone)
    }

    /// A checkout for whatever Argo CD has sent to its plugin, which lies in `root`.
    pub fn at(root: PathBuf) -> Self {
        Self { root, ..Self::default() }
    }
}

impl dependencies::Source for Checkout {
    fn has_file(&self, path: &Path) -> bool {
        self.has(path) && path.canonicalize().is_ok_and(|real| real.is_file() && real.starts_with(&self.root))
    }

    /// Helm follows links, also those to folders.
    fn files_below(&self, folder: &Path, loader: &Loader) -> Result<Vec<(PathBuf, PathBuf)>> {
        let (mut files, mut linked_folders) = (Vec::new(), 0);
        let mut open = vec![(self.resolve(folder, loader)?, PathBuf::new())];
        while let Some((real_folder, place)) = open.pop() {
            for path in self.list(&real_folder, loader, |_| true)? {
                let found = (
                    self.resolve(&path, loader)?,
                    place.join(path.strip_prefix(&real_folder).unwrap_or(&path)),
                );
                if !found.0.is_dir() {
                    files.push(found);
                } else if linked_folders < MAX_LINKED_FOLDERS {
                    linked_folders += 1;
                    open.push(found);
                } else {
                    return Diagnostic::error(
                        Code::Limit,
                        "this chart passes the limit of 100 links to folders",
                    )
                    .file(loader.name(folder))
                    .fix("remove the links that form a circle")
                    .refuse();
                }
            }
        }
        Ok(files)
    }
}

pub fn is_manifest_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
        && path.is_file()
}
