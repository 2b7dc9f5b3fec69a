//! Recognises the hash that kustomize appends to the name of a generated Secret or ConfigMap.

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
