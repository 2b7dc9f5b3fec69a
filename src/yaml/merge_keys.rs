//! YAML's `<<`, which sops keeps as a key and kustomize resolves.

use std::collections::HashSet;

use super::node::{Entry, Node, Scalar, Value};

impl Node {
    /// Replaces each `<<` with the entries that it brings in. A map's own keys win, then earlier sources.
    pub fn resolve_merge_keys(&mut self) {
        self.children_mut().for_each(Self::resolve_merge_keys);
        let is_merge = |entry: &Entry| entry.key.text() == "<<" && entry.node.as_scalar().is_none();
        let Some(entries) = self.entries_mut().filter(|entries| entries.iter().any(is_merge)) else { return };
        let merges: Vec<Entry> = entries.extract_if(.., |entry| is_merge(entry)).collect();
        let mut seen: HashSet<String> = entries.iter().map(|entry| entry.key.text().to_owned()).collect();
        let mut is_new = |key: &Scalar| seen.insert(key.text().to_owned());
        for Entry { node, .. } in &merges {
            let sources =
                if let Value::List(items) = &node.value { items } else { std::slice::from_ref(node) };
            entries
                .extend(sources.iter().flat_map(Self::entries).filter(|entry| is_new(&entry.key)).cloned());
        }
    }
}
