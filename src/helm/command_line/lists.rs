//! Finds the paths in a flag's value, and writes others in their place, with the quoting that Helm expects.

use std::ops::Range;

/// How a value holds its paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// The value is one path.
    Single,
    /// `a,"b,c"`: one record of CSV, as after `--values`.
    Csv,
    /// `key=a,list={b,c\,d}`, as after `--set-file`.
    Assignments,
}

/// One path in a value.
#[derive(Debug)]
pub struct Item {
    /// The part of the value that spells the path, quotes included.
    pub range: Range<usize>,
    pub path: Vec<u8>,
}

impl Syntax {
    pub fn items(self, value: &[u8]) -> Vec<Item> {
        match self {
            Self::Single => vec![Item { range: 0..value.len(), path: value.to_vec() }],
            Self::Csv => csv_items(value),
            Self::Assignments => assigned_items(value),
        }
    }

    pub fn quote(self, path: &[u8]) -> Vec<u8> {
        let escaped = |special: &[u8], escape: u8| {
            let mut escaped = Vec::new();
            for byte in path {
                if special.contains(byte) {
                    escaped.push(escape);
                }
                escaped.push(*byte);
            }
            escaped
        };
        match self {
            Self::Csv if path.iter().any(|byte| b",\"".contains(byte)) => {
                [b"\"", &escaped(b"\"", b'"')[..], b"\""].concat()
            }
            Self::Single | Self::Csv => path.to_vec(),
            Self::Assignments => escaped(b",}\\", b'\\'),
        }
    }
}

fn csv_items(value: &[u8]) -> Vec<Item> {
    let (mut items, mut path, mut start, mut is_quoted) = (Vec::new(), Vec::new(), 0, false);
    for (at, &byte) in value.iter().enumerate() {
        match byte {
            b'"' => {
                // A quote that ends the quoting and one that starts it again stand for a quote in the path.
                if !is_quoted && at > start {
                    path.push(byte);
                }
                is_quoted = !is_quoted;
            }
            b',' if !is_quoted => {
                items.push(Item { range: start..at, path: std::mem::take(&mut path) });
                start = at + 1;
            }
            _ => path.push(byte),
        }
    }
    items.push(Item { range: start..value.len(), path });
    items
}

fn assigned_items(value: &[u8]) -> Vec<Item> {
    let (mut items, mut at) = (Vec::new(), 0);
    while at < value.len() {
        let key = read_until(value, at, b"=,");
        at = key.range.end + 1;
        if value.get(key.range.end) != Some(&b'=') {
            // kubectl's `--from-file` takes a path with no key.
            items.push(key);
            continue;
        }
        let is_list = value.get(at) == Some(&b'{');
        at += usize::from(is_list);
        loop {
            let item = read_until(value, at, if is_list { b",}" } else { b"," });
            let goes_on = is_list && value.get(item.range.end) == Some(&b',');
            at = item.range.end + 1;
            items.push(item);
            if !goes_on {
                break;
            }
        }
        at += usize::from(is_list && value.get(at) == Some(&b','));
    }
    items
}

/// Reads from `start` up to the first of `stops` that has no backslash before it.
fn read_until(value: &[u8], start: usize, stops: &[u8]) -> Item {
    let (mut path, mut at) = (Vec::new(), start);
    while let Some(byte) = value.get(at).filter(|byte| !stops.contains(byte)) {
        at += usize::from(*byte == b'\\' && at + 1 < value.len());
        path.push(value[at]);
        at += 1;
    }
    Item { range: start..at, path }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(syntax: Syntax, value: &[u8]) -> Vec<String> {
        syntax.items(value).into_iter().map(|item| String::from_utf8(item.path).unwrap()).collect()
    }

    #[test]
    fn lists_are_read_as_helm_reads_them() {
        assert_eq!(paths(Syntax::Csv, br#"a,"b,c","d""e""#), ["a", "b,c", "d\"e"]);
        assert_eq!(paths(Syntax::Assignments, br"a\=b=x,l={y,z\,w},m[0].n=k=v"), ["x", "y", "z,w", "k=v"]);
    }

    #[test]
    fn a_quoted_path_reads_back_the_same() {
        let path = r#"/a,"b"}\c"#;
        assert_eq!(paths(Syntax::Csv, &Syntax::Csv.quote(path.as_bytes())), [path]);
        let list = [b"k={", &Syntax::Assignments.quote(path.as_bytes())[..], b"}"].concat();
        assert_eq!(paths(Syntax::Assignments, &list), [path]);
    }

    #[test]
    fn every_range_lies_inside_its_value() {
        for value in ["", "=", "a=", "a={", "a={b,", "a=\\", ",,", "\"", "a={}x"] {
            for syntax in [Syntax::Csv, Syntax::Assignments] {
                assert!(
                    syntax.items(value.as_bytes()).iter().all(|item| value.get(item.range.clone()).is_some())
                );
            }
        }
    }
}
