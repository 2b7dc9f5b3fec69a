//! Random files in each of sops's formats, made of what is hard to write back.

use fastrand::Rng;

use super::{one_in, pick};

const PIECES: [&str; 62] = [
    "a",
    "key",
    "two words",
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "\r",
    ":",
    ": ",
    "#",
    " #",
    "-",
    "- ",
    "?",
    "'",
    "\"",
    "\\",
    "`",
    ";",
    "=",
    ",",
    "[",
    "}",
    "&",
    "*",
    "!",
    "|",
    ">",
    "%",
    "@",
    "<",
    "<<",
    "~",
    "---",
    "...",
    "é",
    "密",
    "🔑",
    "\u{a0}",
    "\u{1b}",
    "\0",
    "\u{7f}",
    "0",
    "1",
    "7",
    "59",
    ".",
    "_",
    "e",
    "+",
    "0x",
    "0o",
    "0b",
    "yes",
    "No",
    "true",
    "null",
    ".inf",
    "2024-03-01",
    "T10:20:30Z",
];
/// Characters that YAML 1.1 and 1.2 read differently, kept to values that sops encrypts.
const DISPUTED: [&str; 3] = ["\u{85}", "\u{2028}", "\u{feff}"];
const PLAIN: [&str; 24] = [
    "0",
    "-17",
    "+5",
    "0755",
    "0x1F",
    "1_000",
    "089",
    "1.0",
    "1e3",
    "1.5e-7",
    "1e21",
    "123456.5",
    "1234567.5",
    ".5",
    "0.00001",
    "true",
    "False",
    "null",
    "~",
    "yes",
    "2024-03-01",
    "2024-03-01T10:20:30.500+02:00",
    "2024-3-1 1:2:3",
    "9223372036854775807",
];

pub fn string(rng: &mut Rng, with_disputed: bool) -> String {
    let piece = |rng: &mut Rng| {
        if with_disputed && one_in(rng, 40) { pick(rng, &DISPUTED) } else { pick(rng, &PIECES) }
    };
    let text: String = (0..rng.usize(..5)).map(|_| piece(rng)).collect();
    // sops 3.13.1 prints null for a block that starts with a tab.
    if text.contains('\n') { text.trim_start_matches('\t').to_owned() } else { text }
}

/// In double quotes, as both YAML and JSON read it.
pub fn quoted(text: &str) -> String {
    let escaped = |c: char| {
        if (' '..='~').contains(&c) && !"\"\\".contains(c) || c > '\u{ffff}' {
            c.to_string()
        } else {
            format!("\\u{:04x}", c as u32)
        }
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn key(rng: &mut Rng, index: usize) -> String {
    match rng.u8(..30) {
        0 => quoted(&format!("{}{index}", "long".repeat(40))),
        1..5 => quoted(&format!("{}{index}", string(rng, false))),
        5..10 => format!("secret{index}"),
        _ => format!("k{index}"),
    }
}

pub fn yaml(rng: &mut Rng, all_encrypted: bool) -> String {
    let documents = (0..if one_in(rng, 5) { 2 } else { 1 }).map(|_| {
        let mut out = String::new();
        yaml_block(rng, true, 0, all_encrypted, true, &mut out);
        out
    });
    documents.collect::<Vec<_>>().join("---\n")
}

/// Comments stay out of lists in lists and away from keys that need a line of their own. There sops
/// moves or loses them in ways that we don't follow.
fn yaml_block(
    rng: &mut Rng,
    is_map: bool,
    depth: usize,
    all_encrypted: bool,
    has_comments: bool,
    out: &mut String,
) {
    let indent = "  ".repeat(depth);
    let comment = |rng: &mut Rng| {
        format!(
            "{indent}#{}\n",
            pick(rng, &[" note", "note", " a: b # c", " é ", if depth == 0 { "" } else { "#" }])
        )
    };
    for index in 0..rng.usize(1..5) {
        let head = if is_map { key(rng, index) + ":" } else { "-".to_owned() };
        let has_comments = has_comments && !head.contains("long") && !head.contains("\\u000");
        if has_comments && one_in(rng, 5) {
            *out += pick(rng, &["", "", "\n"]);
            *out += &comment(rng);
        }
        *out += &format!("{indent}{head}");
        if depth < 3 && one_in(rng, 3) {
            out.push('\n');
            let inner_is_map = rng.bool();
            yaml_block(
                rng,
                inner_is_map,
                depth + 1,
                all_encrypted,
                has_comments && (is_map || inner_is_map),
                out,
            );
            continue;
        }
        let value = match rng.u8(..10) {
            0 => pick(rng, &["{}", "[]"]).to_owned(),
            1..4 => pick(rng, &PLAIN).to_owned(),
            _ => quoted(&string(rng, all_encrypted)),
        };
        *out += &format!(" {value}{}\n", if has_comments && one_in(rng, 6) { " # beside" } else { "" });
    }
    if has_comments && one_in(rng, 8) {
        *out += &comment(rng);
    }
}

pub fn json(rng: &mut Rng, depth: usize) -> String {
    let count = rng.usize(if depth == 0 { 2..6 } else { 0..4 });
    match if depth == 0 { 0 } else { rng.u8(if depth < 3 { 0..8 } else { 2..8 }) } {
        0 => format!(
            "{{{}}}",
            (0..count)
                .map(|index| format!("\"{}\": {}", key(rng, index).trim_matches('"'), json(rng, depth + 1)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        1 => format!("[{}]", (0..count).map(|_| json(rng, depth + 1)).collect::<Vec<_>>().join(", ")),
        2 | 3 => pick(
            rng,
            &[
                "0",
                "-17",
                "1.0",
                "1e3",
                "1e-7",
                "0.000001",
                "1e21",
                "1e20",
                "1234567.5",
                "9007199254740993",
                "true",
                "null",
            ],
        )
        .to_owned(),
        _ => quoted(&string(rng, true)),
    }
}

fn line_of_text(rng: &mut Rng) -> String {
    string(rng, true).replace('\n', "\\n")
}

pub fn dotenv(rng: &mut Rng) -> String {
    let line = |index: usize| match rng.u8(..8) {
        0 => format!("#{}\n", line_of_text(rng)),
        1 => "\n".to_owned(),
        _ => format!("{}{index}={}\n", pick(rng, &["KEY", "export A", "secret", " a.b"]), line_of_text(rng)),
    };
    "FIRST=1\n".to_owned() + &(0..8).map(line).collect::<String>()
}

pub fn ini(rng: &mut Rng) -> String {
    let line = |index: usize| match rng.u8(..10) {
        0 => format!("{}\n", pick(rng, &["; note", "# note", ";note ; more"])),
        1 | 2 => format!("[{}]\n", pick(rng, &["db", "secret", "a b", "db.child"])),
        3 => format!("k{index} = \"\"\"{}\"\"\"\n", string(rng, false)),
        _ => format!(
            "{}{index} {} {}\n",
            pick(rng, &["key", "a longer key", "secret", "é"]),
            pick(rng, &["=", ":"]),
            line_of_text(rng)
        ),
    };
    (0..8).map(line).collect::<String>() + "last = 1\n"
}
