//! Finds what stands for each item in the twin, and in the package's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stored::Place;
use super::write_guard;
use crate::base::pairing::Rounds;
use crate::encrypt::Encrypter;
use crate::encrypt::folder::Folder;
use crate::krm::{Resource, annotation};
use crate::secrecy::twin::{Object, WithTwin};
use crate::yaml::Node;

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

    fn identity(&self) -> (&str, &str, &str) {
        let id = self.resource.id();
        (id.kind, id.namespace, id.name)
    }

    /// Which document of which file this is.
    fn position(&self) -> Option<(&Path, usize)> {
        Some((&*self.file, self.place.index.filter(|_| !self.is_generated)?))
    }
}

/// The twin of each of `items`. A secret may be a part of its name, or of its kind.
pub fn twins<'a>(items: &'a [Placed], twins: &'a [Placed]) -> Vec<Option<&'a Placed>> {
    let rounds = Rounds::new(twins, items)
        .by(|placed| (&placed.file, placed.identity()))
        .by_any(Placed::position)
        .by(|placed| (&placed.file, placed.resource.kind()));
    rounds.finish().into_iter().take(items.len()).map(|(twin, _)| twin).collect()
}

/// The stored document that each of `items` came from. A mutator may have renamed it, moved it, or both.
pub fn origins<'a>(items: &'a [Placed], stored: &'a [Placed]) -> Vec<Option<&'a Placed>> {
    let rounds = Rounds::new(stored, items)
        .by(|placed| (&placed.file, placed.identity()))
        .by(|placed| (placed.is_generated, placed.identity()))
        .by_any(Placed::position)
        .by(|placed| (placed.is_generated, placed.resource.kind(), placed.resource.name()))
        .by_any(|placed| (placed.is_decrypted && !placed.is_generated).then(|| placed.resource.kind()));
    rounds.finish().into_iter().take(items.len()).map(|(origin, _)| origin).collect()
}

/// Replaces each hash suffix of a generated name that is a hash of secrets. `earlier` lists what the last run generated.
pub fn use_public_suffixes(
    items: &mut [Placed],
    twins: &mut [Placed],
    earlier: &Folder,
    encrypter: &Encrypter<'_>,
) {
    let mut generated: Vec<&mut Placed> = items.iter_mut().filter(|placed| placed.is_generated).collect();
    let objects = generated.iter().map(|placed| object_of(placed)).collect();
    let mut rendered = WithTwin::new(objects, twins.iter().map(object_of).collect(), Arc::default());
    encrypter.use_public_suffixes(&mut rendered, earlier);
    let renamed = rendered.objects.into_iter().chain(rendered.twins);
    for (placed, object) in generated.drain(..).chain(twins).zip(renamed) {
        placed.resource = Arc::unwrap_or_clone(object.node);
    }
}

fn object_of(placed: &Placed) -> Object {
    Object { unit: None, node: Arc::new(placed.resource.clone()) }
}
