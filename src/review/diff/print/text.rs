//! Prints a diff for a terminal.

use anstyle::{AnsiColor, Style};

use super::{body, partial, summary};
use crate::base::text::printable;
use crate::review::diff::model::{Change, Diff};

/// Without a difference, this is empty.
pub fn text(diff: &Diff, is_coloured: bool) -> String {
    let mut text = String::new();
    let mut push = |style: Style, line: &str| {
        let style = if is_coloured { style } else { Style::new() };
        text += &format!("{style}{line}{style:#}\n");
    };
    for entry in &diff.entries {
        let owner = entry.subject.unit.as_ref().map(|unit| format!(" ({} {unit})", diff.unit_kind));
        let heading =
            format!("=== {}{}: {}", entry.subject.title(), owner.unwrap_or_default(), entry.change.words());
        push(Style::new().bold(), &printable(&heading));
        for (change, line) in body(entry) {
            let colour = change.map(|change| match change {
                Change::Added => AnsiColor::Green,
                Change::Removed => AnsiColor::Red,
                Change::Changed | Change::MayHaveChanged => AnsiColor::Yellow,
            });
            push(Style::new().fg_color(colour.map(Into::into)), &line);
        }
        push(Style::new(), "");
    }
    if !diff.entries.is_empty() {
        push(Style::new(), &summary(diff));
    }
    if diff.is_partial {
        push(Style::new().bold(), &partial(diff));
    }
    text
}
