//! Prints a diff for a terminal, a pull request or a program. All text in a diff comes from the repository.

mod json;
mod markdown;
mod opening;
mod remarks;
mod sections;
mod text;

pub use json::json;
pub use markdown::markdown;
pub use text::text;

use super::model::{Change, Diff, Entry, Hunk};
use crate::base::text::printable;

/// As in "removed; it stays in the cluster because ...".
fn verdict(entry: &Entry) -> String {
    [entry.change.words()].into_iter().chain(entry.note.as_deref()).collect::<Vec<_>>().join("; ")
}

/// As in "Secret shop/db (Kustomization flux-system/shop)".
fn full_title(entry: &Entry, diff: &Diff) -> String {
    // An entry that may have changed is about a unit itself.
    let owner = entry.subject.unit.as_ref().filter(|_| entry.change != Change::MayHaveChanged);
    let owners: Vec<String> = entry
        .subject
        .maker
        .iter()
        .cloned()
        .chain(owner.map(|unit| format!("{} {unit}", diff.unit_kind)))
        .collect();
    let owner = (!owners.is_empty()).then(|| format!(" ({})", owners.join(", ")));
    let path = diff.has_several_paths.then(|| format!(" in {}", entry.path));
    [entry.subject.title()].into_iter().chain(owner).chain(path).collect()
}

/// The lines of `hunks`, each with its change.
fn body(hunks: &[Hunk]) -> Vec<(Option<Change>, String)> {
    let mut body = Vec::new();
    for hunk in hunks {
        if !hunk.field.is_empty() {
            body.push((None, format!("@@ {} @@", printable(&hunk.field))));
        }
        for line in &hunk.lines {
            let sign = match line.change {
                None => ' ',
                Some(Change::Added) => '+',
                Some(Change::Removed) => '-',
                Some(Change::Changed) => '!',
                Some(Change::Reencrypted | Change::MayHaveChanged) => '?',
            };
            body.push((line.change, printable(&format!("{sign} {}", line.text))));
        }
    }
    body
}

/// As in "2 changed, 1 added".
fn summary(diff: &Diff) -> String {
    let mut parts = Vec::new();
    for change in
        [Change::Changed, Change::Added, Change::Removed, Change::Reencrypted, Change::MayHaveChanged]
    {
        let count = diff.entries.iter().filter(|entry| entry.change == change).count();
        if count > 0 {
            parts.push(format!("{count} {}", change.words()));
        }
    }
    let changes = if parts.is_empty() { "no change".to_owned() } else { parts.join(", ") };
    match diff.gaps.len() {
        0 => changes,
        1 => format!("{changes} in what did render, and 1 gap"),
        count => format!("{changes} in what did render, and {count} gaps"),
    }
}
