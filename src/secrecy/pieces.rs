//! Cuts a text into the pieces that its twin shows too, and those that are hidden.

use std::collections::BTreeSet;
use std::ops::Range;

use sha2::{Digest as _, Sha256};
use similar::DiffTag;

use crate::base::pairing;
use crate::kustomize::generate::{hash_suffixes_in, is_hash_suffix};
use crate::sops::placeholders_in;
use crate::yaml::decode_base64;

/// Stands for a value in comparisons. It could be tested against guesses, so it is never shown.
pub type Digest = [u8; 32];

/// A text without a line break, apart from those in its hidden pieces.
pub struct MaskedLine {
    pub digest: Digest,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Public(String),
    Hidden(Hidden),
}

pub struct Hidden {
    /// `secret`, or `hash` for the suffix of a generated name.
    pub label: &'static str,
    pub digest: Digest,
    /// Without keys, these tell which tokens the piece was made from.
    pub placeholders: BTreeSet<String>,
}

/// A stretch of the real text. It has a label if it is hidden.
type Cut<'a> = (&'a str, Option<&'static str>);

pub const SECRET: &str = "secret";
const HASH: &str = "hash";

impl MaskedLine {
    pub fn public(text: String) -> Self {
        Self { digest: Sha256::digest(&text).into(), pieces: vec![Piece::Public(text)] }
    }

    pub fn secret(digest: Digest, placeholders: BTreeSet<String>) -> Self {
        Self { digest, pieces: vec![Piece::Hidden(Hidden { label: SECRET, digest, placeholders })] }
    }

    pub fn hidden(&self) -> impl Iterator<Item = &Hidden> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Hidden(hidden) => Some(hidden),
            Piece::Public(_) => None,
        })
    }

    /// The text, with each hidden piece in angle brackets. `describe` gets its position among the hidden pieces.
    pub fn show_with(&self, describe: impl Fn(usize, &Hidden) -> String) -> String {
        let (mut text, mut position) = (String::new(), 0);
        for piece in &self.pieces {
            match piece {
                Piece::Public(public) => text += public,
                Piece::Hidden(hidden) => {
                    text += &format!("<{}>", describe(position, hidden));
                    position += 1;
                }
            }
        }
        text
    }

    pub fn show(&self) -> String {
        self.show_with(|_, hidden| hidden.label.to_owned())
    }
}

/// The placeholders in a text, or in what it holds in base64.
pub fn placeholders_within(text: &str) -> BTreeSet<String> {
    let decoded = decode_base64(text).unwrap_or_default();
    placeholders_in(text)
        .chain(placeholders_in(&String::from_utf8_lossy(decoded.expose())))
        .map(Into::into)
        .collect()
}

/// The lines of `real`. There is always one more than there are public line breaks.
pub fn lines(real: &str, twin: &str) -> Vec<MaskedLine> {
    let mut lines: Vec<Vec<Cut<'_>>> = vec![Vec::new()];
    for (text, label) in cut(real, twin) {
        let parts: Vec<&str> = if label.is_some() { vec![text] } else { text.split('\n').collect() };
        for (index, part) in parts.into_iter().enumerate() {
            match lines.last_mut() {
                Some(line) if index == 0 => line.push((part, label)),
                _ => lines.push(vec![(part, label)]),
            }
        }
    }
    lines.iter().map(|cuts| line(cuts)).collect()
}

fn line(cuts: &[Cut<'_>]) -> MaskedLine {
    let piece = |&(text, label): &Cut<'_>| match label {
        Some(label) => Piece::Hidden(Hidden {
            label,
            digest: Sha256::digest(text).into(),
            placeholders: placeholders_within(text),
        }),
        None => Piece::Public(text.to_owned()),
    };
    let whole = cuts.iter().fold(Sha256::new(), |hasher, (text, _)| hasher.chain_update(text));
    MaskedLine { digest: whole.finalize().into(), pieces: cuts.iter().map(piece).collect() }
}

fn cut<'a>(real: &'a str, twin: &str) -> Vec<Cut<'a>> {
    if placeholders_in(twin).next().is_none() && !placeholders_within(twin).is_empty() {
        return vec![(real, Some(SECRET))];
    }
    let has_lines = twin.trim_end().contains('\n');
    match fit(real, twin) {
        Some(cuts) => cuts,
        None if has_lines => cut_by_lines(real, twin),
        None => vec![(real, Some(SECRET))],
    }
}

