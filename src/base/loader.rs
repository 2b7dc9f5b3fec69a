//! Reads a repository's files. Every such read comes here, to have its links resolved, its place confined and its
//! size capped.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::fs::{Mode, OFlags};

use super::diagnostic::{Code, Diagnostic, Result};
use super::files::{MAX_FILE_BYTES, clean, too_large};
use super::mounts::Mounts;
use super::parallel::lock;

#[derive(Clone, Debug)]
pub struct Loader {
    /// Relative paths start here, and messages name files relative to it.
    working_dir: PathBuf,
    /// The folder that no read may leave, with its links resolved. `UNSOPS_ROOT` sets it.
    boundary: Option<PathBuf>,
    /// For a copy of a remote repository: its address, by which messages name its files.
    address: Option<String>,
    export: Option<Arc<dyn Exported>>,
    pub mounts: Arc<Mounts>,
    reads: Arc<Mutex<Reads>>,
    /// The files that were read since [`Self::recording`], by their paths in the working tree.
    record: Option<Arc<Mutex<BTreeSet<PathBuf>>>>,
    /// Resolving a path costs a system call for each of its folders, and most files share their folders.
    real_folders: Arc<Mutex<HashMap<PathBuf, PathBuf>>>,
}

/// The copy of a revision that a loader reads in place of the working tree. Each `path` is one in the working tree.
pub trait Exported: Debug + Send + Sync {
    /// The folder below which each file lies under its absolute path in the working tree.
    fn folder(&self) -> &Path;
    /// The top folder of the working tree.
    fn top(&self) -> &Path;
    /// Whether git tracks `path` or a file below it, in this revision or in the one that it is the base of.
    fn tracks(&self, path: &Path) -> bool;
    /// The content of a file that the copy holds only as an empty one.
    fn deferred_content(&self, path: &Path) -> Option<Result<Vec<u8>>>;
    /// Gives all such files their content, for a program that does not read through a loader.
    fn write_deferred(&self) -> Result<()>;
    /// The fault for a file or folder that the copy lacks for a reason which a user may not expect.
    fn why_missing(&self, path: &Path) -> Option<Diagnostic>;

    /// Where the copy has `path`.
    fn place_of(&self, path: &Path) -> PathBuf {
        self.folder().components().chain(path.components().skip(1)).collect()
    }
}

/// The real paths that a loader and its clones have read.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    pub files: BTreeSet<PathBuf>,
    /// The folders in which any new manifest would be read too, since no kustomization lists their files.
    pub listed_folders: BTreeSet<PathBuf>,
}

impl Loader {
    pub fn new(working_dir: PathBuf, boundary: Option<&Path>) -> Result<Self> {
        let boundary = boundary.map(fs::canonicalize).transpose().map_err(|error| {
            Diagnostic::error(Code::Unreadable, format!("UNSOPS_ROOT cannot be opened: {error}"))
                .fix("set it to the folder that reads must stay inside")
        })?;
        Ok(Self {
            working_dir,
            boundary,
            address: None,
            export: None,
            mounts: Arc::default(),
            reads: Arc::default(),
            record: None,
            real_folders: Arc::default(),
        })
    }

    /// A loader for the copy at `root` of the repository at `address`. It reads nothing outside that copy.
    pub fn for_copy(root: PathBuf, address: String) -> Self {
        Self {
            working_dir: root.clone(),
            boundary: Some(root),
            address: Some(address),
            export: None,
            mounts: Arc::default(),
            reads: Arc::default(),
            record: None,
            real_folders: Arc::default(),
        }
    }

    /// A loader that names and confines the files of `export` as if they were those of the working tree.
    pub fn for_export(&self, export: Arc<dyn Exported>) -> Self {
        Self { export: Some(export), ..self.clone() }
    }

    pub fn export(&self) -> Option<&dyn Exported> {
        self.export.as_deref()
    }

    /// The place in the working tree that an absolute path stands for.
    pub fn in_working_tree(&self, path: &Path) -> PathBuf {
        let path = self.mounts.behind_stub(path);
        let inside = self.export().and_then(|export| path.strip_prefix(export.folder()).ok());
        Path::new("/").join(inside.unwrap_or(&path))
    }

    /// The files of the working tree, or of a fetched source, that the content of `real` depends on.
    pub fn ingredients(&self, real: &Path) -> Vec<PathBuf> {
        self.mounts.ingredients(real).iter().map(|path| self.in_working_tree(path)).collect()
    }

    /// Where this loader's export would have the working tree's absolute `path`, if it reads one.
    pub fn in_export(&self, path: &Path) -> Option<PathBuf> {
        self.export().filter(|export| path.starts_with(export.top())).map(|export| export.place_of(path))
    }

    /// As [`Self::in_export`], for a path that a flag names. One that git does not track is the same for each revision.
    pub fn if_tracked(&self, path: &Path) -> Option<PathBuf> {
        let written = self.working_dir.join(path);
        let real = written.canonicalize().unwrap_or_else(|_| clean(&written));
        self.export().filter(|export| export.tracks(&real)).and_then(|_| self.in_export(&real))
    }

    /// The fault for a file or folder that is missing because git does not have it.
    pub fn not_in_git(&self, path: &Path) -> Option<Diagnostic> {
        let in_working_tree = self.in_working_tree(&clean(&self.working_dir.join(path)));
        let export = self.export().filter(|_| !self.mounts.contains(path))?;
        Some(export.why_missing(&in_working_tree)?.file(self.name(path)))
    }

    /// A loader that keeps a list of its own of the files that it and its clones read.
    pub fn recording(&self) -> Self {
        Self { record: Some(Arc::default()), ..self.clone() }
    }

