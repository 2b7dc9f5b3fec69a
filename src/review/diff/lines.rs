//! Compares two masked objects, and writes them as one YAML document in which each line says how it changed.

use std::collections::{BTreeSet, HashSet};

use super::masked::{Hidden, Masked, MaskedLine, SECRET, Shape};
use super::model::{Change, Line};
use crate::base::pairing::{self, Pair};

/// What stands for all the keys of a map that are secret themselves.
const SECRET_KEYS: &str = "<secret keys>";

/// Whether any file has a new data key. With keys that plays no part.
pub enum Reencrypted {
    None,
    /// The placeholders, old and new, of those files.
    Some(HashSet<String>),
}

impl Reencrypted {
    /// What it means that two hidden pieces differ. A piece without placeholders may have come from any file.
    fn verdict(&self, old: &Hidden, new: &Hidden) -> Change {
        let mut differing = old.placeholders.symmetric_difference(&new.placeholders);
        match self {
            Self::Some(placeholders) if differing.all(|word| placeholders.contains(word)) => {
                Change::Reencrypted
            }
            _ => Change::Changed,
        }
    }
}

pub fn compare(pair: Pair<'_, Masked>, reencrypted: &Reencrypted) -> Vec<Line> {
    let mut writer = Writer { lines: Vec::new(), reencrypted };
    writer.node(pair, &Place::default());
    // As in any diff, the old lines of a change come before the new ones.
    let is_one_sided = |line: &Line| matches!(line.change, Some(Change::Added | Change::Removed));
    for run in writer.lines.chunk_by_mut(|first, second| is_one_sided(first) && is_one_sided(second)) {
        run.sort_by_key(|line| line.change == Some(Change::Added));
    }
    writer.lines
}

/// Where a value stands in the document.
#[derive(Default)]
struct Place {
    indent: usize,
    /// The item of a list has no key, and neither has the document.
    key: Option<String>,
    field: String,
}

impl Place {
    fn text(&self, value: &str) -> String {
        let key = self.key.as_ref().map(|key| format!("{key}:{}", if value.is_empty() { "" } else { " " }));
        format!("{}{}{value}", " ".repeat(self.indent), key.unwrap_or_default())
    }

    fn entry(&self, key: &str) -> Self {
        let indent = self.indent + if self.key.is_some() { 2 } else { 0 };
        let field = if self.field.is_empty() { key.to_owned() } else { format!("{}.{key}", self.field) };
        Self { indent, key: Some(key.to_owned()), field }
    }

    fn below(&self, field: String) -> Self {
        Self { indent: self.indent + 2, key: None, field }
    }
}

struct Writer<'a> {
    lines: Vec<Line>,
    reencrypted: &'a Reencrypted,
}

