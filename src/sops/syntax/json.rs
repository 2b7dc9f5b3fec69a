//! Parses and prints JSON as sops does.

use crate::base::diagnostic::Result;
use crate::yaml::{self, Form, Node, Options, Scalar, Typed, Value};

/// Parses JSON with the YAML parser, which keeps the order of keys, repeated keys and line numbers.
pub fn parse(text: &str) -> Result<Vec<Node>> {
    // JSON allows these characters unescaped in a string, and YAML does not.
    let needs_escape = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) { write_unicode_escape(c, &mut escaped) } else { escaped.push(c) }
    }
    yaml::parse_with(&escaped, Options::AS_GO_READS)
}

pub fn print(document: &Node, out: &mut String) {
    write_node(document, 0, out);
    out.push('\n');
}

fn write_node(node: &Node, depth: usize, out: &mut String) {
    match &node.value {
        Value::Scalar(scalar) => write_scalar(scalar, out),
        Value::List(_) => {
            out.push('[');
            write_children(node, depth, out);
            out.push(']');
        }
        Value::Map(_) => {
            out.push('{');
            write_children(node, depth, out);
            out.push('}');
        }
    }
}

fn write_scalar(scalar: &Scalar, out: &mut String) {
    // JSON has no type for times, so a time is written as a string.
    if scalar.form == Form::Plain && !matches!(scalar.typed(), Typed::Time(_)) {
        out.push_str(scalar.text());
    } else {
        write_string(scalar.to_bytes().expose(), out);
    }
}

/// Writes what stands between the brackets of a map or list, with each child on its own line.
fn write_children(node: &Node, depth: usize, out: &mut String) {
    for (index, (key, child)) in node.keyed_children().enumerate() {
        if index > 0 {
            out.push(',');
        }
        start_line(depth + 1, out);
        if let Some(key) = key {
            write_string(key.as_bytes(), out);
            out.push_str(": ");
        }
        write_node(child, depth + 1, out);
    }
    if node.children().next().is_some() {
        start_line(depth, out);
    }
}

fn start_line(depth: usize, out: &mut String) {
    out.push('\n');
    out.extend(std::iter::repeat_n('\t', depth));
}

/// Like Go, this also escapes the characters that are special in HTML and JavaScript, and replaces each
/// byte that is not UTF-8.
fn write_string(bytes: &[u8], out: &mut String) {
    out.push('"');
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                '\x08' => out.push_str("\\b"),
                '\x0c' => out.push_str("\\f"),
                '\n' => out.push_str("\\n"),
                '\r' => out.push_str("\\r"),
                '\t' => out.push_str("\\t"),
                ..='\x1f' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => write_unicode_escape(c, out),
                _ => out.push(c),
            }
        }
        for _ in chunk.invalid() {
            write_unicode_escape(char::REPLACEMENT_CHARACTER, out);
        }
    }
    out.push('"');
}

fn write_unicode_escape(c: char, out: &mut String) {
    out.push_str(&format!("\\u{:04x}", c as u32));
}

/// Prints a float as Go's JSON encoder does, which uses an exponent only for very small and large numbers.
pub fn format_float(float: f64) -> String {
    let magnitude = float.abs();
    if magnitude != 0.0 && magnitude < 1e-6 {
        format!("{float:e}")
    } else if magnitude >= 1e21 {
        format!("{float:e}").replace('e', "e+")
    } else {
        float.to_string()
    }
}
