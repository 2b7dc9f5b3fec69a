//! Reads and applies Helm's `--set path=value`. `--set-file` has the same grammar.
//!
//! Helm cannot be left to set a secret, since the value would be on its command line.

use std::ops::Range;

use crate::base::secret::SecretString;
use crate::yaml::{Node, Scalar};

/// Helm's limit.
const MAX_INDEX: usize = 65_536;
/// Helm's limit for the keys that directly follow another.
const MAX_NESTED_KEYS: usize = 30;
/// Our own limit, which keeps the values shallow enough to print.
const MAX_STEPS: usize = 64;

pub struct Assignment {
    pub path: Vec<Step>,
    pub value: Node,
    /// Whether the text ends with `key=`. Helm then stops early, and adds no new item to a list on the path.
    pub ends_early: bool,
}

#[derive(Clone)]
pub enum Step {
    Key(SecretString),
    Index(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// As `--set`: integers, booleans and null are recognised.
    Guessed,
    /// As `--set-string`.
    Strings,
}

/// One value in a flag's text.
#[derive(Debug)]
pub struct Item {
    /// The part of the flag's text that spells the value, with its escapes or quotes.
    pub range: Range<usize>,
    pub text: Vec<u8>,
}

/// Reads `a.b[0]=x,c={y,z}`. Returns `None` for a malformed text, even where Helm would ignore a broken end.
pub fn parse(text: &str, typing: Typing) -> Option<Vec<Assignment>> {
    let mut assignments = Vec::new();
    for RawAssignment { path, items, is_list } in Reader::read_all(text.as_bytes())? {
        let mut values = items.iter().map(|item| typing.read(&String::from_utf8_lossy(&item.text)));
        let value = if is_list { Node::list(values) } else { values.next()? };
        let is_last_and_empty = items.iter().all(|item| item.range == (text.len()..text.len()));
        let ends_early = is_last_and_empty && matches!(path.last(), Some(Step::Key(_)));
        assignments.push(Assignment { path, value, ends_early });
    }
    Some(assignments)
}

/// The values alone of what [`parse`] reads: `x`, `y` and `z`.
pub fn items(text: &[u8]) -> Option<Vec<Item>> {
    Some(Reader::read_all(text)?.into_iter().flat_map(|assignment| assignment.items).collect())
}

impl Assignment {
    /// Returns `None` if the path leads through a value that is not the map or list that it calls for.
    pub fn apply(&self, values: &mut Node) -> Option<()> {
        let (mut node, mut is_new, mut is_item) = (values, false, false);
        for step in &self.path {
            match step {
                // Any item of a list gives way to a map, though the value of a key does not.
                Step::Key(key) if is_new || is_item || node.is_map() => {
                    (is_new, is_item) = (node.get(key.expose()).is_none(), false);
                    node = node.slot(key.expose());
                }
                Step::Key(_) => return None,
                Step::Index(index) => {
                    if is_new {
                        *node = Node::list([]);
                    }
                    let items = node.items_mut()?;
                    if self.ends_early && *index >= items.len() {
                        return Some(());
                    }
                    items.resize_with(items.len().max(index + 1), Node::null);
                    node = &mut items[*index];
                    (is_new, is_item) = (node.is_null(), true);
                }
            }
        }
        *node = self.value.clone();
        Some(())
    }
}

impl Step {
    pub fn follow<'a>(&self, node: &'a Node) -> Option<&'a Node> {
        match self {
            Self::Key(key) => node.get(key.expose()),
            Self::Index(index) => node.items().get(*index),
        }
    }
}

impl Typing {
    fn read(self, text: &str) -> Node {
        if self == Self::Guessed {
            if let Some(word) = ["true", "false", "null"].iter().find(|word| text.eq_ignore_ascii_case(word))
            {
                return Scalar::plain(*word).into();
            }
            if let Ok(integer) = text.parse::<i64>()
                && (text == "0" || !text.starts_with('0'))
            {
                return Scalar::plain(integer.to_string()).into();
            }
        }
        Node::string(text)
    }
}

/// An assignment whose values have no type yet.
struct RawAssignment {
    path: Vec<Step>,
    items: Vec<Item>,
    is_list: bool,
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn read_all(text: &[u8]) -> Option<Vec<RawAssignment>> {
        let mut reader = Reader { text, at: 0 };
        let mut assignments = Vec::new();
        while reader.at < text.len() {
            let path = reader.path()?;
            let is_list = reader.skip(b'{');
            let items = if is_list { reader.list()? } else { vec![reader.until(b",").0] };
            assignments.push(RawAssignment { path, items, is_list });
        }
        Some(assignments)
    }

    fn path(&mut self) -> Option<Vec<Step>> {
        let (mut path, mut mark) = (Vec::new(), b'.');
        while mark != b'=' && path.len() < MAX_STEPS {
            if mark == b'.' {
                let (key, end) = self.until(b"=[,.");
                mark = end.filter(|end| *end != b',' && !key.text.is_empty())?;
                path.push(Step::Key(String::from_utf8_lossy(&key.text).into_owned().into()));
            } else {
                let (digits, _) = self.until(b"]");
                let index = str::from_utf8(&digits.text).ok()?.parse().ok();
                path.push(Step::Index(index.filter(|index| *index <= MAX_INDEX)?));
                mark = self.next().filter(|next| b"=[.".contains(next))?;
            }
        }
        let nested_keys = path.windows(2).filter(|pair| matches!(pair, [Step::Key(_), Step::Key(_)])).count();
        (mark == b'=' && nested_keys <= MAX_NESTED_KEYS).then_some(path)
    }

    fn list(&mut self) -> Option<Vec<Item>> {
        let mut items = Vec::new();
        loop {
            let (item, end) = self.until(b",}");
            items.push(item);
            if end? == b'}' {
                self.skip(b',');
                return Some(items);
            }
        }
    }

    /// The text before the first of `marks` that has no backslash before it, and that mark.
    fn until(&mut self, marks: &[u8]) -> (Item, Option<u8>) {
        let mut item = Item { range: self.at..self.at, text: Vec::new() };
        loop {
            match self.next() {
                Some(b'\\') => item.text.extend(self.next()),
                Some(byte) if !marks.contains(&byte) => item.text.push(byte),
                end => return (item, end),
            }
            item.range.end = self.at;
        }
    }

    fn next(&mut self) -> Option<u8> {
        let byte = *self.text.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn skip(&mut self, mark: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&mark);
        self.at += usize::from(is_next);
        is_next
    }
}
