//! Reads a kpt package as it is stored, and says where in it an item belongs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::package::GENERATED;
use super::pairing::Placed;
use super::write_guard;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::{self, TotalSize};
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::encrypt::names;
use crate::krm::{Resource, annotation};
use crate::render::config::Item;
use crate::secrecy::package::Listing;
use crate::sops::{Decrypted, EncryptedFile, Opener, Syntax};
use crate::yaml::{self, CommentHandling, Node, Options};

/// What the host's annotations say of an item.
#[derive(Clone)]
pub struct Place {
    /// The real path of the package or subpackage.
    pub package: PathBuf,
    /// From `package`, and without the guard.
    pub path: String,
    /// Which document of the file the item was.
    pub index: Option<usize>,
    pub list_style: Option<String>,
}

impl Place {
    pub fn new(package: PathBuf, path: String) -> Self {
        Self { package, path, index: None, list_style: None }
    }

    pub fn of(item: &Node, root: &Path) -> Self {
        let package =
            item.annotation(annotation::PACKAGE_PATH).and_then(|path| Path::new(path).canonicalize().ok());
        Self {
            package: package.unwrap_or_else(|| root.to_owned()),
            path: write_guard::unguarded_path_of(item).unwrap_or_default().to_owned(),
            index: annotation::INDEXES.iter().find_map(|name| item.annotation(name)?.parse().ok()),
            list_style: item.annotation(annotation::LIST_STYLE).map(str::to_owned),
        }
    }

    pub fn file(&self) -> PathBuf {
        files::clean(&self.package.join(&self.path))
    }

    /// Whether `Encrypt` has made this file for `resource`. A user may keep other files in the same folder.
    pub fn is_generated_for(&self, resource: &Node) -> bool {
        let path = Path::new(&self.path);
        path.starts_with(GENERATED) && names::may_be_given_to(path, resource)
    }

    /// An item for this place. It gets no id, or the host would reorder its fields after the MAC was computed.
    pub fn put(&self, mut resource: Node) -> Item {
        annotation::PATHS.iter().for_each(|name| resource.annotate(name, &self.path));
        annotation::INDEXES
            .iter()
            .for_each(|name| resource.annotate(name, &self.index.unwrap_or(0).to_string()));
        resource.annotate(annotation::PACKAGE_PATH, &self.package.to_string_lossy());
        if let Some(style) = &self.list_style {
            resource.annotate(annotation::LIST_STYLE, style);
        }
        Item::added(resource)
    }
}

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
                placed.push(Placed {
                    resource: document.clone(),
                    place: Place { index: Some(index), ..Place::new(path.clone(), String::new()) },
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
