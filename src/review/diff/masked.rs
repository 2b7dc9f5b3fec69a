//! Makes a copy of a rendered object that holds only its public parts.
//!
//! A secret part leaves behind a digest, by which it can still be compared.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest as _, Sha256};

use crate::secrecy::object::{Parts, Split};
use crate::secrecy::pieces::{Piece, placeholders_below, placeholders_within};
use crate::yaml::{Digest, Entry, Node, Scalar, Value};

pub const SECRET: &str = "secret";

pub struct Masked {
    pub digest: Digest,
    pub shape: Shape,
}

pub enum Shape {
    /// A scalar of one line, an empty map or list, or anything that is hidden whole.
    Line(MaskedLine),
    /// A text of several lines, with the `|` or `|-` that starts it in YAML.
    Block(&'static str, Vec<MaskedLine>),
    List(Vec<Masked>),
    /// The entries whose keys are public, and one line for all the others.
    Map(BTreeMap<String, Masked>, Option<MaskedLine>),
}

/// A text without a line break, apart from those in its hidden stretches.
pub struct MaskedLine {
    pub digest: Digest,
    stretches: Vec<Stretch>,
}

enum Stretch {
    Public(String),
    Hidden(Hidden),
}

pub struct Hidden {
    /// `secret`, or `hash` for the suffix of a generated name.
    pub label: &'static str,
    pub digest: Digest,
    /// Without keys, these tell which tokens the stretch was made from.
    pub placeholders: BTreeSet<String>,
}

impl Masked {
    pub fn of(split: &Split<'_>) -> Self {
        let shape = match (&split.parts, split.node.as_scalar()) {
            (Parts::Scalar { twin: Some(_) }, Some(scalar)) => of_scalar(scalar, &split.pieces()),
            (Parts::Scalar { .. }, _) => return Self::secret(split.node),
            (Parts::List { items, has_public_length }, _) => of_list(items, *has_public_length),
            (Parts::Map { with_public_keys, with_secret_keys }, _) => {
                of_map(with_public_keys, with_secret_keys)
            }
        };
        let digest = split.node.digest();
        match shape {
            // A line's own digest knows only the text, and not whether it is a string.
            Shape::Line(line) => Self { digest, shape: Shape::Line(MaskedLine { digest, ..line }) },
            shape => Self { digest, shape },
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.shape {
            Shape::Map(entries, _) => entries.get(key),
            _ => None,
        }
    }

    /// The value's text, if any part of it is public.
    pub fn text(&self) -> Option<String> {
        match &self.shape {
            Shape::Line(line) if !self.is_hidden_whole() => Some(line.show()),
            Shape::Block(_, lines) => Some(lines.iter().map(MaskedLine::show).collect::<Vec<_>>().join("\n")),
            _ => None,
        }
    }

    fn is_hidden_whole(&self) -> bool {
        let is_public = |stretch: &Stretch| matches!(stretch, Stretch::Public(text) if !text.is_empty());
        match &self.shape {
            Shape::Line(line) => !line.stretches.iter().any(is_public),
            Shape::Map(public, _) => public.is_empty(),
            Shape::Block(..) | Shape::List(_) => false,
        }
    }

    fn secret(node: &Node) -> Self {
        let line = MaskedLine::secret(node);
        Self { digest: line.digest, shape: Shape::Line(line) }
    }
}

impl MaskedLine {
    fn of(pieces: &[Piece<'_>]) -> Self {
        let (mut whole, mut stretches) = (Sha256::new(), Vec::new());
        for &piece in pieces {
            let (Piece::Public(text) | Piece::Secret(text) | Piece::Hash(text)) = piece;
            whole.update(text);
            stretches.push(match piece {
                Piece::Public(_) => Stretch::Public(text.to_owned()),
                Piece::Secret(_) | Piece::Hash(_) => Stretch::Hidden(Hidden {
                    label: if matches!(piece, Piece::Hash(_)) { "hash" } else { SECRET },
                    digest: Sha256::digest(text).into(),
                    placeholders: placeholders_within(text),
                }),
            });
        }
        Self { digest: whole.finalize().into(), stretches }
    }

    fn secret(node: &Node) -> Self {
        let hidden = Hidden { label: SECRET, digest: node.digest(), placeholders: placeholders_below(node) };
        Self { digest: hidden.digest, stretches: vec![Stretch::Hidden(hidden)] }
    }

    pub fn hidden(&self) -> impl Iterator<Item = &Hidden> {
        self.stretches.iter().filter_map(|stretch| match stretch {
            Stretch::Hidden(hidden) => Some(hidden),
            Stretch::Public(_) => None,
        })
    }

    /// The text, with each hidden stretch in angle brackets. `describe` gets its position among the hidden ones.
    pub fn show_with(&self, describe: impl Fn(usize, &Hidden) -> String) -> String {
        let (mut text, mut position) = (String::new(), 0);
        for stretch in &self.stretches {
            match stretch {
                Stretch::Public(public) => text += public,
                Stretch::Hidden(hidden) => {
                    text += &format!("<{}>", describe(position, hidden));
                    position += 1;
                }
            }
        }
        text
    }

    pub fn show(&self) -> String {
        self.show_with(|_, hidden| hidden.label.to_owned())
    }
}

fn of_scalar(scalar: &Scalar, pieces: &[Piece<'_>]) -> Shape {
    let (mut lines, mut current) = (Vec::new(), Vec::new());
    for &piece in pieces {
        let Piece::Public(mut text) = piece else {
            current.push(piece);
            continue;
        };
        while let Some((end_of_line, rest)) = text.split_once('\n') {
            current.push(Piece::Public(end_of_line));
            lines.push(MaskedLine::of(&std::mem::take(&mut current)));
            text = rest;
        }
        current.push(Piece::Public(text));
    }
    let last = MaskedLine::of(&current);
    if lines.is_empty() {
        return if last.hidden().next().is_some() { Shape::Line(last) } else { public_line(&quoted(scalar)) };
    }
    if last.show().is_empty() {
        return Shape::Block("|", lines);
    }
    lines.push(last);
    Shape::Block("|-", lines)
}

fn of_list(items: &[Split<'_>], has_public_length: bool) -> Shape {
    if items.is_empty() {
        return public_line("[]");
    }
    let (mut list, mut hidden_run) = (Vec::new(), Vec::new());
    for item in items {
        let masked = Masked::of(item);
        if !has_public_length && masked.is_hidden_whole() {
            hidden_run.push(item.node.clone());
        } else {
            list.extend(as_one_item(&mut hidden_run));
            list.push(masked);
        }
    }
    list.extend(as_one_item(&mut hidden_run));
    Shape::List(list)
}

/// Takes the hidden items out of `run`, and gives one item for them all, so that they cannot be counted.
fn as_one_item(run: &mut Vec<Node>) -> Option<Masked> {
    match run.len() {
        0 | 1 => run.pop().as_ref().map(Masked::secret),
        _ => Some(Masked::secret(&Node::list(run.drain(..)))),
    }
}

fn of_map(with_public_keys: &[(&str, Split<'_>)], with_secret_keys: &[&Entry]) -> Shape {
    let public =
        with_public_keys.iter().map(|(key, value)| (quoted(&Scalar::string(*key)), Masked::of(value)));
    match (with_public_keys, with_secret_keys) {
        ([], []) => public_line("{}"),
        (_, []) => Shape::Map(public.collect(), None),
        (_, hidden) => {
            let hidden = Node::new(Value::Map(hidden.iter().map(|&entry| entry.clone()).collect()));
            Shape::Map(public.collect(), Some(MaskedLine::secret(&hidden)))
        }
    }
}

fn public_line(text: &str) -> Shape {
    Shape::Line(MaskedLine::of(&[Piece::Public(text)]))
}

fn quoted(scalar: &Scalar) -> String {
    if scalar.needs_quotes() {
        serde_json::Value::from(scalar.text()).to_string()
    } else {
        scalar.text().to_owned()
    }
}