impl Writer<'_> {
    fn node(&mut self, pair: Pair<'_, Masked>, place: &Place) {
        if let (Some(old), Some(new)) = pair {
            if old.digest == new.digest && !has_same_outline(&old.shape, &new.shape) {
                // The value is secret in one revision only, and showing it for the other would give it away.
                return self.push(None, place, &format!("<{SECRET}>"), true);
            }
            if !is_same_kind(&old.shape, &new.shape) {
                self.node((Some(old), None), place);
                return self.node((None, Some(new)), place);
            }
        }
        let Some(either) = pair.0.or(pair.1) else { return };
        match either.shape {
            Shape::Line(_) => self.line((pair.0.and_then(line_of), pair.1.and_then(line_of)), place),
            Shape::Block(indicator, _) => self.block(pair, indicator, place),
            Shape::List(_) => self.list(pair, place),
            Shape::Map(..) => self.map(pair, place),
        }
    }

    fn block(&mut self, pair: Pair<'_, Masked>, indicator: &str, place: &Place) {
        self.open(pair, place, indicator);
        for lines in pairing::in_order(block_of(pair.0), block_of(pair.1), |line| line.digest) {
            self.line(lines, &place.below(place.field.clone()));
        }
    }

    fn list(&mut self, pair: Pair<'_, Masked>, place: &Place) {
        self.open(pair, place, "");
        let identity = |item: &Masked| item.get("name").unwrap_or(item).digest;
        let (mut old_index, mut new_index) = (0, 0);
        for items in pairing::in_order(items_of(pair.0), items_of(pair.1), identity) {
            let (start, index) = (self.lines.len(), if items.1.is_some() { new_index } else { old_index });
            self.node(items, &place.below(format!("{}[{index}]", place.field)));
            add_dash(&mut self.lines[start..], place.indent);
            old_index += usize::from(items.0.is_some());
            new_index += usize::from(items.1.is_some());
        }
    }

    fn map(&mut self, (old, new): Pair<'_, Masked>, place: &Place) {
        self.open((old, new), place, "");
        for key in keys_of(old).chain(keys_of(new)).collect::<BTreeSet<_>>() {
            self.node(
                (old.and_then(|map| map.get(key)), new.and_then(|map| map.get(key))),
                &place.entry(key),
            );
        }
        self.line(
            (old.and_then(hidden_entries_of), new.and_then(hidden_entries_of)),
            &place.entry(SECRET_KEYS),
        );
    }

    /// Writes the line above the lines of a map, list or block, if there is any text for it.
    fn open(&mut self, pair: Pair<'_, Masked>, place: &Place, indicator: &str) {
        let change = match pair {
            (None, _) => Some(Change::Added),
            (_, None) => Some(Change::Removed),
            _ => None,
        };
        if place.key.is_some() || !indicator.is_empty() {
            self.lines.push(Line {
                change,
                text: place.text(indicator),
                field: None,
                hides_something: false,
            });
        }
    }

    fn line(&mut self, pair: Pair<'_, MaskedLine>, place: &Place) {
        let [old_hidden, new_hidden]: [Vec<&Hidden>; 2] =
            [pair.0, pair.1].map(|line| line.into_iter().flat_map(MaskedLine::hidden).collect());
        let hides_something = !(old_hidden.is_empty() && new_hidden.is_empty());
        // If both lines have as many secrets, each is taken for the successor of the one in its place.
        let is_paired = old_hidden.len() == new_hidden.len();
        let verdicts: Vec<Option<Change>> = old_hidden
            .iter()
            .zip(&new_hidden)
            .map(|(old, new)| (old.digest != new.digest).then(|| self.reencrypted.verdict(old, new)))
            .collect();
        let show = |line: &MaskedLine, side: Change| {
            line.show_with(|position, hidden| {
                let change = match side {
                    _ if !is_paired => Some(side),
                    Change::Added => verdicts[position],
                    _ => None,
                };
                change
                    .map_or(hidden.label.to_owned(), |change| format!("{} {}", hidden.label, change.words()))
            })
        };
        match pair {
            (Some(old), Some(new)) if old.digest == new.digest => {
                let text = if old.show() == new.show() { new.show() } else { format!("<{SECRET}>") };
                self.push(None, place, &text, hides_something);
            }
            (Some(old), Some(new)) if is_paired && hides_something && old.show() == new.show() => {
                let is_unsure = verdicts.contains(&Some(Change::Reencrypted))
                    && !verdicts.contains(&Some(Change::Changed));
                let change = if is_unsure { Change::Reencrypted } else { Change::Changed };
                self.push(Some(change), place, &show(new, Change::Added), true);
            }
            (old, new) => {
                for (line, side) in [(old, Change::Removed), (new, Change::Added)] {
                    if let Some(line) = line {
                        self.push(Some(side), place, &show(line, side), line.hidden().next().is_some());
                    }
                }
            }
        }
    }

    fn push(&mut self, change: Option<Change>, place: &Place, value: &str, hides_something: bool) {
        self.lines.push(Line {
            change,
            text: place.text(value),
            field: Some(place.field.clone()),
            hides_something,
        });
    }
}

/// Puts the dash of a list's item on its first line, and on the line that takes the place of that one.
fn add_dash(lines: &mut [Line], column: usize) {
    let first_change = lines.first().and_then(|line| line.change);
    let is_other_side = |line: &Line| line.change != first_change;
    let successor = lines.iter().position(is_other_side).filter(|position| {
        first_change == Some(Change::Removed)
            && lines[*position].change == Some(Change::Added)
            && lines[*position].text.as_bytes().get(column + 2) != Some(&b' ')
    });
    for position in [Some(0), successor].into_iter().flatten() {
        if let Some(line) = lines.get_mut(position) {
            line.text.replace_range(column..=column, "-");
        }
    }
}

