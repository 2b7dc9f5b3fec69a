//! Makes a copy of a rendered object that holds only what its redacted twin shows too.
//!
//! A hidden value leaves behind a digest, by which it can still be compared.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use sha2::{Digest as _, Sha256};

use super::pieces::{self, Digest, MaskedLine, Piece};
use super::twin;
use crate::yaml::{Node, Scalar, Value};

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

pub struct Masker<'a> {
    /// The paths of keys that anyone can read in the encrypted files that the twin leaves out.
    pub stored_keys: HashSet<Vec<&'a str>>,
    /// This is false under redaction. The values are then placeholders, so an object without a twin may be shown.
    pub has_plaintext: bool,
}

impl Masked {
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
        let is_public = |piece: &Piece| matches!(piece, Piece::Public(text) if !text.is_empty());
        match &self.shape {
            Shape::Line(line) => !line.pieces.iter().any(is_public),
            Shape::Map(public, _) => public.is_empty(),
            Shape::Block(..) | Shape::List(_) => false,
        }
    }

    fn secret(node: &Node) -> Self {
        let digest = digest(node);
        Self { digest, shape: Shape::Line(MaskedLine::secret(digest, placeholders_below(node))) }
    }
}

impl<'a> Masker<'a> {
    pub fn mask(&self, real: &'a Node, twin: Option<&Node>) -> Masked {
        self.node(real, twin, &mut Vec::new())
    }

    /// `keys` are the map keys above `real`.
    fn node(&self, real: &'a Node, twin: Option<&Node>, keys: &mut Vec<&'a str>) -> Masked {
        let twin = if self.has_plaintext { twin } else { twin.or(Some(real)) };
        let shape = match (&real.value, twin.map(|twin| &twin.value)) {
            (Value::Scalar(real), Some(Value::Scalar(twin))) => scalar(real, twin),
            (Value::Map(_), Some(Value::Map(_)) | None) => self.map(real, twin, keys),
            (Value::List(items), Some(Value::List(twins))) => self.list(items, twins, keys),
            (Value::List(items), None) if self.stored_keys.contains(keys) => self.list(items, &[], keys),
            _ => return Masked::secret(real),
        };
        let digest = digest(real);
        match shape {
            // A line's own digest knows only the text, and not whether it is a string.
            Shape::Line(line) => Masked { digest, shape: Shape::Line(MaskedLine { digest, ..line }) },
            shape => Masked { digest, shape },
        }
    }

    fn map(&self, real: &'a Node, twin: Option<&Node>, keys: &mut Vec<&'a str>) -> Shape {
        let twins: HashMap<_, _> = twin.into_iter().flat_map(Node::keyed_children).collect();
        let (mut public, mut hidden) = (BTreeMap::new(), Vec::new());
        for entry in real.entries() {
            let key = entry.key.text();
            let twin = twins.get(&Some(key)).copied();
            keys.push(key);
            let is_known = twin.is_some() || !self.has_plaintext || self.stored_keys.contains(keys);
            if is_known && pieces::placeholders_within(key).is_empty() {
                public.insert(quoted(&Scalar::string(key)), self.node(&entry.node, twin, keys));
            } else {
                hidden.push(entry.clone());
            }
            keys.pop();
        }
        if hidden.is_empty() {
            return if public.is_empty() {
                Shape::Line(MaskedLine::public("{}".into()))
            } else {
                Shape::Map(public, None)
            };
        }
        let hidden = Node::new(Value::Map(hidden));
        Shape::Map(public, Some(MaskedLine::secret(digest(&hidden), placeholders_below(&hidden))))
    }

    fn list(&self, items: &'a [Node], twins: &[Node], keys: &mut Vec<&'a str>) -> Shape {
        if items.is_empty() {
            return Shape::Line(MaskedLine::public("[]".into()));
        }
        let own = items.iter().zip(twin::of_items(items, twins));
        let masked: Vec<_> = own.map(|(item, twin)| (item, self.node(item, twin, keys))).collect();
        if items.len() == twins.len() {
            return Shape::List(masked.into_iter().map(|(_, own)| own).collect());
        }
        // A secret may have been split into items, and their number would tell of its length.
        let mut list = Vec::new();
        let mut masked = masked.into_iter().peekable();
        while let Some((item, own)) = masked.next() {
            let mut run = vec![item];
            while own.is_hidden_whole()
                && let Some((next, _)) = masked.next_if(|(_, next)| next.is_hidden_whole())
            {
                run.push(next);
            }
            list.push(if !own.is_hidden_whole() {
                own
            } else {
                Masked::secret(&match run[..] {
                    [only] => only.clone(),
                    _ => Node::list(run.into_iter().cloned()),
                })
            });
        }
        Shape::List(list)
    }
}

fn scalar(real: &Scalar, twin: &Scalar) -> Shape {
    let mut lines = pieces::lines(real.text(), twin.text());
    if lines.len() > 1 {
        let ends_with_break = lines.pop_if(|last| last.show().is_empty()).is_some();
        return Shape::Block(if ends_with_break { "|" } else { "|-" }, lines);
    }
    match lines.pop() {
        Some(line) if line.hidden().next().is_some() => Shape::Line(line),
        _ => Shape::Line(MaskedLine::public(quoted(real))),
    }
}

fn quoted(scalar: &Scalar) -> String {
    if scalar.needs_quotes() {
        serde_json::Value::from(scalar.text()).to_string()
    } else {
        scalar.text().to_owned()
    }
}

pub fn placeholders_below(node: &Node) -> BTreeSet<String> {
    let mut placeholders = BTreeSet::new();
    node.visit(&mut |path, node| {
        let texts = path.last().and_then(|step| step.key()).into_iter().chain(node.text());
        placeholders.extend(texts.flat_map(pieces::placeholders_within));
    });
    placeholders
}

/// Equal for two nodes that have the same data.
fn digest(node: &Node) -> Digest {
    let hasher = match &node.value {
        Value::Scalar(_) if node.is_null() => Sha256::new(),
        Value::Scalar(scalar) => {
            Sha256::new_with_prefix([u8::from(scalar.is_string())]).chain_update(scalar.text())
        }
        Value::List(items) => {
            items.iter().map(digest).fold(Sha256::new_with_prefix("list"), Sha256::chain_update)
        }
        Value::Map(entries) => {
            let keyed =
                entries.iter().map(|entry| (Sha256::digest(entry.key.text()).into(), digest(&entry.node)));
            let sorted: BTreeMap<Digest, Digest> = keyed.collect();
            sorted
                .into_iter()
                .flat_map(<[Digest; 2]>::from)
                .fold(Sha256::new_with_prefix("map"), Sha256::chain_update)
        }
    };
    hasher.finalize().into()
}
