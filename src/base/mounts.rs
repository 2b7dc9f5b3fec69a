//! Keeps track of the folders that unsops has filled for a render: a fetched source, or one that is put together from others.
//!
//! A file that is only copied into such a folder is an empty *stub* there. The [`Loader`](super::loader::Loader) reads,
//! names and records its origin instead, so that messages and diffs speak of the repository's own files.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::parallel::lock;

/// What messages call the top of a folder that is put together, whose real path differs on each run.
const COMPOSED: &str = "@artifact";

#[derive(Debug, Default)]
pub struct Mounts(Mutex<BTreeMap<PathBuf, Mount>>);

#[derive(Debug)]
pub enum Mount {
    Fetched,
    /// Each file, by its absolute path.
    Composed(HashMap<PathBuf, Origin>),
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// The file is a stub for the one at this path.
    Stub(PathBuf),
    /// The file has content of its own, which was made from these.
    MadeFrom(Vec<PathBuf>),
}

impl Mounts {
    pub fn add(&self, root: PathBuf, mount: Mount) {
        lock(&self.0).insert(root, mount);
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.find(path, |_, _| Some(())).is_some()
    }

    /// The file that holds the content of `path`.
    pub fn behind_stub(&self, path: &Path) -> PathBuf {
        match self.origin(path) {
            Some(Origin::Stub(origin)) => origin,
            _ => path.to_owned(),
        }
    }

    /// The files outside any composed folder that the content of `path` depends on.
    pub fn ingredients(&self, path: &Path) -> Vec<PathBuf> {
        match self.origin(path) {
            Some(Origin::Stub(origin)) => self.ingredients(&origin),
            Some(Origin::MadeFrom(origins)) => {
                origins.iter().flat_map(|origin| self.ingredients(origin)).collect()
            }
            None => vec![path.to_owned()],
        }
    }

    /// For a path in a composed folder, one that is the same on each run.
    pub fn stable_path(&self, path: &Path) -> Option<PathBuf> {
        self.find(path, |root, mount| match mount {
            Mount::Composed(_) => Some(Path::new(COMPOSED).join(path.strip_prefix(root).ok()?)),
            Mount::Fetched => None,
        })
    }

    /// The top of the composed folder that holds `path`, and what messages call that.
    pub fn composed_root(&self, path: &Path) -> Option<(PathBuf, &'static str)> {
        self.find(path, |root, mount| {
            matches!(mount, Mount::Composed(_)).then(|| (root.to_owned(), COMPOSED))
        })
    }

    fn origin(&self, path: &Path) -> Option<Origin> {
        self.find(path, |_, mount| match mount {
            Mount::Composed(files) => files.get(path).cloned(),
            Mount::Fetched => None,
        })
    }

    fn find<T>(&self, path: &Path, read: impl FnOnce(&Path, &Mount) -> Option<T>) -> Option<T> {
        let mounts = lock(&self.0);
        // No mount lies in another, so only the last one that sorts before `path` can hold it.
        let (root, mount) = mounts.range::<Path, _>((Bound::Unbounded, Bound::Included(path))).next_back()?;
        read(root, mount).filter(|_| path.starts_with(root))
    }
}
