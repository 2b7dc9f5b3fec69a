//! Merges the plaintext of a file by key.

use std::collections::HashSet;

use super::items::{Child, Id, Items, NameOf};
use super::{CONFLICT_OF_BASES, Side, Versions, order};
use crate::base::secret::SecretString;
use crate::sops::comments::comments_in;
use crate::yaml::{Entry, Node, Value};

pub struct Merger {
    choice: Side,
    /// The field that is being merged, in pieces.
    field: Vec<String>,
    /// The [`title`] of each document as it is stored. A conflict calls a document by no other name.
    pub public_titles: HashSet<String>,
    pub conflicts: Vec<String>,
}

impl Merger {
    pub fn new(choice: Side) -> Self {
        Self { choice, field: Vec::new(), public_titles: HashSet::new(), conflicts: Vec::new() }
    }

    /// Several documents are told apart by their kinds and names, or else by their positions.
    pub fn documents(&mut self, documents: Versions<&[Node]>) -> Vec<Node> {
        if let (base @ ([] | [_]), [ours], [theirs]) = (documents.base, documents.ours, documents.theirs) {
            return Vec::from_iter(self.node(Versions {
                base: base.first(),
                ours: Some(ours),
                theirs: Some(theirs),
            }));
        }
        let streams = documents.map(|documents| Node::list(documents.to_vec()));
        let streams = streams.as_ref().map(Some);
        let identity: NameOf = |Child { node, .. }| {
            let fields = [&["kind"][..], &["metadata", "namespace"], &["metadata", "name"]];
            Some(Node::list(fields.map(|keys| Node::string(node.text_at(keys).unwrap_or_default()))))
        };
        let merged = self.by_name(streams, identity).or_else(|| self.whole(streams));
        merged.iter().flat_map(Node::items).filter(|document| document.is_map()).cloned().collect()
    }

    /// Returns `None` for a node that is removed.
    fn node(&mut self, nodes: Versions<Option<&Node>>) -> Option<Node> {
        let both_are =
            |is_kind: fn(&Node) -> bool| nodes.ours.is_some_and(is_kind) && nodes.theirs.is_some_and(is_kind);
        let by_name = if both_are(Node::is_map) {
            self.by_name(nodes, |child| Some(Node::string(child.key?.text())))
        } else if both_are(Node::is_list) && nodes.resolve(are_same).is_none() {
            // Without names, there is no telling which items of two lists belong together.
            self.by_name(nodes, |child| child.node.get("name").cloned())
        } else {
            None
        };
        let mut merged = by_name.or_else(|| self.whole(nodes))?;
        let beside = nodes.map(|node| node?.beside());
        let beside =
            beside.resolve(PartialEq::eq).unwrap_or_else(|| self.record_and_choose(beside).flatten());
        if beside.is_some() || merged.comments().is_some() {
            merged.comments_mut().beside = beside.cloned();
        }
        Some(merged)
    }

    fn whole(&mut self, nodes: Versions<Option<&Node>>) -> Option<Node> {
        match nodes.resolve(are_same).or_else(|| self.record_and_choose(nodes)) {
            Some(side) => side.cloned(),
            None => Some(Node::string(CONFLICT_OF_BASES)),
        }
    }

    /// Records a conflict, and returns the side that is chosen.
    fn record_and_choose<T>(&mut self, versions: Versions<T>) -> Option<T> {
        let field = self.field.concat().trim_start_matches('.').to_owned();
        if self.conflicts.last() != Some(&field) {
            self.conflicts.push(field);
        }
        match self.choice {
            Side::Ours => Some(versions.ours),
            Side::Theirs => Some(versions.theirs),
            Side::Neither => None,
        }
    }

    /// Merges the children of maps or lists. Returns `None` if their names do not tell which belong together, or if the
    /// two sides have put a list into different orders.
    fn by_name(&mut self, nodes: Versions<Option<&Node>>, name_of: NameOf) -> Option<Node> {
        let (items, is_map) = (Items::of(nodes, name_of)?, nodes.ours.is_some_and(Node::is_map));
        let orders = items.orders();
        if !is_map && order::is_in_conflict(orders, Id::is_comment) {
            return None;
        }
        let (mut children, mut comments) = (Vec::new(), Vec::<SecretString>::new());
        for id in order::merged(orders, Id::is_comment) {
            if let Id::Comment { text, .. } = id {
                if !items.is_removed(id) {
                    comments.push((*text).into());
                }
                continue;
            }
            let versions = items.children(id);
            let child = versions.ours.or(versions.theirs);
            let key = child.and_then(|child| child.key);
            let title =
                child.and_then(|child| title(child.node)).filter(|title| self.public_titles.contains(title));
            // The name of an item may be a secret, so it goes by its position in the result.
            self.field.push(match key {
                Some(key) => format!(".{}", key.text()),
                None => format!("[{}]", title.unwrap_or_else(|| children.len().to_string())),
            });
            let nodes = versions.map(|child| Some(child?.node));
            let merged = if items.may_have_shifted(id) { self.whole(nodes) } else { self.node(nodes) };
            if let Some(mut node) = merged {
                if node.comments().is_some() {
                    node.comments_mut().above.clear();
                }
                // sops prints no comment inside an empty map or list, so those go above it.
                if node.children().next().is_none() && !node.below().is_empty() {
                    comments.append(&mut node.comments_mut().below);
                }
                node.comment_above(std::mem::take(&mut comments));
                children.push((key, node));
            }
            self.field.pop();
        }
        let mut merged = if is_map {
            let entries =
                children.into_iter().filter_map(|(key, node)| Some(Entry { key: key?.clone(), node }));
            Node::new(Value::Map(entries.collect()))
        } else {
            Node::list(children.into_iter().map(|(_, node)| node))
        };
        merged.comment_below(comments);
        Some(merged)
    }
}

