//! Parses and prints dotenv as sops does.
//!
//! A line is split at its first `=`, and nothing is trimmed or unquoted.

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;
use crate::sops::{METADATA_KEY, Metadata};
use crate::yaml::{Entry, Node, Scalar, Value};

/// The start of every key that holds metadata.
const METADATA_PREFIX: &str = "sops_";

pub fn parse(text: &str) -> Result<Node> {
    let has_crlf = was_converted_to_crlf(text);
    let mut entries = Vec::new();
    let mut comments = Vec::new();
    let mut metadata = Vec::new();
    let mut metadata_line = 0;
    for (mut line, number) in super::numbered_lines(strip_bom(text))? {
        if has_crlf {
            line = line.strip_suffix('\r').unwrap_or(line);
        }
        if line.trim_start().is_empty() {
            continue;
        }
        if let Some(comment) = line.strip_prefix('#') {
            comments.push(comment.into());
            continue;
        }
        let Some((key, value)) = line.split_once('=') else {
            return Diagnostic::error(Code::Syntax, "this dotenv line has no `=`")
                .line(number)
                .fix("if the file was cut off or damaged, restore it from git")
                .refuse();
        };
        if let Some(flat_key) = key.strip_prefix(METADATA_PREFIX) {
            // Trailing space in the metadata is an accident, except in a regex.
            metadata.push((flat_key, if flat_key.ends_with("regex") { value } else { value.trim_end() }));
            metadata_line = number;
        } else {
            let mut node = Node::string(value.replace("\\n", "\n")).at_line(number);
            node.comment_above(std::mem::take(&mut comments));
            entries.push(Entry { key: Scalar::string(key), node });
        }
    }
    let metadata = Metadata::unflatten(metadata)?.at_line(metadata_line);
    entries.push(Entry { key: Scalar::string(METADATA_KEY), node: metadata });
    let mut root = Node::new(Value::Map(entries));
    root.comment_below(comments);
    Ok(root)
}

/// Whether an editor or git changed the line ends after the file was encrypted.
///
/// A CR can be part of a value, but sops never writes one after its metadata. A CR there was added later,
/// and so was the one on every other line.
fn was_converted_to_crlf(text: &str) -> bool {
    text.split('\n').any(|line| line.starts_with(METADATA_PREFIX) && line.ends_with('\r'))
}

/// Strips a byte order mark, unless it comes before a key. sops takes such a mark as part of the key, and
/// authenticates the value with it.
fn strip_bom(text: &str) -> &str {
    let Some(rest) = text.strip_prefix('\u{feff}') else { return text };
    let first_line = rest.lines().next().unwrap_or_default();
    // Behind the mark, sops does not see a `#`, so it encrypts a comment that holds `=` as a value.
    let is_comment = first_line.starts_with('#') && !first_line.contains("=ENC[");
    let starts_with_key = first_line.contains('=') && !is_comment && !first_line.starts_with(METADATA_PREFIX);
    if starts_with_key { text } else { rest }
}

pub fn print(document: &Node, out: &mut String) {
    for Entry { key, node } in document.entries() {
        print_comments(node.above(), out);
        if key.text() == METADATA_KEY && node.is_map() {
            Metadata::flatten(node).iter().for_each(|(key, value)| {
                out.extend([METADATA_PREFIX, key, "=", printed_value(value).expose(), "\n"])
            });
        } else {
            out.extend([key.text(), "=", printed_value(node.text().unwrap_or_default()).expose(), "\n"]);
        }
    }
    print_comments(document.below(), out);
}

fn print_comments(comments: &[SecretString], out: &mut String) {
    for comment in comments {
        out.extend(["#", printed_value(comment.expose()).expose(), "\n"]);
    }
}

/// Escapes the line breaks in `value`, as sops does to keep it on one line.
pub fn printed_value(value: &str) -> SecretString {
    value.replace('\n', "\\n").into()
}
