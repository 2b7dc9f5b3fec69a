//! Resolves YAML's merge key, `<<`.
//!
//! sops treats `<<` as an ordinary key and kustomize resolves it, so this step is separate from parsing.

use std::collections::HashSet;

use super::node::{Entry, Node, Scalar, Value};

impl Node {
    /// Replaces each `<<` in or below this node with the entries of the maps that it names.
    ///
    /// A map's own keys win over merged ones, and an earlier merged map wins over a later one.
    pub fn resolve_merge_keys(&mut self) {
        for child in self.children_mut() {
            child.resolve_merge_keys();
        }
        let Some(entries) = self.entries_mut() else { return };
        if !entries.iter().any(is_merge) {
            return;
        }
        let merges: Vec<Entry> = entries.extract_if(.., |entry| is_merge(entry)).collect();
        let mut keys: HashSet<String> = entries.iter().map(|entry| entry.key.text().to_owned()).collect();
        for entry in merges.iter().flat_map(merged_maps).flat_map(Self::entries) {
            if keys.insert(entry.key.text().to_owned()) {
                entries.push(entry.clone());
            }
        }
    }

    /// As Kubernetes's libraries do, this puts the merged entries in the place of the `<<`, where they outrank the
    /// entries before it. A key may then be there twice. A `<<` in quotes is an ordinary key.
    pub(super) fn splice_merge_keys(&mut self) {
        self.children_mut().for_each(Self::splice_merge_keys);
        let is_unquoted_merge = |entry: &Entry| is_merge(entry) && entry.key == Scalar::plain("<<");
        let Some(entries) = self.entries_mut().filter(|entries| entries.iter().any(is_unquoted_merge)) else {
            return;
        };
        for entry in std::mem::take(entries) {
            match is_unquoted_merge(&entry) {
                true => entries.extend(merged_maps(&entry).iter().rev().flat_map(Self::entries).cloned()),
                false => entries.push(entry),
            }
        }
    }
}

fn is_merge(entry: &Entry) -> bool {
    entry.key.text() == "<<" && entry.node.as_scalar().is_none()
}

/// The value of `<<` is either one map or a list of maps.
fn merged_maps(merge: &Entry) -> &[Node] {
    match &merge.node.value {
        Value::List(maps) => maps,
        _ => std::slice::from_ref(&merge.node),
    }
}
