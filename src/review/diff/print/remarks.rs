//! Words what follows the lines of a section: which secrets they hide, and what reads those.

use std::collections::HashSet;

use super::sections::Section;
use crate::base::text::printable;
use crate::review::diff::model::{Origin, Reader};

/// Each line starts with `#`, and is safe to print.
pub fn of(Section { entries, hunks }: &Section<'_>) -> Vec<String> {
    let changed = hunks
        .iter()
        .flat_map(|hunk| &hunk.lines)
        .filter(|line| line.change.is_some() && line.hides_something);
    let fields: HashSet<&str> = changed.filter_map(|line| line.field.as_deref()).collect();
    let origins =
        entries.iter().flat_map(|entry| &entry.origins).filter(|origin| fields.contains(&*origin.field));
    let readers = entries.iter().flat_map(|entry| &entry.readers).filter(|_| !fields.is_empty());
    let mut seen = HashSet::new();
    let lines = origins.map(of_origin).chain(readers.map(of_reader)).filter(|line| seen.insert(line.clone()));
    lines.map(|line| printable(&format!("# {line}"))).collect()
}

fn of_origin(Origin { field, old, new }: &Origin) -> String {
    match (old.join(", "), new.join(", ")) {
        (old, new) if old.is_empty() || old == new => format!("{field} is from {new}"),
        (old, new) if new.is_empty() => format!("{field} was from {old}"),
        (old, new) => format!("{field} was from {old}, and is from {new}"),
    }
}

fn of_reader(Reader { title, way, restart }: &Reader) -> String {
    match (way, restart) {
        (None, _) => format!("mentioned by {title}"),
        (Some(way), None) => format!("read by {title} ({})", way.words()),
        (Some(way), Some(restart)) => format!("read by {title} ({}), which {}", way.words(), restart.words()),
    }
}
