//! Reads, merges and sets the values of a release.

pub mod integers;
pub mod set;

use std::collections::HashMap;

use crate::yaml::{self, Node, Options};

/// Reads a file of values, or returns `None` if it is no YAML map. The parser's message may quote them, and is dropped.
pub fn parse(text: &str) -> Option<Node> {
    let documents = yaml::parse_with(text, Options::AS_GO_READS).ok()?;
    let mut values = documents.into_iter().next().unwrap_or_else(Node::null);
    yaml::through_json(&mut values, yaml::Integers::Exact).ok()?;
    if values.is_null() { Some(Node::empty_map()) } else { values.is_map().then_some(values) }
}

/// Maps are merged key by key. Anything else in `later` replaces what was there, even null.
pub fn merge(values: &mut Node, later: &Node) {
    let (true, Some(entries)) = (later.is_map(), values.entries_mut()) else {
        *values = later.clone();
        return;
    };
    let keys = entries.iter().map(|entry| entry.key.text().to_owned());
    let positions: HashMap<String, usize> = keys.zip(0..).collect();
    for entry in later.entries() {
        match positions.get(entry.key.text()) {
            Some(position) => merge(&mut entries[*position].node, &entry.node),
            None => entries.push(entry.clone()),
        }
    }
}
