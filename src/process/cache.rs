//! Keeps what has been fetched in the user's cache folder, under a name that its content decides.
//!
//! A folder is filled beside its place and then renamed, so a run at the same time sees it whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::TempFolder;
use super::supervisor::Supervisor;
use crate::base::diagnostic::Result;

/// A folder that stays at least until this is dropped.
#[derive(Clone, Debug)]
pub enum CachedFolder {
    Kept(PathBuf),
    /// The cache could not be written, which only costs time.
    Temporary(TempFolder),
}

impl CachedFolder {
    pub fn path(&self) -> &Path {
        match self {
            Self::Kept(path) => path,
            Self::Temporary(folder) => folder.path(),
        }
    }
}

impl Supervisor {
    /// The folder called `name`, if an earlier run has filled it.
    pub fn find_cached(&self, name: &str) -> Option<CachedFolder> {
        self.cache()?.join(name).canonicalize().ok().map(CachedFolder::Kept)
    }

    /// The folder called `name`. If it is not there yet, `fill` writes its files.
    pub fn cached(&self, name: &str, fill: impl FnOnce(&TempFolder) -> Result<()>) -> Result<CachedFolder> {
        if let Some(found) = self.find_cached(name) {
            return Ok(found);
        }
        let beside = self.cache().and_then(|cache| self.temp_folder_below(&cache).ok());
        let folder = beside.clone().map_or_else(|| self.temp_folder_on_disk(), Ok)?;
        fill(&folder)?;
        if beside.is_some() {
            // This fails if another run was faster, and then that one's folder is found.
            let _ = folder.change(|| fs::rename(folder.path(), folder.path().with_file_name(name)));
        }
        Ok(self.find_cached(name).unwrap_or(CachedFolder::Temporary(folder)))
    }

    fn cache(&self) -> Option<PathBuf> {
        Some(self.environment().cache_folder()?.join("sources"))
    }
}
