//! Parses and prints INI as sops does.
//!
//! A document is a map of sections, and a section is a map of strings. A section or key has at most one
//! comment, which may span several lines.

use std::collections::HashMap;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::sops::{METADATA_KEY, Metadata};
use crate::yaml::{Entry, Node, Scalar, Value};

/// The section that holds the keys before the first header.
pub const DEFAULT_SECTION: &str = "DEFAULT";
const TRIPLE_QUOTE: &str = r#"""""#;
const COMMENT_MARKS: [char; 2] = ['#', ';'];
/// Keys are padded to align their `=`. This bound stops one huge key from padding every other line.
pub const MAX_KEY_WIDTH: usize = 256;

pub fn parse(text: &str) -> Result<Node> {
    let text = text.replace("\r\n", "\n");
    let mut parser = Parser {
        lines: super::numbered_lines(&text)?,
        sections: vec![Entry { key: Scalar::string(DEFAULT_SECTION), node: Node::empty_map() }],
        index_by_key: HashMap::new(),
        comment_lines: Vec::new(),
    };
    while let Some((line, number)) = parser.lines.next() {
        if parser.read_line(line.trim_start(), number).is_none() {
            return Diagnostic::error(
                Code::Syntax,
                "this INI line is no section, comment or whole `key = value`",
            )
            .line(number)
            .fix("if the file was cut off or damaged, restore it from git")
            .refuse();
        }
    }
    let mut sections = parser.sections;
    for Entry { key, node } in &mut sections {
        if key.text() == METADATA_KEY {
            *node = unflatten_metadata(node)?;
        }
    }
    Ok(Node::new(Value::Map(sections)))
}

fn unflatten_metadata(section: &Node) -> Result<Node> {
    let pairs =
        section.entries().iter().map(|entry| (entry.key.text(), entry.node.text().unwrap_or_default()));
    Ok(Metadata::unflatten(pairs)?.at_line(section.line))
}

/// Reads a file line by line. Its methods return `None` for a malformed line.
struct Parser<'a, Lines> {
    /// The lines that are not read yet, with their numbers.
    lines: Lines,
    /// The sections so far. The last one is the current section.
    sections: Vec<Entry>,
    /// The index of each key in the current section.
    index_by_key: HashMap<&'a str, usize>,
    /// The comment for the next section or key, with the mark on each of its lines.
    comment_lines: Vec<&'a str>,
}

impl<'a, Lines: Iterator<Item = (&'a str, u32)>> Parser<'a, Lines> {
    fn read_line(&mut self, line: &'a str, number: u32) -> Option<()> {
        if line.starts_with(COMMENT_MARKS) {
            self.comment_lines.push(line);
        } else if let Some(header) = line.strip_prefix('[') {
            self.read_section_header(header, number)?;
        } else if !line.is_empty() {
            self.read_key_and_value(line, number)?;
        }
        Some(())
    }

    fn read_section_header(&mut self, header: &'a str, number: u32) -> Option<()> {
        let (name, rest) = header.rsplit_once(']')?;
        self.read_trailing_comment(rest);
        let section = self.entry_with_comment(name, Node::empty_map().at_line(number));
        self.sections.push(section);
        self.index_by_key.clear();
        Some(())
    }

    fn read_key_and_value(&mut self, line: &'a str, number: u32) -> Option<()> {
        let (key, rest) = split_key(line)?;
        let value = self.read_value(rest.trim_start())?;
        let entry = self.entry_with_comment(key, Node::string(value).at_line(number));
        let entries = self.sections.last_mut()?.node.entries_mut()?;
        // A repeated key keeps its first position and takes its last value.
        if let Some(&index) = self.index_by_key.get(key) {
            entries[index] = entry;
        } else {
            self.index_by_key.insert(key, entries.len());
            entries.push(entry);
        }
        Some(())
    }

    /// Reads the value that starts with `text`, and any further lines that belong to it.
    fn read_value(&mut self, text: &'a str) -> Option<String> {
        for quote in [TRIPLE_QUOTE, "`"] {
            if let Some(first_line) = text.strip_prefix(quote) {
                return self.read_until_quote(first_line, quote);
            }
        }
        let text = text.trim_end();
        if text.ends_with('\\') {
            return Some(self.read_continued_lines(text));
        }
        let value = self.read_trailing_comment(text).trim_end();
        let unquote = |quote: char| {
            value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote))
        };
        Some(unquote('"').or_else(|| unquote('\'')).unwrap_or(value).to_owned())
    }

    /// Reads up to the last `quote` on the first line that has one.
    fn read_until_quote(&mut self, mut line: &'a str, quote: &str) -> Option<String> {
        let mut value = String::new();
        loop {
            if let Some((end_of_value, _)) = line.rsplit_once(quote) {
                return Some(value + end_of_value);
            }
            value.extend([line, "\n"]);
            (line, _) = self.lines.next()?;
        }
    }

    /// Joins lines for as long as the value ends in a backslash.
    fn read_continued_lines(&mut self, first_line: &str) -> String {
        let mut value = first_line.to_owned();
        while value.ends_with('\\') {
            value.pop();
            if let Some((line, _)) = self.lines.next() {
                value.push_str(line.trim());
            }
        }
        value
    }

    /// Stores the comment that ends `text`, if there is one, and returns the text before it.
    fn read_trailing_comment(&mut self, text: &'a str) -> &'a str {
        let Some(start) = text.find(COMMENT_MARKS) else { return text };
        self.comment_lines.push(&text[start..]);
        &text[..start]
    }

    /// Makes an entry, and moves the stored comment to it.
    fn entry_with_comment(&mut self, key: &str, mut node: Node) -> Entry {
        let comment = std::mem::take(&mut self.comment_lines).join("\n");
        // sops strips the mark from the first line of a comment only.
        if let Some(text) = comment.trim().strip_prefix(COMMENT_MARKS) {
            node.comment_above(vec![text.trim_start_matches(' ').into()]);
        }
        Entry { key: Scalar::string(key), node }
    }
}

