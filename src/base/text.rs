//! Makes a repository's text safe to print: it cannot drive a terminal, or give a command to a CI runner.

use serde_json::Value;

/// GitHub Actions and Azure Pipelines take these for the start of a command anywhere in a line.
const COMMAND_MARKS: [&str; 2] = ["##[", "##vso["];

/// `text` as one line, with Rust's escapes for the characters that are not known to be printable.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_printable(character) {
            shown.push(character);
        } else {
            shown.extend(character.escape_default());
        }
    }
    for mark in COMMAND_MARKS {
        shown = shown.replace(mark, &mark.replace('[', r"\["));
    }
    // GitHub Actions looks for `::` after any leading spaces.
    if shown.trim_start().starts_with("::") { shown.replacen("::", r":\:", 1) } else { shown }
}

/// A JSON document, as safe to print as [`printable`] makes a text. It still parses to the same value.
pub fn printable_json(value: &Value) -> String {
    let mut shown = String::new();
    for character in format!("{value:#}\n").chars() {
        if character == '\n' || is_printable(character) {
            shown.push(character);
        } else {
            shown.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    COMMAND_MARKS.iter().fold(shown, |shown, mark| shown.replace(mark, &mark.replace('[', r"\u005b")))
}

/// A path as one word of a shell command, which no program takes for a flag.
pub fn shell_path(path: &str) -> String {
    let start = if path.starts_with('-') { "./" } else { "" };
    shell_word(&format!("{start}{path}"))
}

/// `text` as one word of a shell command that a message suggests.
pub fn shell_word(text: &str) -> String {
    // A message alters what could drive a terminal, and a backtick would seem to end the command.
    if !text.contains('`') && printable(text) == text {
        return shell_words::quote(text).into_owned();
    }
    // In the shell's `$'...'` quotes, a number can stand for each byte that is not plainly harmless.
    let mut word = "$'".to_owned();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"./-_ ".contains(&byte) {
            word.push(byte.into());
        } else {
            word += &format!("\\{byte:03o}");
        }
    }
    word + "'"
}

fn is_printable(character: char) -> bool {
    // The standard library escapes a combining accent only at the start of a text.
    matches!(character, ' '..='~') || format!("a{character}").escape_debug().count() == 2
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "  ::error::a\n\u{1b}[2J\u{9b}\u{202e}##[b] e\u{301} 語";

    #[test]
    fn text_keeps_its_letters_and_loses_its_powers() {
        assert_eq!(printable(HOSTILE), "  :\\:error::a\\n\\u{1b}[2J\\u{9b}\\u{202e}##\\[b] e\u{301} 語");
    }

    #[test]
    fn json_keeps_its_value() {
        let shown = printable_json(&HOSTILE.into());
        assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), HOSTILE);
        assert_eq!(printable(shown.trim_end()), shown.trim_end());
    }
}
