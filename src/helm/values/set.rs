//! Reads and applies what `targetPath` stands for: Helm's `--set path=value`.
//!
//! Helm cannot be left to do this, since the value would be on its command line.

use std::iter::Peekable;
use std::str::Chars;

use crate::base::secret::SecretString;
use crate::yaml::{Node, Scalar};

/// Helm's own limits.
const MAX_INDEX: usize = 65_536;
const MAX_STEPS: usize = 64;

pub struct Assignment {
    pub path: Vec<Step>,
    pub value: Node,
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

/// Reads `a.b[0]=x,c={y,z}`. Returns `None` where Helm fails.
pub fn parse(text: &str, typing: Typing) -> Option<Vec<Assignment>> {
    let mut reader = Reader { rest: text.chars().peekable(), typing };
    let mut assignments = Vec::new();
    while reader.rest.peek().is_some() {
        assignments.push(Assignment { path: reader.path()?, value: reader.value()? });
    }
    Some(assignments)
}

impl Assignment {
    /// Returns `None` if the path leads through a value that is not the map or list that it calls for.
    pub fn apply(&self, values: &mut Node) -> Option<()> {
        let (mut node, mut is_open) = (values, false);
        for step in &self.path {
            (node, is_open) = match step {
                Step::Key(key) if is_open || node.is_map() => {
                    let is_new = node.get(key.expose()).is_none();
                    (node.slot(key.expose()), is_new)
                }
                Step::Key(_) => return None,
                Step::Index(index) => {
                    if is_open {
                        *node = Node::list([]);
                    }
                    let items = node.items_mut()?;
                    items.resize_with(items.len().max(index + 1), Node::null);
                    // An item that is a scalar gives way to a map, though the value of a key does not.
                    let is_scalar = items[*index].as_scalar().is_some();
                    (&mut items[*index], is_scalar)
                }
            };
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

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    typing: Typing,
}

impl Reader<'_> {
    fn path(&mut self) -> Option<Vec<Step>> {
        let (mut path, mut mark) = (Vec::new(), '.');
        while mark != '=' && path.len() < MAX_STEPS {
            if mark == '.' {
                let (key, end) = self.until(&['=', '[', ',', '.']);
                mark = end.filter(|end| *end != ',' && !key.is_empty())?;
                path.push(Step::Key(key.into()));
            } else {
                let (digits, _) = self.until(&[']']);
                path.push(Step::Index(digits.parse().ok().filter(|index| *index <= MAX_INDEX)?));
                mark = self.rest.next().filter(|next| ['=', '[', '.'].contains(next))?;
            }
        }
        (mark == '=').then_some(path)
    }

    fn value(&mut self) -> Option<Node> {
        if self.rest.next_if_eq(&'{').is_none() {
            let (text, _) = self.until(&[',']);
            return Some(self.typed(text));
        }
        let mut items = Vec::new();
        loop {
            let (text, end) = self.until(&[',', '}']);
            items.push(self.typed(text));
            if end? == '}' {
                self.rest.next_if_eq(&',');
                return Some(Node::list(items));
            }
        }
    }

    /// The text before the first of `marks` that has no backslash before it, and that mark.
    fn until(&mut self, marks: &[char]) -> (String, Option<char>) {
        let mut text = String::new();
        loop {
            match self.rest.next() {
                Some('\\') => text.extend(self.rest.next()),
                Some(character) if !marks.contains(&character) => text.push(character),
                end => return (text, end),
            }
        }
    }

    fn typed(&self, text: String) -> Node {
        if self.typing == Typing::Guessed {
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
