//! Words what follows the lines of a section: which secrets they hide, and what reads those.

use std::collections::HashSet;

use super::sections::Section;
use crate::base::text::printable;
use crate::review::diff::model::{Change, Origin, Reader, hidden_changed_fields};
use crate::review::references::restart::Restart;

/// Each line starts with `#`, and is safe to print.
pub fn of(Section { entries, hunks }: &Section<'_>) -> Vec<String> {
    let fields = hidden_changed_fields(hunks);
    let origins =
        entries.iter().flat_map(|entry| &entry.origins).filter(|origin| fields.contains(&*origin.field));
    let mut lines: Vec<String> = origins.map(origin_line).collect();
    for entry in entries.iter().filter(|_| !fields.is_empty()) {
        lines.extend(entry.readers.iter().map(|reader| reader_line(reader, entry.change)));
    }
    let mut seen = HashSet::new();
    lines.iter().filter(|line| seen.insert(*line)).map(|line| printable(&format!("# {line}"))).collect()
}

fn origin_line(Origin { field, old, new }: &Origin) -> String {
    match (old.join(", "), new.join(", ")) {
        (old, new) if old.is_empty() || old == new => format!("{field} is from {new}"),
        (old, new) if new.is_empty() => format!("{field} was from {old}"),
        (old, new) => format!("{field} was from {old}, and is from {new}"),
    }
}

fn reader_line(Reader { title, way, restart }: &Reader, change: Change) -> String {
    match (way, restart) {
        (None, _) => format!("mentioned by {title}"),
        (Some(way), None) => format!("read by {title} ({})", way.words()),
        (Some(way), Some(restart)) => {
            let is_doubtful = change == Change::Reencrypted && *restart != Restart::Manual;
            let doubt = if is_doubtful { " if the value has changed" } else { "" };
            format!("read by {title} ({}), which {}{doubt}", way.words(), restart.words())
        }
    }
}