/// Splits a line into its key, which may be quoted, and what follows the `=` or `:`.
fn split_key(line: &str) -> Option<(&str, &str)> {
    for quote in [TRIPLE_QUOTE, "\"", "`"] {
        if let Some(quoted) = line.strip_prefix(quote) {
            let (key, after_key) = quoted.split_once(quote)?;
            let (_, rest) = after_key.split_once(['=', ':'])?;
            return Some((key.trim(), rest));
        }
    }
    let (key, rest) = line.split_once(['=', ':'])?;
    Some((key.trim(), rest))
}

pub fn print(document: &Node, out: &mut String) {
    let sections = document.entries();
    for (index, Entry { key: name, node: section }) in sections.iter().enumerate() {
        print_comment(section, out);
        let has_header = index > 0 || name.text() != DEFAULT_SECTION;
        if has_header {
            out.extend(["[", name.text(), "]\n"]);
        } else if section.entries().is_empty() {
            continue;
        }
        if name.text() == METADATA_KEY {
            let pairs = Metadata::flatten(section).into_iter();
            print_entries(&Node::map(pairs.map(|(key, value)| (key, Node::string(value)))), out);
        } else {
            print_entries(section, out);
        }
        if index + 1 < sections.len() {
            out.push('\n');
        }
    }
}

fn print_entries(section: &Node, out: &mut String) {
    let keys: Vec<String> = section.entries().iter().map(|entry| quoted_key(entry.key.text())).collect();
    let width = keys.iter().map(String::len).max().unwrap_or(0).min(MAX_KEY_WIDTH);
    for (key, node) in keys.iter().zip(section.children()) {
        print_comment(node, out);
        let padding = " ".repeat(width.saturating_sub(key.len()));
        let value = node.text().unwrap_or_default();
        let quote = quote_for_value(value);
        out.extend([key, &padding, " = ", quote, value, quote, "\n"]);
    }
}

fn print_comment(node: &Node, out: &mut String) {
    for comment in node.above() {
        for line in comment.expose().split('\n').filter(|line| !line.is_empty()) {
            let (mark, text) = if line.starts_with(COMMENT_MARKS) { line.split_at(1) } else { (";", line) };
            out.extend([mark, " ", text.trim(), "\n"]);
        }
    }
}

fn quoted_key(key: &str) -> String {
    if key.contains(['"', '=', ':']) {
        format!("`{key}`")
    } else if key.contains('`') {
        format!("{TRIPLE_QUOTE}{key}{TRIPLE_QUOTE}")
    } else {
        key.to_owned()
    }
}

/// The quote to write on both sides of `value`. It is empty if the value needs none.
fn quote_for_value(value: &str) -> &'static str {
    if value.contains(['\n', '`']) {
        TRIPLE_QUOTE
    } else if value.contains(COMMENT_MARKS) {
        "`"
    } else if value.trim().len() != value.len() {
        "\""
    } else {
        ""
    }
}