fn is_same_kind(old: &Shape, new: &Shape) -> bool {
    match (old, new) {
        (Shape::Block(old, _), Shape::Block(new, _)) => old == new,
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

/// Whether the same parts of two equal values are in view.
fn has_same_outline(old: &Shape, new: &Shape) -> bool {
    match (old, new) {
        (Shape::Block(_, old_lines), Shape::Block(_, new_lines)) => {
            is_same_kind(old, new)
                && old_lines.iter().map(|line| line.digest).eq(new_lines.iter().map(|line| line.digest))
        }
        (Shape::List(old), Shape::List(new)) => {
            old.iter().map(|item| item.digest).eq(new.iter().map(|item| item.digest))
        }
        (Shape::Map(old, _), Shape::Map(new, _)) => old.keys().eq(new.keys()),
        _ => is_same_kind(old, new),
    }
}

fn line_of(value: &Masked) -> Option<&MaskedLine> {
    if let Shape::Line(line) = &value.shape { Some(line) } else { None }
}

fn block_of(value: Option<&Masked>) -> &[MaskedLine] {
    if let Some(Masked { shape: Shape::Block(_, lines), .. }) = value { lines } else { &[] }
}

fn items_of(value: Option<&Masked>) -> &[Masked] {
    if let Some(Masked { shape: Shape::List(items), .. }) = value { items } else { &[] }
}

fn keys_of(value: Option<&Masked>) -> impl Iterator<Item = &String> {
    let entries =
        if let Some(Masked { shape: Shape::Map(entries, _), .. }) = value { Some(entries) } else { None };
    entries.into_iter().flat_map(|entries| entries.keys())
}

fn hidden_entries_of(value: &Masked) -> Option<&MaskedLine> {
    if let Shape::Map(_, hidden) = &value.shape { hidden.as_ref() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrecy::object::Judge;
    use crate::yaml;

    /// In `text`, each word `pw-...` is a secret, and its twin has a placeholder there.
    fn masked(text: &str) -> Masked {
        let twin = regex::regex!(r"pw-\w+").replace_all(text, "redacted0123456789ab");
        let [real, twin] = [text, &twin].map(|text| yaml::parse(text).unwrap().remove(0));
        Masked::of(&Judge::default().split(&real, Some(&twin)))
    }

    #[test]
    fn a_change_shows_all_that_is_public_and_no_secret() {
        for (old, new, expected) in [
            ("{a: 1, b: 1}", "{b: 1, a: 1}", ""),
            ("{a: 1, b: 1}", "{a: '1', c: 1}", "-a: 1|-b: 1|+a: \"1\"|+c: 1"),
            ("a: pw-one", "a: pw-two", "!a: <secret changed>"),
            ("a: www.pw-one", "a: www.pw-two", "!a: www.<secret changed>"),
            ("a: www.pw-one", "a: api.pw-one", "-a: www.<secret>|+a: api.<secret>"),
            ("a: open", "a: pw-one", "-a: open|+a: <secret added>"),
            ("l: [{name: a, v: 1}]", "l: [{name: b}, {name: a, v: 1}]", "+- name: b"),
            ("m: {pw-one: 1}", "m: {pw-two: 1}", "!<secret keys>: <secret changed>"),
            (r#"a: "x\npw-one\ny\n""#, r#"a: "x\npw-one\nz\n""#, "-y|+z"),
        ] {
            let lines = compare((Some(&masked(old)), Some(&masked(new))), &Reencrypted::None);
            assert!(lines.iter().all(|line| !line.text.contains("pw-")), "{new}");
            let changed = lines.iter().filter_map(|line| {
                let sign = match line.change? {
                    Change::Added => '+',
                    Change::Removed => '-',
                    _ => '!',
                };
                Some(format!("{sign}{}", line.text.trim_start()))
            });
            assert_eq!(changed.collect::<Vec<_>>().join("|"), expected, "{old} to {new}");
        }
    }
}