pub fn title(document: &Node) -> Option<String> {
    Some(format!("{}/{}", document.text_at(&["kind"])?, document.text_at(&["metadata", "name"])?))
}

/// Whether two nodes have the same data, and the same comments inside.
fn are_same(first: &Option<&Node>, second: &Option<&Node>) -> bool {
    let inner = |node| {
        Node::children(node).flat_map(comments_in).chain(Node::below(node).iter().map(SecretString::expose))
    };
    match (*first, *second) {
        (Some(first), Some(second)) => first.has_same_data(second) && inner(first).eq(inner(second)),
        (first, second) => first.is_none() && second.is_none(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sops::Syntax;

    #[test]
    fn edits_to_different_keys_are_joined_and_others_conflict() {
        let parse = |text: &str| Syntax::Yaml.parse(&text.replace('|', "\n")).unwrap();
        for (base, ours, theirs, expected, conflicts) in [
            ("{a: 1, b: 1}", "{a: 2, b: 1}", "{a: 1, c: 1}", "{a: 2, c: 1}", ""),
            ("{a: 1}", "{a: 2}", "{a: 2}", "{a: 2}", ""),
            ("{a: 1}", "{a: '1'}", "{a: 1, b: }", "{a: '1', b: }", ""),
            ("{m: {a: 1, b: 1}}", "{m: {a: 2, b: 1}}", "{m: {a: 3, b: 2}}", "{m: {a: 2, b: 2}}", "m.a"),
            ("{m: {a: 1}, z: 1}", "{z: 1}", "{m: {a: 1, b: 1}, z: 1}", "{z: 1}", "m"),
            ("", "{a: 1, b: 1}", "{a: 2, c: 1}", "{a: 1, b: 1, c: 1}", "a"),
            ("{l: [1]}", "{l: [1, 2]}", "{l: [0, 1]}", "{l: [1, 2]}", "l"),
            (
                "{l: [{name: a, v: 1}]}",
                "{l: [{name: b}, {name: a, v: 1}]}",
                "{l: [{name: a, v: 2}]}",
                "{l: [{name: b}, {name: a, v: 2}]}",
                "",
            ),
            ("kind: A|---|kind: B|v: 1", "kind: B|v: 1", "kind: A|---|kind: B|v: 2", "kind: B|v: 2", ""),
            ("a: 1|---|b: 1", "a: 2|---|b: 1", "a: 1|---|b: 2", "a: 2|---|b: 2", ""),
            ("a: 1|---|b: 1", "b: 1", "a: 1|c: 1|---|b: 1", "b: 1", "(all)"),
            ("a: 1|---|a: 2", "a: 2|---|a: 3", "a: 1|b: 1|---|a: 2", "a: 2|---|a: 3", "[0]"),
            ("a: 1|---|a: 2", "a: 3|---|a: 2", "a: 1|b: 1|---|a: 2", "a: 3|b: 1|---|a: 2", ""),
            (
                "l: [{name: a}, {name: b}, {name: c}]",
                "l: [{name: b}, {name: a}, {name: c}]",
                "l: [{name: a}, {name: c}, {name: b}]",
                "l: [{name: b}, {name: a}, {name: c}]",
                "l",
            ),
            ("m:|  #x|  a: 1|  b: 1", "m:|  #x|  b: 1", "m:|  #x|  a: 1", "#x|m: {}", ""),
            ("#x|a: 1|b: 1", "#x|b: 1", "#x|a: 1|#y|b: 1", "#x|#y|b: 1", ""),
            ("a: 1|#end", "a: 1|#end|b: 1", "a: 1|#end|c: 1", "a: 1|#end|b: 1|c: 1", ""),
            ("a: 1", "a: 1|#mark|b: 1", "a: 1|#mark|c: 1", "a: 1|#mark|b: 1|#mark|c: 1", ""),
            ("#old|a: 1", "#new|a: 1", "#old|a: 2", "#new|a: 2", ""),
        ] {
            let (mut merger, versions) =
                (Merger::new(Side::Ours), Versions { base, ours, theirs }.map(parse));
            let merged = merger.documents(versions.as_ref().map(Vec::as_slice));
            assert_eq!(
                Syntax::Yaml.print(&merged).expose(),
                Syntax::Yaml.print(&parse(expected)).expose(),
                "{ours} {theirs}"
            );
            let found: Vec<&str> =
                merger.conflicts.iter().map(|field| if field.is_empty() { "(all)" } else { field }).collect();
            assert_eq!(found.join(" "), conflicts, "{ours} {theirs}");
        }
    }
}
