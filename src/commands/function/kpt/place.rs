//! Says where in a kpt package an item belongs.

use std::path::{Path, PathBuf};

use super::package::GENERATED;
use super::write_guard;
use crate::base::files;
use crate::encrypt::names;
use crate::krm::{Resource, annotation};
use crate::render::config::Item;
use crate::yaml::Node;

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

/// A resource of the pipeline, of its twin or of a stored file.
pub struct Placed {
    /// The resource without the annotations that the host takes away before it writes a file.
    pub resource: Node,
    pub place: Place,
    pub file: PathBuf,
    pub is_decrypted: bool,
    /// Whether the config has added the resource, which then has no file yet.
    pub is_generated: bool,
}

impl Placed {
    pub fn of(mut item: Node, root: &Path) -> Self {
        let place = Place::of(&item, root);
        let is_decrypted = write_guard::is_guarded(&item);
        let is_generated = write_guard::is_generated(&item);
        item.remove_annotations(|name| {
            annotation::is_for_one_call(name)
                || [annotation::PACKAGE_PATH, annotation::LIST_STYLE].contains(&name)
                || (is_decrypted && annotation::is_hosts(name))
        });
        Self { resource: item, file: place.file(), place, is_decrypted, is_generated }
    }

    pub fn identity(&self) -> (&str, &str, &str) {
        let id = self.resource.id();
        (id.kind, id.namespace, id.name)
    }

    /// Which document of which file this is.
    pub fn position(&self) -> Option<(&Path, usize)> {
        Some((&*self.file, self.place.index.filter(|_| !self.is_generated)?))
    }
}
