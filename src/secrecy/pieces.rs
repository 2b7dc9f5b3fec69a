//! Cuts a text into the pieces that its twin shows too, and those that are secret.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::DiffTag;

use crate::base::pairing;
use crate::kustomize::generate::{hash_suffixes_in, is_hash_suffix};
use crate::sops::placeholders_in;
use crate::yaml::{Node, decode_base64};

/// A stretch of the real text.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Public(&'a str),
    Secret(&'a str),
    /// The suffix of a generated name. It is secret too, since guesses can be tested against it.
    Hash(&'a str),
}

/// The placeholders in a text, or in what it holds in base64.
pub fn placeholders_within(text: &str) -> BTreeSet<String> {
    let decoded = decode_base64(text).unwrap_or_default();
    placeholders_in(text)
        .chain(placeholders_in(&String::from_utf8_lossy(decoded.expose())))
        .map(Into::into)
        .collect()
}

pub fn holds_placeholder(text: &str) -> bool {
    !placeholders_within(text).is_empty()
}

/// The placeholders in the keys and values of `node`.
pub fn placeholders_below(node: &Node) -> BTreeSet<String> {
    let mut placeholders = BTreeSet::new();
    node.visit(&mut |path, node| {
        let texts = path.last().and_then(|step| step.key()).into_iter().chain(node.text());
        placeholders.extend(texts.flat_map(placeholders_within));
    });
    placeholders
}

pub(super) fn cut<'a>(real: &'a str, twin: &str) -> Vec<Piece<'a>> {
    // Base64 mixes the bits of a secret with those of its neighbours, so no part of it can be shown.
    if placeholders_in(twin).next().is_none() && holds_placeholder(twin) {
        return vec![Piece::Secret(real)];
    }
    match match_twin_pattern(real, twin) {
        Some(pieces) => pieces,
        None if twin.trim_end().contains('\n') => cut_by_lines(real, twin),
        None => vec![Piece::Secret(real)],
    }
}

/// Hides each run of lines that differs from the twin's as one piece, so that a secret's lines cannot be counted.
fn cut_by_lines<'a>(real: &'a str, twin: &str) -> Vec<Piece<'a>> {
    let real_lines: Vec<&str> = real.split_inclusive('\n').collect();
    let twin_lines: Vec<&str> = twin.split_inclusive('\n').collect();
    let (mut pieces, mut rest) = (Vec::new(), real);
    for run in pairing::runs(&real_lines, &twin_lines).iter().filter(|run| run.tag() != DiffTag::Insert) {
        let text;
        (text, rest) = rest.split_at(real_lines[run.old_range()].iter().map(|line| line.len()).sum());
        pieces.extend(match_twin_pattern(text, &twin_lines[run.new_range()].concat()).unwrap_or_else(|| {
            let (hidden, line_break) = text.split_at(text.strip_suffix('\n').unwrap_or(text).len());
            vec![Piece::Secret(hidden), Piece::Public(line_break)]
        }));
    }
    pieces
}

/// Takes `twin` as a pattern in which each placeholder, hash suffix, integer and boolean stands for any text.
fn match_twin_pattern<'a>(real: &'a str, twin: &str) -> Option<Vec<Piece<'a>>> {
    let holes = holes(twin);
    let first = &twin[..holes.first().map_or(twin.len(), |hole| hole.start)];
    let (start, mut rest) = real.split_at_checked(first.len()).filter(|(start, _)| *start == first)?;
    let mut pieces = vec![Piece::Public(start)];
    for (index, hole) in holes.iter().enumerate() {
        let next = holes.get(index + 1);
        let after = &twin[hole.end..next.map_or(twin.len(), |next| next.start)];
        let twin_filling = &twin[hole.clone()];
        let length = match next {
            None => rest.strip_suffix(after)?.len(),
            Some(_) if rest.strip_prefix(twin_filling).is_some_and(|rest| rest.starts_with(after)) => {
                twin_filling.len()
            }
            Some(_) => rest.find(after)?,
        };
        let filling = &rest[..length];
        pieces.push(match placeholders_in(twin_filling).next() {
            None if filling == twin_filling => Piece::Public(filling),
            None if is_hash_suffix(twin_filling) && is_hash_suffix(filling) => Piece::Hash(filling),
            _ => Piece::Secret(filling),
        });
        pieces.push(Piece::Public(&rest[length..length + after.len()]));
        rest = &rest[length + after.len()..];
    }
    rest.is_empty().then_some(pieces)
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
        let show = |piece| match piece {
            Piece::Public(text) => text,
            Piece::Secret(_) => "<secret>",
            Piece::Hash(_) => "<hash>",
        };
        cut(real, &twin).into_iter().map(show).collect()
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
