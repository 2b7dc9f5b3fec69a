//! Cuts a prefix or a suffix off a value, as `${V#pattern}` and `${V%pattern}` do.

use std::iter::Peekable;
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub enum End {
    Front,
    Back,
}

#[derive(Clone, Copy)]
pub enum Extent {
    Shortest,
    Longest,
}

enum Item {
    Star,
    Character { ranges: Vec<RangeInclusive<char>>, is_negated: bool },
}

/// An empty match does not count, and a faulty pattern matches nothing.
pub fn cut<'a>(value: &'a str, pattern: &str, end: End, extent: Extent) -> &'a str {
    match end {
        End::Front => &value[match_length(value.chars(), pattern.chars(), extent)..],
        // Flux reverses the pattern's text, so brackets and escapes do not work for a suffix.
        End::Back => &value[..value.len() - match_length(value.chars().rev(), pattern.chars().rev(), extent)],
    }
}

/// How many bytes at the start of `value` match.
fn match_length(
    value: impl Iterator<Item = char>,
    pattern: impl Iterator<Item = char>,
    extent: Extent,
) -> usize {
    let Some(items) = parse(&mut pattern.peekable()) else { return 0 };
    // `reached[n]` says whether the first n items can match what has been read.
    let mut reached = vec![true];
    for (index, item) in items.iter().enumerate() {
        reached.push(reached[index] && matches!(item, Item::Star));
    }
    let (mut read, mut matched) = (0, 0);
    for character in value {
        let mut next = vec![false];
        for (index, item) in items.iter().enumerate() {
            next.push(match item {
                Item::Star => next[index] || reached[index + 1],
                Item::Character { ranges, is_negated } => {
                    reached[index] && ranges.iter().any(|range| range.contains(&character)) != *is_negated
                }
            });
        }
        (reached, read) = (next, read + character.len_utf8());
        match extent {
            _ if !reached[items.len()] => {}
            Extent::Shortest => return read,
            Extent::Longest => matched = read,
        }
    }
    matched
}

fn parse(pattern: &mut Peekable<impl Iterator<Item = char>>) -> Option<Vec<Item>> {
    let literal = |character| Item::Character { ranges: vec![character..=character], is_negated: false };
    let mut items = Vec::new();
    while let Some(next) = pattern.next() {
        items.push(match next {
            '*' => Item::Star,
            '?' => Item::Character { ranges: Vec::new(), is_negated: true },
            '[' => class(pattern)?,
            '\\' => literal(pattern.next()?),
            _ => literal(next),
        });
    }
    Some(items)
}

/// What follows a `[`, as in `^a-z_]`.
fn class(pattern: &mut Peekable<impl Iterator<Item = char>>) -> Option<Item> {
    let is_negated = pattern.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || pattern.next_if_eq(&']').is_none() {
        let first = bound(pattern)?;
        let last = if pattern.next_if_eq(&'-').is_some() { bound(pattern)? } else { first };
        ranges.push(first..=last);
    }
    Some(Item::Character { ranges, is_negated })
}

fn bound(pattern: &mut impl Iterator<Item = char>) -> Option<char> {
    match pattern.next()? {
        '-' | ']' => None,
        '\\' => pattern.next(),
        other => Some(other),
    }
}
