//! Tells how the inputs of a part differ between two revisions: not at all, only in comments, or in what they say.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::files;
use crate::base::loader::Loader;
use crate::base::parallel::OnceMap;
use crate::cluster::{Cluster, Inputs, Reading, meaning};
use crate::sops::{Decrypted, EncryptedFile};

/// Finds the edits between the two revisions. Each file goes by its absolute path in the working tree.
pub struct Edits<'a> {
    /// The base revision's, and the working tree's.
    pub loaders: [&'a Loader; 2],
    /// The files for which git cannot vouch that they are the same in both.
    touched: BTreeSet<PathBuf>,
    known: OnceMap<(PathBuf, Reading), Edit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edit {
    None,
    /// Comments, white space or sops's metadata differ, and a render reads none of those.
    WithoutEffect,
    Other,
}

impl<'a> Edits<'a> {
    pub fn new(loaders: [&'a Loader; 2], touched: BTreeSet<PathBuf>) -> Self {
        Self { loaders, touched, known: OnceMap::default() }
    }

    /// Whether all inputs are the same, byte for byte.
    pub(super) fn are_equal(&self, old: &Inputs, new: &Inputs) -> bool {
        old.settings == new.settings
            && old.files == new.files
            && new.files.iter().all(|(path, reading)| self.edit(path, *reading) == Edit::None)
    }

    pub(super) fn exist(&self) -> bool {
        !self.touched.is_empty()
    }

    /// The folders in which a file may have been edited, added or removed.
    pub fn folders(&self) -> HashSet<PathBuf> {
        self.touched.iter().filter_map(|file| file.parent()).map(Path::to_owned).collect()
    }

    pub fn touch_a_chart(&self) -> bool {
        let is_chart = |folder: &Path| {
            self.loaders[1].in_export(&folder.join("Chart.yaml")).is_some_and(|file| file.exists())
        };
        let folders: BTreeSet<&Path> =
            self.touched.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        folders.into_iter().any(is_chart)
    }

    /// The files below `folder` that may have been edited.
    pub(super) fn touched_below(&self, folder: Option<&Path>) -> impl Iterator<Item = &PathBuf> {
        folder.into_iter().flat_map(|folder| {
            self.touched.range(folder.to_owned()..).take_while(move |file| file.starts_with(folder))
        })
    }

    /// The names of the inputs that differ in a way which may have an effect.
    pub(super) fn edited(&self, old: &Inputs, new: &Inputs) -> Vec<String> {
        let (mut edited, mut in_one_only) = (Vec::new(), Vec::new());
        for (path, reading) in
            old.files.iter().chain(&new.files).filter(|(_, reading)| **reading != Reading::NotAtAll)
        {
            if self.edit(path, *reading) == Edit::Other {
                edited.push(self.name(path));
            } else if old.files.get(path) != new.files.get(path) {
                in_one_only.push(self.name(path));
            }
        }
        for label in old.settings.keys().chain(new.settings.keys()) {
            edited.extend((old.settings.get(label) != new.settings.get(label)).then(|| (*label).to_owned()));
        }
        // An unedited file that only one revision reads is named only if nothing else explains why.
        if edited.is_empty() { in_one_only } else { edited }
    }

    /// The name of a file that a render reads, and that is encrypted only in the base revision. That has `opened` these.
    pub fn decrypted_file(&self, clusters: [&Cluster; 2], opened: &[Arc<Decrypted>]) -> Option<String> {
        let parts = clusters.into_iter().flat_map(Cluster::parts);
        let mut paths: BTreeSet<_> = parts.flat_map(|part| part.inputs.files.keys()).cloned().collect();
        paths.extend(opened.iter().map(|source| self.path(&source.file().name)));
        paths.iter().find(|path| self.is_decrypted(path)).map(|path| self.name(path))
    }

    /// Whether the file is encrypted in the base revision, and plain in the working tree.
    pub(super) fn is_decrypted(&self, path: &Path) -> bool {
        let is_encrypted = |bytes: &[u8]| matches!(EncryptedFile::parse("", bytes), Ok(Some(_)));
        self.touched.contains(path)
            && matches!(self.read(path), [Some(old), Some(new)]
                if is_encrypted(&old) && !new.is_empty() && !EncryptedFile::may_be_one(&new))
    }

    pub(super) fn name(&self, path: &Path) -> String {
        self.loaders[1].name(path)
    }

    /// The path of the file that messages call `name`.
    pub(super) fn path(&self, name: &str) -> PathBuf {
        files::clean(&self.loaders[1].working_dir().join(name))
    }

    fn edit(&self, path: &Path, reading: Reading) -> Edit {
        if !self.touched.contains(path) {
            return Edit::None;
        }
        self.known.get_or_init((path.to_owned(), reading), || match self.read(path) {
            [Some(old), Some(new)] if old == new => Edit::None,
            [Some(old), Some(new)] => match (meaning(path, &old, reading), meaning(path, &new, reading)) {
                (Some(old), Some(new)) if old.has_same_data(&new) => Edit::WithoutEffect,
                _ => Edit::Other,
            },
            _ => Edit::Other,
        })
    }

    fn read(&self, path: &Path) -> [Option<Vec<u8>>; 2] {
        self.loaders.map(|loader| loader.read(&loader.resolve(&loader.in_export(path)?).ok()?).ok())
    }
}