    /// A loader for a search. What it reads does not count as an input of the render.
    pub fn unrecorded(&self) -> Self {
        Self { reads: Arc::default(), record: None, ..self.clone() }
    }

    /// The list of a [`Self::recording`] loader, with each file by its absolute path in the working tree.
    pub fn recorded(&self) -> BTreeSet<PathBuf> {
        self.record.as_ref().map(|record| lock(record).clone()).unwrap_or_default()
    }

    pub fn reads(&self) -> Reads {
        lock(&self.reads).clone()
    }

    pub fn note_listing(&self, folder: &Path) {
        lock(&self.reads).listed_folders.insert(folder.to_owned());
    }

    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    pub fn boundary(&self) -> Option<&Path> {
        self.boundary.as_deref()
    }

    /// Whether the real path `real` lies inside the boundary, if there is one.
    pub fn may_read(&self, real: &Path) -> bool {
        self.boundary().is_none_or(|boundary| {
            self.in_working_tree(real).starts_with(boundary) || self.mounts.contains(real)
        })
    }

    /// The real path of `path`, which must exist and lie inside the boundary.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let real =
            self.canonicalize(&self.working_dir.join(path)).map_err(|error| self.unreadable(path, &error))?;
        if !self.may_read(&real) {
            let boundary = match (&self.address, self.boundary()) {
                (None, Some(root)) => format!("UNSOPS_ROOT, {}", root.display()),
                _ => "the remote base's repository".to_owned(),
            };
            return Diagnostic::error(Code::OutsideRoot, format!("this path leads outside {boundary}"))
                .file(self.name(path))
                .fix("keep the file inside that folder, without a link that leaves it")
                .refuse();
        }
        Ok(real)
    }

    /// Refuses `path`, which resolved to `real`, unless it lies inside `folder`.
    pub fn confine(&self, path: &Path, real: &Path, folder: &Path, fix: &str) -> Result<()> {
        if real.starts_with(folder) {
            return Ok(());
        }
        let cause = format!("this path leads outside the root folder, {}", self.name(folder));
        Diagnostic::error(Code::OutsideRoot, cause).file(self.name(path)).fix(fix).refuse()
    }

    /// Reads a path that [`Self::resolve`] returned.
    pub fn read(&self, real: &Path) -> Result<Vec<u8>> {
        let real = &self.mounts.behind_stub(real);
        lock(&self.reads).files.insert(real.to_owned());
        if let Some(record) = &self.record {
            lock(record).extend(self.ingredients(real));
        }
        let export = self.export().filter(|export| real.starts_with(export.folder()));
        match export.and_then(|export| export.deferred_content(&self.in_working_tree(real))) {
            Some(content) => content.map_err(|faults| faults.in_file(&self.name(real))),
            None => read_regular(real).map_err(|error| self.unreadable(real, &error).into()),
        }
    }

    /// What messages call `path`: its path from the working directory, unless the two share no folder.
    pub fn name(&self, path: &Path) -> String {
        let path = self.in_working_tree(&clean(&self.working_dir.join(path)));
        if let Some(stable) = self.mounts.stable_path(&path) {
            return stable.display().to_string();
        }
        if let (Some(address), Ok(inside)) = (&self.address, path.strip_prefix(&self.working_dir)) {
            return format!("{address}//{}", inside.display());
        }
        for (steps_up, folder) in self.working_dir.ancestors().enumerate() {
            let is_top = steps_up > 0 && folder.parent().is_none();
            if let Ok(rest) = path.strip_prefix(folder)
                && !is_top
            {
                let name: PathBuf =
                    std::iter::repeat_n(Component::ParentDir, steps_up).chain(rest.components()).collect();
                return if name.as_os_str().is_empty() { ".".to_owned() } else { name.display().to_string() };
            }
        }
        path.display().to_string()
    }

    pub fn unreadable(&self, path: &Path, error: &io::Error) -> Diagnostic {
        let fault = match error.kind() {
            io::ErrorKind::NotFound => self.not_in_git(path).unwrap_or_else(|| {
                Diagnostic::error(Code::Unreadable, "no such file").fix("correct the path, or add the file")
            }),
            io::ErrorKind::FileTooLarge => {
                Diagnostic::error(Code::Limit, error.to_string()).fix("split the file")
            }
            _ => Diagnostic::error(Code::Unreadable, format!("cannot be read: {error}"))
                .fix("name a regular file that this user may read"),
        };
        fault.file(self.name(path))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return fs::canonicalize(path);
        };
        if fs::symlink_metadata(path)?.is_symlink() {
            return fs::canonicalize(path);
        }
        Ok(match lock(&self.real_folders).entry(folder.to_owned()) {
            Entry::Occupied(known) => known.get().join(name),
            Entry::Vacant(unknown) => unknown.insert(fs::canonicalize(folder)?).join(name),
        })
    }
}

/// Reads a regular file. A device or a pipe could block for ever, or never end.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is a folder, a device or a pipe, not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large(MAX_FILE_BYTES));
    }
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or(0) + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_relative_to_the_working_directory() {
        let loader = Loader::new("/repo/prod".into(), None).unwrap();
        assert_eq!(loader.name(Path::new("/repo/prod/./a.yaml")), "a.yaml");
        assert_eq!(loader.name(Path::new("/repo/base/a.yaml")), "../base/a.yaml");
        assert_eq!(loader.name(Path::new("/repo/prod")), ".");
        assert_eq!(loader.name(Path::new("/etc/a.yaml")), "/etc/a.yaml");
    }
}