/// Hides each run of lines that differs from the twin's as one piece, so that a secret's lines cannot be counted.
fn cut_by_lines<'a>(real: &'a str, twin: &str) -> Vec<Cut<'a>> {
    let real_lines: Vec<&str> = real.split_inclusive('\n').collect();
    let twin_lines: Vec<&str> = twin.split_inclusive('\n').collect();
    let (mut cuts, mut rest) = (Vec::new(), real);
    for run in pairing::runs(&real_lines, &twin_lines).iter().filter(|run| run.tag() != DiffTag::Insert) {
        let text;
        (text, rest) = rest.split_at(real_lines[run.old_range()].iter().map(|line| line.len()).sum());
        cuts.extend(fit(text, &twin_lines[run.new_range()].concat()).unwrap_or_else(|| {
            let (hidden, line_break) = text.split_at(text.strip_suffix('\n').unwrap_or(text).len());
            vec![(hidden, Some(SECRET)), (line_break, None)]
        }));
    }
    cuts
}

/// Takes `twin` as a pattern in which each placeholder, hash suffix, integer and boolean stands for any text.
fn fit<'a>(real: &'a str, twin: &str) -> Option<Vec<Cut<'a>>> {
    let holes = holes(twin);
    let first = &twin[..holes.first().map_or(twin.len(), |hole| hole.start)];
    let (start, mut rest) = real.split_at_checked(first.len()).filter(|(start, _)| *start == first)?;
    let mut cuts = vec![(start, None)];
    for (index, hole) in holes.iter().enumerate() {
        let next = holes.get(index + 1);
        let after = &twin[hole.end..next.map_or(twin.len(), |next| next.start)];
        let written = &twin[hole.clone()];
        let length = match next {
            None => rest.strip_suffix(after)?.len(),
            Some(_) if rest.strip_prefix(written).is_some_and(|rest| rest.starts_with(after)) => {
                written.len()
            }
            Some(_) => rest.find(after)?,
        };
        let filling = &rest[..length];
        let label = match placeholders_in(written).next() {
            Some(_) => Some(SECRET),
            None if filling == written => None,
            None if is_hash_suffix(written) && is_hash_suffix(filling) => Some(HASH),
            None => Some(SECRET),
        };
        cuts.extend([(filling, label), (&rest[length..length + after.len()], None)]);
        rest = &rest[length + after.len()..];
    }
    rest.is_empty().then_some(cuts)
}

fn holes(twin: &str) -> Vec<Range<usize>> {
    let range = |part: &str| {
        let start = part.as_ptr().addr() - twin.as_ptr().addr();
        start..start + part.len()
    };
    let words = twin.split(|c: char| !(c.is_alphanumeric() || ".-_".contains(c)));
    let typed = words.filter(|word| matches!(*word, "true" | "false") || word.parse::<u16>().is_ok());
    let mut holes: Vec<_> =
        placeholders_in(twin).chain(hash_suffixes_in(twin)).chain(typed).map(range).collect();
    holes.sort_by_key(|hole| hole.start);
    // Two secrets that touch cannot be told apart in the real text.
    holes.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        earlier.end = if touches { later.end } else { earlier.end };
        touches
    });
    holes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(real: &str, twin: &str) -> String {
        let twin = twin.replace('*', "redacted0123456789ab");
        lines(real, &twin).iter().map(MaskedLine::show).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn only_what_the_twin_has_is_shown() {
        for (real, twin, expected) in [
            ("plain", "plain", "plain"),
            ("db://me:pw@host", "db://*:*@host", "db://<secret>:<secret>@host"),
            ("pwpw", "**", "<secret>"),
            ("db:5432/a?tls=true", "db:5432/a?tls=false", "db:5432/a?tls=<secret>"),
            ("at 3.5", "at 4711.5", "<secret>"),
            ("db-22222bbbbb", "db-44444ccccc", "db-<hash>"),
            ("db-22222bbbbb", "db-22222bbbbb", "db-22222bbbbb"),
            ("one\ntwo\n", "*", "<secret>"),
            ("a\nkey: one\ntwo\nb", "a\nkey: *\nb", "a\nkey: <secret>\nb"),
            ("a\nhash: 0a\nc\nb\nd: pw\n", "a\nhash: 1b\nb\nd: *\n", "a\n<secret>\nb\nd: <secret>\n"),
        ] {
            assert_eq!(shown(real, twin), expected);
        }
    }
}
