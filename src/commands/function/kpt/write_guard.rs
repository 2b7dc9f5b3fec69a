//! Keeps kpt and `kustomize fn run` from writing plaintext over the sources.
//!
//! A function cannot tell a render in place from `-o unwrap`. But both hosts refuse a path that holds `..` before
//! they write anything, and they show that path. So the guard gives each changed item such a path, with advice in it.

use crate::krm::{Resource, annotation};
use crate::render::config::Item;
use crate::yaml::Node;

const SUFFIX: &str = "/..decrypted: use -o unwrap, or end the pipeline with an Encrypt config";
/// The path of an item that has none yet.
const KPTFILE: &str = "Kptfile";

/// The file that `item` was read from and will be written to, relative to its package.
pub fn path_of(item: &Node) -> Option<&str> {
    annotation::PATHS.iter().find_map(|name| item.annotation(name))
}

pub fn is_guarded(item: &Node) -> bool {
    path_of(item).is_some_and(|path| path.ends_with(SUFFIX))
}

pub fn unguarded_path_of(item: &Node) -> Option<&str> {
    path_of(item).map(|path| path.strip_suffix(SUFFIX).unwrap_or(path))
}

/// Whether the config has added `item`.
pub fn is_generated(item: &Node) -> bool {
    is_guarded(item) && unguarded_path_of(item) == Some(KPTFILE) && item.kind() != KPTFILE
}

pub fn is_carrier(item: &Node) -> bool {
    is_generated(item) && item.gvk() == carrier().gvk()
}

pub fn apply(items: &mut Vec<Item>) {
    // The host deletes the file of an item that was dropped, so some item must be guarded even if none changed.
    if !items.iter().any(Item::is_changed) {
        match items.first_mut() {
            Some(first) => first.mark_changed(),
            None => items.push(Item::added(carrier())),
        }
    }
    for (position, item) in
        items.iter_mut().enumerate().filter(|(_, item)| item.is_changed() && !is_guarded(&item.node))
    {
        // kpt refuses two items with the same path and index.
        if path_of(&item.node).is_none() {
            annotation::INDEXES.iter().for_each(|name| item.node.annotate(name, &position.to_string()));
        }
        let path = format!("{}{SUFFIX}", path_of(&item.node).unwrap_or(KPTFILE));
        for name in annotation::PATHS {
            item.node.annotate(name, &path);
        }
    }
}

/// An item that only carries the guard, for when every other was dropped. As local config, it is never applied.
fn carrier() -> Node {
    let mut item = Node::map([("apiVersion", Node::string("unsops/v1")), ("kind", Node::string("Guard"))]);
    item.slot("metadata").set("name", Node::string("guard"));
    item.annotate(annotation::LOCAL_CONFIG, "true");
    item
}
