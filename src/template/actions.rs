//! Finds the actions in the text of a template, and checks that its blocks are closed.
//!
//! Go refuses a block with no `end`, and an `end` with no block. The library takes the first, and stops at the second.

use regex::{Regex, regex};

/// Captures an action's left delimiter, its content and its right delimiter.
pub fn in_braces() -> &'static Regex {
    regex!(r#"(?s)(\{\{(?:-\s)?)(/\*.*?\*/|(?:"(?:\\.|[^"\\])*"|`[^`]*`|[^"`])*?)((?:\s-)?\}\})"#)
}

/// As [`in_braces`], for `<<` and `>>`.
pub fn in_angles() -> &'static Regex {
    regex!(r#"(?s)(<<(?:-\s)?)(/\*.*?\*/|(?:"(?:\\.|[^"\\])*"|`[^`]*`|[^"`])*?)((?:\s-)?>>)"#)
}

/// The line of an action that starts a block which never ends, or that goes on with one which never started.
pub fn line_of_unmatched(text: &str, action: &Regex) -> Option<usize> {
    let mut open = Vec::new();
    let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
    for content in action.captures_iter(text).filter_map(|found| found.get(2)) {
        match regex!(r"^\s*\w+").find(content.as_str()).map(|word| word.as_str().trim_start()) {
            Some("block" | "define" | "if" | "range" | "with") => open.push(content.start()),
            Some("else" | "end") if open.is_empty() => return Some(line_at(content.start())),
            Some("end") => _ = open.pop(),
            _ => {}
        }
    }
    open.pop().map(line_at)
}
