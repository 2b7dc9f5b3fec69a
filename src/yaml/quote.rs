//! How a string is written: plain, in quotes or as a block, by go-yaml's choice.

use super::typing::{self, Typed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quoting {
    Plain,
    Single,
    Double,
    Block,
}

/// Besides LF, go-yaml takes these two for line breaks that it may write unescaped.
pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

/// The quoting that keeps `text` a string.
pub(super) fn for_string(text: &str) -> Quoting {
    let is_typed = || typing::resolve(text) != Typed::String || typing::is_typed_in_yaml_1_1(text);
    if !text.contains('\n') && is_typed() { Quoting::Double } else { for_text(text) }
}

/// The lightest quoting that can hold `text`, whatever type it is then read as.
pub(super) fn for_text(text: &str) -> Quoting {
    let (mut tab, mut breaks, mut space_after_break, mut indicator) = (false, false, false, false);
    let mut previous = '\0';
    for c in text.chars() {
        if !c.is_ascii_alphanumeric() {
            if (c != '\t' && !is_printable(c)) || (is_break(c) && previous == ' ') {
                return Quoting::Double;
            }
            tab |= c == '\t';
            breaks |= is_break(c);
            space_after_break |= c == ' ' && is_break(previous);
            indicator |= matches!((previous, c), (':', ' ') | (' ', '#'));
        }
        previous = c;
    }
    if breaks && text.contains('\n') {
        if text.ends_with(' ') { Quoting::Double } else { Quoting::Block }
    } else if tab || space_after_break {
        Quoting::Double
    } else if breaks || indicator || starts_with_indicator(text) || text.ends_with([' ', ':']) {
        Quoting::Single
    } else {
        Quoting::Plain
    }
}

fn starts_with_indicator(text: &str) -> bool {
    match text.as_bytes() {
        [] | [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => {
            true
        }
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
    }
}

pub(super) fn write_double_quoted(text: &str, out: &mut String) {
    // go-yaml escapes every character of a string that starts with a byte order mark.
    let escape_all = text.starts_with('\u{feff}');
    out.push('"');
    for c in text.chars() {
        if !escape_all && is_printable(c) && !is_break(c) && !matches!(c, '"' | '\\') {
            out.push(c);
            continue;
        }
        out.push('\\');
        match c {
            '\0' => out.push('0'),
            '\x07'..='\r' => out.push(char::from(b"abtnvfr"[c as usize - 7])),
            '\x1b' => out.push('e'),
            '"' | '\\' => out.push(c),
            '\u{85}' => out.push('N'),
            '\u{a0}' => out.push('_'),
            '\u{2028}' => out.push('L'),
            '\u{2029}' => out.push('P'),
            ..='\u{ff}' => out.push_str(&format!("x{:02X}", c as u32)),
            ..='\u{ffff}' => out.push_str(&format!("u{:04X}", c as u32)),
            _ => out.push_str(&format!("U{:08X}", c as u32)),
        }
    }
    out.push('"');
}
