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

/// An empty match does not count, and a faulty pattern matches nothing. Returns `None` if what is left is not UTF-8.
pub fn cut(value: &str, pattern: &str, end: End, extent: Extent) -> Option<String> {
    match end {
        End::Front => value.get(match_length(value, pattern, extent)..).map(str::to_owned),
        // Flux reverses the pattern's text, so brackets and escapes do not work for a suffix.
        End::Back => {
            let [value, pattern] = [value, pattern].map(reversed);
            Some(reversed(&String::from_utf8_lossy(
                &value.as_bytes()[match_length(&value, &pattern, extent)..],
            )))
        }
    }
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

/// How many bytes at the start of `value` match.
///
/// Flux tries each length in bytes, and a wildcard matches each byte of a character that is cut short.
fn match_length(value: &str, pattern: &str, extent: Extent) -> usize {
    let Some(items) = parse(&mut pattern.chars().peekable()) else { return 0 };
    // `reached[n]` says whether the first n items can match what has been read.
    let mut reached = vec![true];
    for (index, item) in items.iter().enumerate() {
        reached.push(reached[index] && matches!(item, Item::Star));
    }
    let mut lengths = Vec::new();
    for (start, character) in value.char_indices() {
        let mut cut_short = reached.clone();
        for bytes in 1..character.len_utf8() {
            cut_short = advance(&items, &cut_short, char::REPLACEMENT_CHARACTER);
            if cut_short[items.len()] {
                lengths.push(start + bytes);
            }
        }
        reached = advance(&items, &reached, character);
        if reached[items.len()] {
            lengths.push(start + character.len_utf8());
        }
    }
    let chosen = match extent {
        Extent::Shortest => lengths.first(),
        Extent::Longest => lengths.last(),
    };
    chosen.copied().unwrap_or(0)
}

fn advance(items: &[Item], reached: &[bool], character: char) -> Vec<bool> {
    let mut next = vec![false];
    for (index, item) in items.iter().enumerate() {
        next.push(match item {
            Item::Star => next[index] || reached[index + 1],
            Item::Character { ranges, is_negated } => {
                reached[index] && ranges.iter().any(|range| range.contains(&character)) != *is_negated
            }
        });
    }
    next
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
