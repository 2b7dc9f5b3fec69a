//! Groups the hunks that several resources have in common, so that one edit is shown once.

use std::collections::{HashMap, HashSet};

use crate::review::diff::model::{Change, Entry, Hunk, Line};

/// Hunks, with all the entries that have them.
pub struct Section<'a> {
    pub entries: Vec<&'a Entry>,
    pub hunks: Vec<Hunk>,
}

/// What has to be equal for two hunks to be shown as one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Likeness<'a> {
    change: Change,
    lines: Vec<(Option<Change>, &'a str, Option<&'a str>)>,
    /// A long text may have the same change in several places. This counts the earlier ones.
    repeats: usize,
}

/// An entry whose hunks are partly its own is in more than one section.
pub fn of(entries: &[Entry]) -> Vec<Section<'_>> {
    let (mut groups, mut positions) = (Vec::<Vec<(usize, &Hunk)>>::new(), HashMap::new());
    for (number, entry) in entries.iter().enumerate() {
        let mut counts = HashMap::<Likeness<'_>, usize>::new();
        for hunk in &entry.hunks {
            let likeness = Likeness { change: entry.change, lines: telling_lines(hunk), repeats: 0 };
            let repeats = *counts.entry(likeness.clone()).and_modify(|count| *count += 1).or_default();
            let position = *positions.entry(Likeness { repeats, ..likeness }).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push((number, hunk));
        }
    }
    let (mut sections, mut positions) = (Vec::<Section<'_>>::new(), HashMap::new());
    for group in groups {
        let (numbers, hunks): (Vec<usize>, Vec<&Hunk>) = group.into_iter().unzip();
        let position = *positions.entry(numbers.clone()).or_insert(sections.len());
        if position == sections.len() {
            sections.push(Section {
                entries: numbers.iter().map(|number| &entries[*number]).collect(),
                hunks: Vec::new(),
            });
        }
        sections[position].hunks.extend(common(&hunks));
    }
    sections
}

/// The changed lines. A `value` means nothing without the `name` above it, so that line counts too.
fn telling_lines(hunk: &Hunk) -> Vec<(Option<Change>, &str, Option<&str>)> {
    let has_field = |line: &Line, key: &str| line.field.as_deref().is_some_and(|field| field.ends_with(key));
    let changes_a_value = hunk.lines.iter().any(|line| line.change.is_some() && has_field(line, "].value"));
    let telling = hunk
        .lines
        .iter()
        .filter(|line| line.change.is_some() || (changes_a_value && has_field(line, "].name")));
    telling.map(|line| (line.change, &*line.text, line.field.as_deref())).collect()
}

/// The first of `hunks`, without the lines of context that any other lacks.
fn common(hunks: &[&Hunk]) -> Option<Hunk> {
    let (first, others) = hunks.split_first()?;
    let mut hunk = (*first).clone();
    for other in others {
        let context: HashSet<&str> = other.lines.iter().map(|line| &*line.text).collect();
        hunk.lines.retain(|line| line.change.is_some() || context.contains(&*line.text));
    }
    Some(hunk)
}
