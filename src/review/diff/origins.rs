//! Tells which secret a hidden value is, by the placeholders that stand in its place.
//!
//! Files and keys are readable in git, and a placeholder is made from ciphertext. So this shows nothing that is secret.

use std::collections::{BTreeSet, HashMap};

use super::model::{Entry, Origin, hidden_changed_fields};
use crate::base::pairing::{self, Pair};
use crate::secrecy::pieces::placeholders_within;
use crate::secrecy::twin::WithTwin;
use crate::sops::placeholder_word;
use crate::yaml::{Digest, Node, field_name};

/// The secrets of one revision, by their placeholders.
pub struct Secrets(HashMap<String, Secret>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Secret {
    /// `FILE:KEY`.
    label: String,
    /// Stands for its plaintext, or without keys for its ciphertext.
    value: Digest,
}

impl Secrets {
    pub fn of(side: &WithTwin) -> Self {
        let mut secrets = HashMap::new();
        for source in side.sources.iter() {
            let opened: HashMap<&str, _> =
                source.values().iter().map(|opened| (&*opened.token, &opened.value)).collect();
            let file = source.file();
            for value in file.encrypted_values() {
                let label = if file.is_binary_as(&file.name) {
                    file.name.clone()
                } else {
                    format!("{}:{}", file.name, field_name(&value.path))
                };
                let digest = opened
                    .get(value.token.text)
                    .map(|value| Node::from((*value).clone()).digest())
                    .unwrap_or_default();
                let (word, secret) = (placeholder_word(value.token.text), Secret { label, value: digest });
                // Without keys, the twin's placeholder is made from the usual one.
                secrets.extend([(placeholder_word(&word), secret.clone()), (word, secret)]);
            }
        }
        Self(secrets)
    }

    fn within(&self, node: Option<&Node>) -> BTreeSet<&Secret> {
        placeholders_within(node.and_then(Node::text).unwrap_or_default())
            .iter()
            .filter_map(|word| self.0.get(word))
            .collect()
    }
}

/// The origins of the hidden values that `entry` shows as changed. `twins` are those of its old and its new object.
pub fn of(entry: &Entry, twins: Pair<'_, Node>, secrets: [&Secrets; 2]) -> Vec<Origin> {
    let (fields, mut origins) = (hidden_changed_fields(&entry.hunks), Vec::new());
    visit(twins, "", &mut |field, (old, new)| {
        if fields.contains(field) {
            let (old, new) = (secrets[0].within(old), secrets[1].within(new));
            let [old, new]: [Vec<String>; 2] = [&old - &new, &new - &old]
                .map(|only| only.into_iter().map(|secret| secret.label.clone()).collect());
            if !old.is_empty() || !new.is_empty() {
                origins.push(Origin { field: field.to_owned(), old, new });
            }
        }
    });
    origins
}

/// Calls `found` with each pair of values, and with the name that a diff's lines give its field.
fn visit(nodes: Pair<'_, Node>, field: &str, found: &mut impl FnMut(&str, Pair<'_, Node>)) {
    found(field, nodes);
    let [old, new]: [HashMap<&str, &Node>; 2] = [nodes.0, nodes.1].map(|node| {
        node.iter().flat_map(|node| node.entries()).map(|entry| (entry.key.text(), &entry.node)).collect()
    });
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let field = if field.is_empty() { (*key).to_owned() } else { format!("{field}.{key}") };
        visit((old.get(key).copied(), new.get(key).copied()), &field, found);
    }
    let [old, new] = [nodes.0, nodes.1].map(|node| node.map(Node::items).unwrap_or_default());
    if !old.is_empty() || !new.is_empty() {
        for items in pairing::in_order(old, new, |item| item.get("name").unwrap_or(item).digest()) {
            let index =
                items.1.and_then(|item| new.element_offset(item)).or_else(|| old.element_offset(items.0?));
            visit(items, &format!("{field}[{}]", index.unwrap_or(0)), found);
        }
    }
}
