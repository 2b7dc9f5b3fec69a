//! Maps real paths to their places in the mirror.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::base::diagnostic::Result;
use crate::process::{Supervisor, TempFolder};

pub struct Mirror {
    folder: TempFolder,
    tree: Placement,
}

impl Mirror {
    pub fn new(supervisor: &Supervisor) -> Result<Self> {
        let folder = supervisor.temp_folder()?;
        let tree = Placement { real: "/".into(), mirrored: folder.path().join("tree") };
        Ok(Self { folder, tree })
    }

    /// The temporary folder, which holds the mirrored tree and whatever else a run needs.
    pub fn folder(&self) -> &TempFolder {
        &self.folder
    }

    /// A further copy of the file system, under `name`, for a run that builds several trees.
    pub fn placement(&self, name: &str) -> Placement {
        Placement { real: "/".into(), mirrored: self.folder.path().join(name) }
    }

    /// Where the local files are. Each keeps its whole real path, so relative paths between them stay valid.
    pub fn tree(&self) -> &Placement {
        &self.tree
    }
}

/// A real folder, and the folder that stands for it.
pub struct Placement {
    pub real: PathBuf,
    pub mirrored: PathBuf,
}

impl Placement {
    pub fn path(&self, real: &Path) -> PathBuf {
        let inside = real.strip_prefix(&self.real).unwrap_or(Path::new(""));
        self.mirrored.components().chain(inside.components()).collect()
    }

    pub fn real_path(&self, mirrored: &Path) -> Option<PathBuf> {
        Some(self.real.components().chain(mirrored.strip_prefix(&self.mirrored).ok()?.components()).collect())
    }

    /// Repeats each link on the way to `written`, so that kustomize resolves and restricts paths as in the real tree.
    pub(super) fn repeat_links(&self, written: &Path) -> io::Result<()> {
        let mut real = self.real.clone();
        for component in written.strip_prefix(&self.real).unwrap_or(Path::new("")).components() {
            let step = real.join(component);
            if step.is_symlink() {
                fs::create_dir_all(self.path(&real))?;
                real = step.canonicalize()?;
                unless_it_exists(symlink(self.path(&real), self.path(&step)))?;
            } else {
                real = step;
            }
        }
        Ok(())
    }

    /// Links each entry of the real `folder` that the mirror does not have.
    pub(super) fn link_the_rest(&self, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            unless_it_exists(symlink(entry.path(), self.path(&entry.path())))?;
        }
        Ok(())
    }
}

pub(super) fn unless_it_exists(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}
