//! Prints a diff as a comment for a pull request: what needs attention first, a table, and folded sections.

use super::sections::{self, Section};
use super::{body, full_title, opening, remarks, summary, verdict};
use crate::review::diff::model::{Diff, Entry};

/// GitHub takes 65,536 characters. This leaves room for the closing note, and for a few lines of the user's own.
const MAX_BYTES: usize = 64_000;
/// The room for each of the warnings, the gaps and the images.
const OPENING_BYTES: usize = 6_000;
const TABLE_BYTES: usize = 24_000;
/// The room that each section gets if not all of them fit whole.
const MIN_SECTION_BYTES: usize = 2_000;
const MAX_NAME_CHARACTERS: usize = 200;
const MAX_LINE_CHARACTERS: usize = 500;
const SEE_ALL: &str = "`unsops diff` shows all.";

pub fn markdown(diff: &Diff) -> String {
    let mut text = format!("### Against {:.7}: {}\n", diff.base, summary(diff));
    for (heading, lines) in opening::blocks(diff) {
        text += &format!("\n**{heading}**\n\n{}", fenced("text", &lines, OPENING_BYTES));
    }
    text.extend(diff.advice.map(|advice| format!("\n{advice}\n")));
    if diff.entries.is_empty() {
        return text;
    }
    text += &table(diff);

    let (sections, room) = (sections::of(&diff.entries), MAX_BYTES.saturating_sub(text.len()));
    let whole: Vec<String> = sections.iter().map(|section| folded(section, diff, usize::MAX)).collect();
    if whole.iter().map(String::len).sum::<usize>() <= room {
        return text + &whole.concat();
    }
    let share = (room / sections.len()).max(MIN_SECTION_BYTES);
    let (fitting, count) = as_many_as_fit(sections.iter().map(|section| folded(section, diff, share)), room);
    text += &fitting;
    match sections.len() - count {
        0 => text + &format!("\nLong sections are cut, to fit in a comment. {SEE_ALL}\n"),
        rest => text + &format!("\n{rest} more sections do not fit in a comment. {SEE_ALL}\n"),
    }
}

fn table(diff: &Diff) -> String {
    let has_owners = diff.entries.iter().any(|entry| entry.subject.unit.is_some());
    let line = |what: String, owner: String, path: String, change: String| {
        let cells =
            [Some(what), has_owners.then_some(owner), diff.has_several_paths.then_some(path), Some(change)];
        format!("| {} |\n", cells.into_iter().flatten().collect::<Vec<_>>().join(" | "))
    };
    let code = |text: &str| format!("`{}`", name(text));
    let row = |entry: &Entry| {
        let owner = entry.subject.unit.as_deref().map(code).unwrap_or_default();
        line(code(&entry.subject.title()), owner, code(&entry.path), verdict(entry))
    };
    let header = line("what".into(), diff.unit_kind.into(), "path".into(), "change".into())
        + &line("---".into(), "---".into(), "---".into(), "---".into());
    let (rows, count) = as_many_as_fit(diff.entries.iter().map(row), TABLE_BYTES);
    match diff.entries.len() - count {
        0 => format!("\n{header}{rows}"),
        rest => format!("\n{header}{rows}| and {rest} more |\n"),
    }
}

/// A section of at most about `room` bytes.
fn folded(section @ Section { entries, hunks }: &Section<'_>, diff: &Diff, room: usize) -> String {
    let Some(first) = entries.first() else { return String::new() };
    let title = name(&first.subject.title()).replace('<', "&lt;").replace('>', "&gt;");
    let (mut others, mut list) = (String::new(), String::new());
    if entries.len() > 1 {
        others = format!(" and {} more", entries.len() - 1);
        let items = entries.iter().map(|entry| format!("- `{}`\n", name(&full_title(entry, diff))));
        let count;
        (list, count) = as_many_as_fit(items, room / 2);
        list += &if count < entries.len() {
            format!("- and {} more\n\n", entries.len() - count)
        } else {
            "\n".into()
        };
    }
    let start = format!(
        "\n<details><summary><code>{title}</code>{others}: {}</summary>\n\n{list}",
        first.change.words()
    );
    let lines: Vec<String> =
        body(hunks).into_iter().map(|(_, line)| line).chain(remarks::of(section)).collect();
    format!("{start}{}\n</details>\n", fenced("diff", &lines, room.saturating_sub(start.len() + 100)))
}

/// A block of code with as many of `lines` as fit in about `room` bytes.
fn fenced(language: &str, lines: &[String], room: usize) -> String {
    let (mut text, count) =
        as_many_as_fit(lines.iter().map(|line| format!("{}\n", shortened(line, MAX_LINE_CHARACTERS))), room);
    if count < lines.len() {
        text += &format!("@@ {} more lines @@\n", lines.len() - count);
    }
    // A fence is closed only by as many backticks as opened it.
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n")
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
