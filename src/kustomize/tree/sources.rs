//! Holds the files of a tree. Each is read once, however many paths lead to it.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::diagnostic::Result;
use crate::base::files::{self, TotalSize};
use crate::base::loader::Loader;
use crate::sops::EncryptedFile;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    /// The absolute path, with links resolved.
    pub path: PathBuf,
    /// What messages call the file.
    pub name: String,
    pub bytes: Vec<u8>,
    pub origin: Origin,
    pub roles: BTreeSet<Role>,
    /// The key under which a generator's `files` first stores this file.
    pub generator_key: Option<String>,
    /// For a kustomization or a config: its documents, decrypted if need be.
    pub settings: Vec<Node>,
    /// Whether `settings` holds decrypted values.
    pub has_secret_settings: bool,
    /// The file as SOPS reads it, once it has been parsed for that. A plain file has None.
    pub(super) encrypted: OnceLock<Result<Option<Arc<EncryptedFile>>>>,
}

/// Where a file comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Stored,
    /// A kustomization that unsops wrote.
    MadeUp,
    /// A file on the web. The mirror has it under `path`, and the entry that names it is changed to match.
    Downloaded,
    /// The configs that a folder renders to. They stand in for that folder, as a download does for its address.
    RenderedConfigs,
}

/// What a kustomization uses a file for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A kustomization, a plugin's config, or a file of replacements, field specs or schemas.
    Settings,
    Resource,
    Patch,
    /// Listed under a generator's `envs`.
    Env,
    /// Listed under a generator's `files`.
    File,
    HelmValues,
    /// Part of a Helm chart.
    Chart,
}

impl SourceFile {
    pub fn has_role(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }

    /// Whether `text`, which was read from this file, can be seen in it without a key.
    pub fn shows(&self, text: &str) -> bool {
        !self.has_secret_settings || memchr::memmem::find(&self.bytes, text.as_bytes()).is_some()
    }

    /// Whether `text` is in the file as it is stored, or in a value of its `settings`, which may have been decrypted.
    pub fn mentions(&self, text: &str) -> bool {
        let is_in = |document: &Node| document.any_scalar(&mut |scalar| scalar.text().contains(text));
        memchr::memmem::find(&self.bytes, text.as_bytes()).is_some() || self.settings.iter().any(is_in)
    }

    pub fn is_manifest(&self) -> bool {
        self.has_role(Role::Resource) || self.has_role(Role::Patch)
    }
}

#[derive(Debug, Default)]
pub struct SourceFiles {
    files: Vec<SourceFile>,
    /// Each file under its real path, and under each path that a kustomization wrote for it.
    by_path: HashMap<PathBuf, FileId>,
    /// The written paths that lead through a symbolic link.
    linked: BTreeSet<PathBuf>,
    size: TotalSize,
}

impl SourceFiles {
    /// All files, in the order in which the walk met them.
    pub fn all(&self) -> &[SourceFile] {
        &self.files
    }

    /// The file that `path` names from `folder`, if the walk reached it.
    pub fn find(&self, folder: &Path, path: &str) -> Option<FileId> {
        self.by_path.get(&files::clean(&folder.join(path))).copied()
    }

    pub fn linked_paths(&self) -> impl Iterator<Item = &Path> {
        self.linked.iter().map(PathBuf::as_path)
    }

    /// The real path of a file or folder. If a link leads there, that is recorded.
    pub(super) fn resolve(&mut self, written: &Path, loader: &Loader) -> Result<PathBuf> {
        let real = loader.resolve(written)?;
        if real != written {
            self.linked.insert(written.to_owned());
        }
        Ok(real)
    }

    /// Reads the file at `real`, unless it has been read before, and adds `role` to its roles.
    pub(super) fn load(
        &mut self,
        written: &Path,
        real: PathBuf,
        role: Role,
        loader: &Loader,
    ) -> Result<FileId> {
        let id = match self.by_path.get(&real) {
            Some(&id) => id,
            None => self.add(loader.name(&real), loader.read(&real)?, real, Origin::Stored)?,
        };
        self.by_path.insert(written.to_owned(), id);
        self[id].roles.insert(role);
        Ok(id)
    }

    /// A path in `folder` that no other file of the tree has.
    pub(super) fn unused_path(&self, folder: &Path) -> PathBuf {
        folder.join(format!(".unsops-{}", self.files.len()))
    }

    /// Adds a file that stands in for what `entry` names from `folder`.
    pub(super) fn add_for_entry(
        &mut self,
        folder: &Path,
        entry: &str,
        name: String,
        bytes: Vec<u8>,
        path: PathBuf,
        origin: Origin,
    ) -> Result<FileId> {
        let id = self.add(name, bytes, path, origin)?;
        self.by_path.insert(files::clean(&folder.join(entry)), id);
        Ok(id)
    }

    pub(super) fn add(
        &mut self,
        name: String,
        bytes: Vec<u8>,
        path: PathBuf,
        origin: Origin,
    ) -> Result<FileId> {
        self.size.add(&name, &bytes)?;
        let id = FileId(self.files.len());
        self.by_path.insert(path.clone(), id);
        let roles = BTreeSet::new();
        self.files.push(SourceFile {
            id,
            path,
            name,
            bytes,
            origin,
            roles,
            generator_key: None,
            settings: Vec::new(),
            has_secret_settings: false,
            encrypted: OnceLock::new(),
        });
        Ok(id)
    }
}

impl Index<FileId> for SourceFiles {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.files[id.0]
    }
}

impl IndexMut<FileId> for SourceFiles {
    fn index_mut(&mut self, id: FileId) -> &mut SourceFile {
        &mut self.files[id.0]
    }
}
