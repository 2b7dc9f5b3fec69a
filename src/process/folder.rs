//! Makes private temporary folders that go away on success, failure and interruption alike.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::supervisor::Supervisor;
use crate::base::diagnostic::{Code, Diagnostic, Result};

/// A handle to a temporary folder. The folder is removed when the last handle is dropped.
#[derive(Clone, Debug)]
pub struct TempFolder(Arc<Owned>);

#[derive(Debug)]
struct Owned {
    path: PathBuf,
    supervisor: Supervisor,
}

impl Supervisor {
    pub fn temp_folder(&self) -> Result<TempFolder> {
        // Memory is faster than a disk for many small files, and is writable where the root file system is not.
        self.temp_folder_in(["/dev/shm", "/tmp"])
    }

    /// A folder for more than a container's /dev/shm may have room for.
    pub fn temp_folder_on_disk(&self) -> Result<TempFolder> {
        self.temp_folder_in(["/tmp", "/dev/shm"])
    }

    /// A folder in `parent`, from where it can be renamed to its final place.
    pub(super) fn temp_folder_below(&self, parent: &Path) -> Result<TempFolder> {
        self.supervise_folder(|| fs::create_dir_all(parent).and_then(|()| create_in(parent)))
    }

    /// TMPDIR outranks both `preferred` and `fallback`.
    fn temp_folder_in(&self, [preferred, fallback]: [&str; 2]) -> Result<TempFolder> {
        self.supervise_folder(|| match self.environment().path("TMPDIR") {
            Some(chosen) => create_in(&chosen),
            None => create_in(Path::new(preferred)).or_else(|_| create_in(Path::new(fallback))),
        })
    }

    fn supervise_folder(&self, create: impl FnOnce() -> io::Result<PathBuf>) -> Result<TempFolder> {
        self.watch_signals().map_err(|error| unusable(&error))?;
        let _running = self.delay_clean_up();
        let path = create().map_err(|error| unusable(&error))?;
        self.supervised().folders.insert(path.clone());
        Ok(TempFolder(Arc::new(Owned { path, supervisor: self.clone() })))
    }
}

impl TempFolder {
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Writes a file at the relative `path`, and the folders that lead to it.
    pub fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        let path = self.path().join(path);
        self.change(|| {
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content))
        })
    }

    /// Runs `change`, which adds to the folder. A signal waits for it, so that the clean-up misses nothing.
    pub fn change<T>(&self, change: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let _running = self.0.supervisor.delay_clean_up();
        change().map_err(|error| unusable(&error).into())
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let _running = self.supervisor.delay_clean_up();
        let _ = fs::remove_dir_all(&self.path);
        self.supervisor.supervised().folders.remove(&self.path);
    }
}

fn create_in(parent: &Path) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("unsops-").permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in(parent.canonicalize()?)?.keep())
}

pub(super) fn unusable(error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::System, format!("no temporary folder with named pipes could be set up: {error}"))
        .fix("set TMPDIR to a writable folder on a local file system")
}
