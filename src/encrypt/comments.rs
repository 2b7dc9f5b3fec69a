//! Gives a resource back the comments and the order of keys that its stored file has.
//!
//! Encrypted comments are carried over as they are. sops binds one to the keys above it, and those stay the same.

use std::collections::HashMap;

use crate::base::pairing;
use crate::sops::is_encrypted_comment;
use crate::yaml::{Node, Scalar, Value};

/// `plaintexts` has the value of each token in `stored`.
pub fn restore(node: &mut Node, stored: &Node, plaintexts: &HashMap<&str, &Scalar>) {
    if let Some(comments) = stored.comments() {
        let is_same_shape = node.as_scalar().is_some() == stored.as_scalar().is_some();
        let restored = node.comments_mut();
        restored.above.clone_from(&comments.above);
        if is_same_shape {
            restored.beside.clone_from(&comments.beside);
            restored.below.clone_from(&comments.below);
        }
    }
    match &mut node.value {
        Value::Scalar(_) => {}
        Value::Map(entries) => {
            let places: HashMap<_, _> = stored
                .keyed_children()
                .enumerate()
                .map(|(place, (key, child))| (key, (place, child)))
                .collect();
            let find = |key: &Scalar| places.get(&Some(key.text())).copied();
            entries.sort_by_cached_key(|entry| find(&entry.key).map_or(usize::MAX, |(place, _)| place));
            for entry in entries {
                if let Some((_, child)) = find(&entry.key) {
                    restore(&mut entry.node, child, plaintexts);
                }
            }
        }
        Value::List(items) => *items = restored_items(items, stored.items(), plaintexts),
    }
}

fn restored_items(items: &[Node], stored: &[Node], plaintexts: &HashMap<&str, &Scalar>) -> Vec<Node> {
    // In a list, sops stores an encrypted comment as one more item. It goes with the item below it.
    let mut groups: Vec<&[Node]> = stored.split_inclusive(|item| !is_encrypted_comment(item)).collect();
    let trailing = groups.pop_if(|group| group.iter().all(is_encrypted_comment)).unwrap_or_default();
    let singles: Vec<&[Node]> = items.chunks(1).collect();
    let label = |group: &&[Node]| {
        let text = group.last().and_then(|item| item.get("name").unwrap_or(item).text());
        text.map(|text| plaintexts.get(text).map_or(text, |value| value.text()).to_owned())
    };
    let mut restored = Vec::new();
    for pair in pairing::in_order(&groups, &singles, label) {
        let (old, Some([item])) = pair else { continue };
        let mut item = item.clone();
        if let Some([comments @ .., old]) = old {
            restored.extend_from_slice(comments);
            restore(&mut item, old, plaintexts);
        }
        restored.push(item);
    }
    restored.extend_from_slice(trailing);
    restored
}
