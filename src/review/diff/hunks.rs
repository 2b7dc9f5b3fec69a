//! Cuts the lines of a comparison down to the changes and their context.

use std::ops::Range;

use super::model::{Change, Entry, Hunk, Line, Subject};

const CONTEXT_LINES: usize = 3;

/// `existed` and `exists` say which revisions have the subject. Returns `None` if no line has changed.
pub fn entry(subject: Subject, (existed, exists): (bool, bool), lines: &[Line]) -> Option<Entry> {
    let mut changes = lines.iter().filter_map(|line| line.change).peekable();
    changes.peek()?;
    let change = match (existed, exists) {
        (false, _) => Change::Added,
        (_, false) => Change::Removed,
        _ if changes.all(|change| change == Change::Reencrypted) => Change::Reencrypted,
        _ => Change::Changed,
    };
    let hunk = |range: Range<usize>| {
        let changed = lines[range.clone()].iter().filter(|line| line.change.is_some());
        let field =
            if range.start == 0 { None } else { changed.filter_map(|line| line.field.clone()).next() };
        Hunk { field: field.unwrap_or_default(), lines: lines[range].to_vec() }
    };
    Some(Entry::new(subject, change, ranges(lines).into_iter().map(hunk).collect()))
}

fn ranges(lines: &[Line]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for position in (0..lines.len()).filter(|position| lines[*position].change.is_some()) {
        let (start, end) =
            (position.saturating_sub(CONTEXT_LINES), lines.len().min(position + CONTEXT_LINES + 1));
        match ranges.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            // A header in place of one line would save nothing.
            None if start == 1 => ranges.push(0..end),
            _ => ranges.push(start..end),
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_share_a_hunk_while_their_contexts_touch() {
        for (marks, expected) in [
            ("....", "[]"),
            ("....x....", "[0..8]"),
            (".....x......x", "[2..13]"),
            ("x.......x", "[0..4, 5..9]"),
        ] {
            let line = |mark| Line {
                change: (mark == 'x').then_some(Change::Added),
                text: String::new(),
                field: None,
                hides_something: false,
            };
            assert_eq!(
                format!("{:?}", ranges(&marks.chars().map(line).collect::<Vec<_>>())),
                expected,
                "{marks}"
            );
        }
    }
}
