//! Looks for decrypted values in a text, where no twin can tell.

use std::collections::HashSet;
use std::sync::Arc;

use aho_corasick::AhoCorasick;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::sops::Decrypted;
use crate::yaml::{Typed, decode_base64};

/// A shorter value turns up by chance inside other text, so it counts only where it stands alone.
const MIN_INSIDE_BYTES: usize = 6;
/// A shorter value turns up by chance even alone, as a port or a count.
const MIN_ALONE_BYTES: usize = 4;
/// A line of a secret, such as one of a private key, is secret by itself from this length on.
const MIN_LINE_BYTES: usize = 20;

pub struct Search {
    inside: AhoCorasick,
    alone: HashSet<SecretBytes>,
}

impl Search {
    /// Looks for the values of `sources`, but not for those that stand in any of the `public` texts.
    pub fn new<'a>(sources: &[Arc<Decrypted>], public: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let mut values = HashSet::new();
        for own in sources.iter().flat_map(|source| source.values()) {
            if !matches!(own.value.typed(), Typed::Bool(_)) {
                for bytes in forms(own.value.to_bytes()) {
                    let lines = bytes
                        .expose()
                        .split(|byte| *byte == b'\n')
                        .filter(|line| line.len() >= MIN_LINE_BYTES);
                    values.extend(lines.chain([bytes.expose().trim_ascii()]).map(SecretBytes::from));
                }
            }
        }
        let mut values: Vec<SecretBytes> =
            values.into_iter().filter(|value| value.expose().len() >= MIN_ALONE_BYTES).collect();
        let all = automaton(values.iter())?;
        let matches =
            public.flat_map(|text| all.find_overlapping_iter(text).filter(|found| stands_apart(text, found)));
        let seen: HashSet<usize> = matches.map(|found| found.pattern().as_usize()).collect();
        let mut positions = 0..;
        values.retain(|_| positions.next().is_some_and(|position| !seen.contains(&position)));
        let (inside, alone): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| value.expose().len() >= MIN_INSIDE_BYTES);
        Ok(Self { inside: automaton(inside.iter())?, alone: alone.into_iter().collect() })
    }

    /// Whether `text` holds a secret, as it is or in base64.
    pub fn finds(&self, text: &str) -> bool {
        let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "+/".contains(c)));
        let encoded = words.filter(|word| word.len() > MIN_INSIDE_BYTES && word.len() < text.len());
        let decoded = encoded.filter_map(|word| {
            decode_base64(&format!("{word}{}", "=".repeat(word.len().wrapping_neg() % 4)))
        });
        forms(text.as_bytes().into())
            .chain(decoded)
            .any(|bytes| self.inside.is_match(bytes.expose()) || self.alone.contains(&bytes))
    }
}

/// A value, and what it holds if it is base64.
pub fn forms(bytes: SecretBytes) -> impl Iterator<Item = SecretBytes> {
    let decoded = str::from_utf8(bytes.expose()).ok().and_then(decode_base64);
    [bytes].into_iter().chain(decoded)
}

/// Whether a match is a word of its own, and not by chance a part of a longer one or of ciphertext.
fn stands_apart(text: &[u8], found: &aho_corasick::Match) -> bool {
    let neighbours = [found.start().checked_sub(1), Some(found.end())];
    neighbours
        .into_iter()
        .flatten()
        .filter_map(|position| text.get(position))
        .all(|byte| !byte.is_ascii_alphanumeric())
}

fn automaton<'a>(values: impl Iterator<Item = &'a SecretBytes>) -> Result<AhoCorasick> {
    AhoCorasick::new(values.map(SecretBytes::expose)).map_err(|_| {
        Diagnostic::error(Code::Limit, "there are too many secrets to search for")
            .fix("render less at once")
            .into()
    })
}
