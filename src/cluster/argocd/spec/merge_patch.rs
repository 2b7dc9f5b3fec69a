//! Applies a JSON merge patch. An override file and a `templatePatch` each work as one, with a few rules of their own.

use crate::yaml::Node;

/// Maps are merged key by key, null removes a key, and anything else replaces what was there.
pub fn apply(node: &mut Node, patch: &Node) {
    if !patch.is_map() {
        *node = patch.clone();
        return;
    }
    if !node.is_map() {
        *node = Node::empty_map();
    }
    for entry in patch.entries() {
        if entry.node.is_null() {
            node.remove(entry.key.text());
        } else {
            apply(node.slot(entry.key.text()), &entry.node);
        }
    }
}
