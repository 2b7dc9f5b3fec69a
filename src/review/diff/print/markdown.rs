//! Prints a diff as a comment for a pull request: a table, and a folded section for each entry.

use super::{body, partial, summary};
use crate::review::diff::model::{Diff, Entry};

/// GitHub takes 65,536 characters. This leaves room for the closing note, and for a few lines of the user's own.
const MAX_BYTES: usize = 64_000;
/// The room that each section gets if not all of them fit whole.
const MIN_SECTION_BYTES: usize = 2_000;
const MAX_NAME_CHARACTERS: usize = 200;
const MAX_LINE_CHARACTERS: usize = 500;
const SEE_ALL: &str = "`unsops diff` shows all.";

pub fn markdown(diff: &Diff) -> String {
    let mut text = format!("### Against {:.7}: {}\n", diff.base, summary(diff));
    if diff.is_partial {
        text += &format!("\n**{}**\n", partial(diff));
    }
    if diff.entries.is_empty() {
        return text;
    }
    text += &table(&diff.entries, diff.unit_kind);

    let room = MAX_BYTES.saturating_sub(text.len());
    let whole: Vec<String> = diff.entries.iter().map(|entry| section(entry, usize::MAX)).collect();
    if whole.iter().map(String::len).sum::<usize>() <= room {
        return text + &whole.concat();
    }
    let share = (room / diff.entries.len()).max(MIN_SECTION_BYTES);
    let sections = diff.entries.iter().map(|entry| section(entry, share));
    let (sections, count) = as_many_as_fit(sections, room);
    text += &sections;
    match diff.entries.len() - count {
        0 => text + &format!("\nLong sections are cut, to fit in a comment. {SEE_ALL}\n"),
        rest => text + &format!("\n{rest} more sections do not fit in a comment. {SEE_ALL}\n"),
    }
}

fn table(entries: &[Entry], unit_kind: &str) -> String {
    let has_owners = entries.iter().any(|entry| entry.subject.unit.is_some());
    let row = |entry: &Entry| {
        let owner = match &entry.subject.unit {
            Some(owner) => format!(" `{}` |", name(owner)),
            None if has_owners => " |".to_owned(),
            None => String::new(),
        };
        format!("| `{}` |{owner} {} |\n", name(&entry.subject.title()), entry.change.words())
    };
    let header = if has_owners {
        &format!("| what | {unit_kind} | change |\n|---|---|---|")
    } else {
        "| what | change |\n|---|---|"
    };
    let (rows, count) = as_many_as_fit(entries.iter().map(row), MAX_BYTES / 2);
    match entries.len() - count {
        0 => format!("\n{header}\n{rows}"),
        rest => format!("\n{header}\n{rows}| and {rest} more |\n"),
    }
}

/// A section of at most about `room` bytes.
fn section(entry: &Entry, room: usize) -> String {
    let title = name(&entry.subject.title()).replace('<', "&lt;").replace('>', "&gt;");
    let start = format!("\n<details><summary><code>{title}</code>: {}</summary>\n\n", entry.change.words());
    let body = body(entry);
    let lines = body.iter().map(|(_, line)| format!("{}\n", shortened(line, MAX_LINE_CHARACTERS)));
    let (mut lines, count) = as_many_as_fit(lines, room.saturating_sub(start.len() + 100));
    if count < body.len() {
        lines += &format!("@@ {} more lines @@\n", body.len() - count);
    }
    // A fence is closed only by as many backticks as opened it.
    let longest_run = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{start}{fence}diff\n{lines}{fence}\n\n</details>\n")
}

/// Joins the first of `parts` that fit in `room` bytes, and counts them.
fn as_many_as_fit(parts: impl Iterator<Item = String>, room: usize) -> (String, usize) {
    let (mut joined, mut count) = (String::new(), 0);
    for part in parts {
        if joined.len() + part.len() > room {
            break;
        }
        joined += &part;
        count += 1;
    }
    (joined, count)
}

/// A name with only such characters as can neither end a code span or a table's cell, nor start an HTML entity.
fn name(text: &str) -> String {
    let safe = |c: char| match c {
        c if c.is_alphanumeric() || " -_./:<>()@+=,'${}".contains(c) => c.to_string(),
        c => c.escape_unicode().to_string(),
    };
    shortened(&text.chars().map(safe).collect::<String>(), MAX_NAME_CHARACTERS)
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}... (cut)", &text[..end]),
        None => text.to_owned(),
    }
}
