//! Prints a diff for a terminal, a pull request or a program. All text in a diff comes from the repository.

mod json;
mod markdown;
mod text;

pub use json::json;
pub use markdown::markdown;
pub use text::text;

use super::model::{Change, Diff, Entry};
use crate::base::text::printable;

fn partial(diff: &Diff) -> String {
    format!("Some {}s did not render, and are left out.", diff.unit_kind)
}

/// The lines of an entry's hunks, each with its change.
fn body(entry: &Entry) -> Vec<(Option<Change>, String)> {
    let mut body = Vec::new();
    for hunk in &entry.hunks {
        if !hunk.field.is_empty() {
            body.push((None, format!("@@ {} @@", printable(&hunk.field))));
        }
        for line in &hunk.lines {
            let sign = match line.change {
                None => ' ',
                Some(Change::Added) => '+',
                Some(Change::Removed) => '-',
                Some(Change::Changed) => '!',
                Some(Change::MayHaveChanged) => '?',
            };
            body.push((line.change, printable(&format!("{sign} {}", line.text))));
        }
    }
    body
}

/// As in "2 changed, 1 added".
fn summary(diff: &Diff) -> String {
    let mut parts = Vec::new();
    for change in [Change::Changed, Change::Added, Change::Removed, Change::MayHaveChanged] {
        let count = diff.entries.iter().filter(|entry| entry.change == change).count();
        if count > 0 {
            parts.push(format!("{count} {}", change.words()));
        }
    }
    match (parts.is_empty(), diff.is_partial) {
        (true, true) => "no change in what did render".to_owned(),
        (true, false) => "no change".to_owned(),
        (false, _) => parts.join(", "),
    }
}
