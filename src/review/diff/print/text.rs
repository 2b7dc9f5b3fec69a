//! Prints a diff for a terminal.

use anstyle::{AnsiColor, Style};

use super::{body, full_title, opening, remarks, sections, summary, verdict};
use crate::base::text::printable;
use crate::review::diff::model::{Change, Diff};

/// If there is no difference and nothing else to say, this is empty.
pub fn text(diff: &Diff, is_coloured: bool) -> String {
    let mut text = String::new();
    let mut push = |style: Style, line: &str| {
        let style = if is_coloured { style } else { Style::new() };
        text += &format!("{style}{line}{style:#}\n");
    };
    for (heading, lines) in opening::blocks(diff) {
        push(Style::new().bold(), &format!("{heading}:"));
        lines.iter().for_each(|line| push(Style::new(), &format!("  {line}")));
        push(Style::new(), "");
    }
    for section in sections::of(&diff.entries) {
        for entry in &section.entries {
            push(
                Style::new().bold(),
                &printable(&format!("=== {}: {}", full_title(entry, diff), verdict(entry))),
            );
        }
        for (change, line) in body(&section.hunks) {
            let colour = change.map(|change| match change {
                Change::Added => AnsiColor::Green,
                Change::Removed => AnsiColor::Red,
                Change::Changed | Change::Reencrypted | Change::MayHaveChanged => AnsiColor::Yellow,
            });
            push(Style::new().fg_color(colour.map(Into::into)), &line);
        }
        remarks::of(&section)
            .iter()
            .for_each(|line| push(Style::new().fg_color(Some(AnsiColor::Cyan.into())), line));
        push(Style::new(), "");
    }
    if !diff.entries.is_empty() || !diff.gaps.is_empty() {
        push(Style::new(), &summary(diff));
    }
    if let Some(advice) = diff.advice {
        push(Style::new(), advice);
    }
    text
}
