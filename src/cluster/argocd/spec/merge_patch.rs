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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn maps_are_merged_and_all_else_is_replaced() {
        for row in [
            ["{a: {b: 1, c: 1}}", "{a: {b: 2}}", "{a: {b: 2, c: 1}}"],
            ["{a: 1, b: 1}", "{a: null}", "{b: 1}"],
            ["{a: [1, 2]}", "{a: [3]}", "{a: [3]}"],
            ["{a: 1}", "{a: {b: null, c: 1}}", "{a: {c: 1}}"],
        ] {
            let [mut node, patch, expected] = row.map(|text| yaml::parse(text).unwrap().remove(0));
            apply(&mut node, &patch);
            assert!(node.has_same_data(&expected), "{row:?}");
        }
    }
}
