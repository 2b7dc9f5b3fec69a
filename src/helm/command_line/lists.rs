//! Finds the paths in a flag's value, and writes others in their place, with the quoting that Helm expects.

use crate::helm::values::set::{self, Item};

/// How a value holds its paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// The value is one path.
    Single,
    /// `a,"b,c"`: one record of CSV, as after `--values`.
    Csv,
    /// `key=a,list={b,c\,d}`, as after `--set-file`.
    Assignments,
    /// `a,key=b`, as after kubectl's `--from-file`.
    OptionalKeys,
}

impl Syntax {
    /// Returns `None` if the value is not in this syntax.
    pub fn items(self, value: &[u8]) -> Option<Vec<Item>> {
        match self {
            Self::Single => Some(vec![Item { range: 0..value.len(), text: value.to_vec() }]),
            Self::Csv => Some(csv_items(value)),
            Self::Assignments => set::items(value),
            Self::OptionalKeys => Some(csv_items(value).into_iter().map(without_key).collect()),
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
            Self::Single | Self::Csv | Self::OptionalKeys => path.to_vec(),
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
                items.push(Item { range: start..at, text: std::mem::take(&mut path) });
                start = at + 1;
            }
            _ => path.push(byte),
        }
    }
    items.push(Item { range: start..value.len(), text: path });
    items
}

/// An item in quotes keeps its key, since a part of it cannot be replaced.
fn without_key(mut item: Item) -> Item {
    if item.range.len() == item.text.len()
        && let Some(sign) = memchr::memchr(b'=', &item.text)
    {
        item.text.drain(..=sign);
        item.range.start += sign + 1;
    }
    item
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(syntax: Syntax, value: &[u8]) -> Vec<String> {
        syntax.items(value).unwrap().into_iter().map(|item| String::from_utf8(item.text).unwrap()).collect()
    }

    #[test]
    fn lists_are_read_as_helm_reads_them() {
        assert_eq!(paths(Syntax::Csv, br#"a,"b,c","d""e""#), ["a", "b,c", "d\"e"]);
        assert_eq!(paths(Syntax::Assignments, br"a\=b=x,l={y,z\,w},m[0].n=k=v"), ["x", "y", "z,w", "k=v"]);
        assert_eq!(paths(Syntax::OptionalKeys, b"a,.key=b"), ["a", "b"]);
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
            for syntax in [Syntax::Csv, Syntax::Assignments, Syntax::OptionalKeys] {
                assert!(
                    syntax
                        .items(value.as_bytes())
                        .iter()
                        .flatten()
                        .all(|item| value.get(item.range.clone()).is_some())
                );
            }
        }
    }
}
