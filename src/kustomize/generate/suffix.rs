//! Recognises and makes the hash that kustomize appends to the name of a generated Secret or ConfigMap.

use std::collections::BTreeMap;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::krm::Resource;
use crate::yaml::Node;

const LENGTH: usize = 10;
/// Hex digits, in which kustomize has replaced the vowels and the digits that look like vowels.
const ALPHABET: &[u8] = b"2456789bcdfghkmt";

/// Each word in `text` that follows a `-` and could be such a hash.
pub fn hash_suffixes_in(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.split('-').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next());
    words.filter(|word| is_hash_suffix(word))
}

pub fn without_hash_suffix(name: &str) -> &str {
    name.rsplit_once('-').filter(|(_, last)| is_hash_suffix(last)).map_or(name, |(stem, _)| stem)
}

pub fn is_hash_suffix(word: &str) -> bool {
    word.len() == LENGTH && word.bytes().all(|byte| ALPHABET.contains(&byte))
}

/// A suffix in kustomize's form, made from `text`.
pub fn hash_suffix(text: &str) -> String {
    let hex = base16ct::lower::encode_string(&Sha256::digest(text)[..LENGTH / 2]);
    hex.replace('0', "g").replace('1', "h").replace('3', "k").replace('a', "m").replace('e', "t")
}

/// Whether a generator has named `secret`, as opposed to a person who chose a name that looks generated.
pub fn has_hash_of_its_values(secret: &Node) -> bool {
    let entries = secret.get("data").map(Node::entries).unwrap_or_default();
    let data: BTreeMap<_, _> =
        entries.iter().map(|entry| (entry.key.text(), entry.node.text().unwrap_or_default())).collect();
    let hashed = json!({ "data": data, "kind": "Secret", "name": "", "type": secret.text_at(&["type"]).unwrap_or_default() });
    secret.name().ends_with(&hash_suffix(&hashed.to_string()))
}
