//! Looks for decrypted values in a text, where no twin can tell.

use std::collections::HashSet;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use percent_encoding::percent_decode_str;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::sops::{Decrypted, Syntax};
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
        for opened in sources.iter().flat_map(|source| source.values()) {
            if !matches!(opened.value.typed(), Typed::Bool(_)) {
                for bytes in raw_and_decoded(opened.value.to_bytes()) {
                    let lines = bytes
                        .expose()
                        .split(|byte| *byte == b'\n')
                        .filter(|line| line.len() >= MIN_LINE_BYTES);
                    values.extend(lines.chain([bytes.expose().trim_ascii()]).map(SecretBytes::from));
                }
            }
        }
        let values: Vec<SecretBytes> =
            values.into_iter().filter(|value| value.expose().len() >= MIN_ALONE_BYTES).collect();
        let all = automaton(values.iter())?;
        let matches =
            public.flat_map(|text| all.find_overlapping_iter(text).filter(|found| stands_apart(text, found)));
        let seen: HashSet<usize> = matches.map(|found| found.pattern().as_usize()).collect();
        let unseen = values.into_iter().enumerate().filter(|(position, _)| !seen.contains(position));
        let (inside, alone): (Vec<_>, Vec<_>) =
            unseen.map(|(_, value)| value).partition(|value| value.expose().len() >= MIN_INSIDE_BYTES);
        Ok(Self { inside: automaton(inside.iter())?, alone: alone.into_iter().collect() })
    }

    /// Whether `text` holds a secret: as it is, in base64, escaped for a URL, or in a string of JSON.
    pub fn finds(&self, text: &str) -> bool {
        let from_url = SecretBytes::from(percent_decode_str(text).collect::<Vec<u8>>());
        let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "+/".contains(c)));
        let from_base64 = words.filter(|word| word.len() > MIN_INSIDE_BYTES).flat_map(decoded_at_each_offset);
        let mut forms = raw_and_decoded(text.as_bytes().into()).chain([from_url]).chain(from_base64);
        forms.any(|bytes| self.inside.is_match(bytes.expose()) || self.alone.contains(&bytes))
            || self.finds_in_json(text)
    }

    fn finds_in_json(&self, text: &str) -> bool {
        // Without a backslash nothing is escaped, so the text itself has been searched already.
        let documents =
            if text.contains('\\') { Syntax::Json.parse(text).unwrap_or_default() } else { Vec::new() };
        documents.iter().any(|document| document.any_scalar(&mut |scalar| self.finds(scalar.text())))
    }
}

/// A value, and what it holds if it is base64.
pub fn raw_and_decoded(bytes: SecretBytes) -> impl Iterator<Item = SecretBytes> {
    let decoded = str::from_utf8(bytes.expose()).ok().and_then(decode_base64);
    [bytes].into_iter().chain(decoded)
}

/// Base64 may start anywhere in `word`, as after the slash of a path, and it repeats every four characters.
fn decoded_at_each_offset(word: &str) -> impl Iterator<Item = SecretBytes> {
    (0..4).filter_map(|offset| {
        let rest = word.get(offset..)?;
        // `A` stands for zero bits. It completes the last group, and the zero bytes that it adds are cut off again.
        let filler = "A".repeat(rest.len().next_multiple_of(4) - rest.len());
        let decoded = decode_base64(SecretString::from([rest, &filler].concat()).expose())?;
        let last = decoded.expose().iter().rposition(|byte| *byte != 0)?;
        Some(decoded.expose()[..=last].into())
    })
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
