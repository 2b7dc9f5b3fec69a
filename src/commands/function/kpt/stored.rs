//! Reads a kpt package as it is stored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::place::{Place, Placed};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::{self, TotalSize};
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::render::config::Item;
use crate::secrecy::package::Listing;
use crate::sops::{Decrypted, EncryptedFile, Opener, Syntax};
use crate::yaml::{self, CommentHandling, Node, Options};

/// The files that kpt reads as resources, by their real paths.
pub struct StoredFiles(BTreeMap<PathBuf, StoredFile>);

struct StoredFile {
    name: String,
    bytes: Vec<u8>,
    text: String,
    /// With their comments, and without the empty ones, which kpt does not count.
    documents: Vec<Node>,
}

impl StoredFile {
    fn parse(name: &str, bytes: Vec<u8>) -> Result<Self> {
        let text = files::text(&bytes)?.to_string();
        let mut documents = match Syntax::of_name(name) {
            Some(Syntax::Json) => Syntax::Json.parse(&text)?,
            // sops would move `# kpt-merge:` above its key, where `kpt pkg update` does not look for it.
            _ => yaml::parse_with(&text, Options { comments: CommentHandling::Keep, ..Options::default() })?,
        };
        documents.retain(|document| !document.is_null());
        Ok(Self { name: name.to_owned(), bytes, text, documents })
    }
}

impl StoredFiles {
    pub fn read(root: &Path, loader: &Loader) -> Result<Self> {
        let mut paths = Vec::new();
        listing::list(root, IgnoreFiles::Kpt, loader, &mut |entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_resource =
                name == "Kptfile" || matches!(Syntax::of_name(&name), Some(Syntax::Yaml | Syntax::Json));
            if is_resource && entry.file_type().is_some_and(|kind| kind.is_file()) {
                paths.push(entry.path().to_owned());
            }
            Folder::Enter
        })?;
        let (mut stored, mut size) = (BTreeMap::new(), TotalSize::default());
        for path in paths {
            let (name, bytes) = (loader.name(&path), loader.read(&path)?);
            size.add(&name, &bytes)?;
            let file = StoredFile::parse(&name, bytes).map_err(|faults| faults.in_file(&name))?;
            stored.insert(path, file);
        }
        Ok(Self(stored))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    pub fn listings(&self) -> Vec<Listing<'_>> {
        self.0
            .values()
            .map(|file| Listing { text: &file.text, documents: file.documents.iter().collect() })
            .collect()
    }

    /// Every document, in plaintext if its file is among `sources`.
    pub fn placed(&self, sources: &BTreeMap<PathBuf, Arc<Decrypted>>) -> Vec<Placed> {
        let mut placed = Vec::new();
        for (path, file) in &self.0 {
            let source = sources.get(path);
            let documents = source.map_or(&file.documents[..], |source| source.documents());
            // sops takes an empty document for an empty map.
            for (index, document) in
                documents.iter().filter(|document| !document.entries().is_empty()).enumerate()
            {
                // Only the index of the place counts here, since a stored document is never written from it.
                placed.push(Placed {
                    resource: document.clone(),
                    place: Place { index: Some(index), ..Place::new(PathBuf::new(), String::new()) },
                    file: path.clone(),
                    is_decrypted: source.is_some(),
                    is_generated: false,
                });
            }
        }
        placed
    }

    /// One of [`Self::placed`], as it is stored.
    pub fn document(&self, placed: &Placed) -> Option<&Node> {
        self.0.get(&placed.file)?.documents.get(placed.place.index?)
    }

    pub fn documents(&self, path: &Path) -> Result<&[Node]> {
        let missing = || {
            Diagnostic::error(
                Code::Unsupported,
                "a resource here was decrypted, and the package has no such file to tell how to encrypt it",
            )
            .fix("a mutator cannot add an encrypted resource, or move one to a new file; do that by hand")
        };
        Ok(&self.0.get(path).ok_or_else(missing)?.documents)
    }

    /// Opens the encrypted files that `is_wanted` picks.
    pub fn open(
        &self,
        is_wanted: impl Fn(&Path) -> bool,
        opener: Opener<'_>,
    ) -> Result<BTreeMap<PathBuf, Arc<Decrypted>>> {
        let (mut paths, mut encrypted) = (Vec::new(), Vec::new());
        for (path, file) in self.0.iter().filter(|(path, _)| is_wanted(path)) {
            if let Some(parsed) = EncryptedFile::parse(&file.name, &file.bytes)? {
                paths.push(path.clone());
                encrypted.push(Arc::new(parsed));
            }
        }
        let opened = opener.open_all(&encrypted)?;
        Ok(paths.into_iter().zip(opened).collect())
    }

    /// The items that leave the file at `path` as it is. A file that kpt does not read needs none.
    pub fn items(&self, path: &Path, packages: &[PathBuf]) -> Vec<Item> {
        let package = packages.iter().filter(|package| path.starts_with(package)).max();
        let (Some(file), Some(package)) = (self.0.get(path), package) else { return Vec::new() };
        let relative = path.strip_prefix(package).unwrap_or(path).to_string_lossy();
        let put = |(index, document): (usize, &Node)| {
            Place { index: Some(index), ..Place::new(package.clone(), relative.to_string()) }
                .put(document.clone())
        };
        file.documents.iter().enumerate().map(put).collect()
    }
}
