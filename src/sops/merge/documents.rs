//! Merges the plaintext of a file by key.
//!
//! As in sops, a comment is an item of its own among the entries of its map. So it outlives the key below it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::{Side, Versions, order};
use crate::base::secret::SecretString;
use crate::sops::comments::comments_in;
use crate::yaml::{Digest, Entry, Node, Scalar, Value};

/// What [`Side::Neither`] puts in the place of a conflict.
pub const NEITHER: &str = "unsops: the bases of this merge conflict here";

pub struct Merger {
    choice: Side,
    /// The field that is being merged, in pieces.
    field: Vec<String>,
    pub conflicts: Vec<String>,
}

/// What tells an item of a map, a list or a stream from the others, in each version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id<'a> {
    /// By its key or name, and the number of earlier children with the same.
    Child(Digest, usize),
    /// By its text. If that does not tell it from others, also by the child below it and its number there.
    Comment(&'a str, Option<(Digest, usize)>, usize),
}

/// A map's entry, a list's item or a document.
#[derive(Clone, Copy)]
struct Child<'a> {
    key: Option<&'a Scalar>,
    node: &'a Node,
}

/// The children and comments of one version of a map, a list or a stream.
#[derive(Default)]
struct Items<'a> {
    order: Vec<Id<'a>>,
    children: HashMap<Id<'a>, Child<'a>>,
}

type NameOf = fn(Child<'_>) -> Option<Node>;

impl Merger {
    pub fn new(choice: Side) -> Self {
        Self { choice, field: Vec::new(), conflicts: Vec::new() }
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
        let streams =
            Versions { base: Some(&streams.base), ours: Some(&streams.ours), theirs: Some(&streams.theirs) };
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
        } else if both_are(Node::is_list) && nodes.changed_side(are_same).is_none() {
            // Without names, there is no telling which items of two lists belong together.
            self.by_name(nodes, |child| child.node.get("name").cloned())
        } else {
            None
        };
        let mut merged = by_name.or_else(|| self.whole(nodes))?;
        let beside = nodes.map(|node| node?.beside());
        let beside = beside.changed_side(PartialEq::eq).unwrap_or_else(|| self.conflict(beside).flatten());
        if beside.is_some() || merged.comments().is_some() {
            (merged.comments_mut().above, merged.comments_mut().beside) = (Vec::new(), beside.cloned());
        }
        Some(merged)
    }

    fn whole(&mut self, nodes: Versions<Option<&Node>>) -> Option<Node> {
        match nodes.changed_side(are_same).or_else(|| self.conflict(nodes)) {
            Some(side) => side.cloned(),
            None => Some(Node::string(NEITHER)),
        }
    }

    /// Records a conflict, and returns the side that is chosen.
    fn conflict<T>(&mut self, versions: Versions<T>) -> Option<T> {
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

    /// Merges the children of maps or lists. Returns `None` if their names do not tell which belong together.
    fn by_name(&mut self, nodes: Versions<Option<&Node>>, name_of: NameOf) -> Option<Node> {
        let items = Items::of_all(nodes, name_of)?;
        let orders =
            Versions { base: &items.base.order[..], ours: &items.ours.order, theirs: &items.theirs.order };
        let ids = orders.map(|order| order.iter().collect::<HashSet<_>>());
        let (mut children, mut comments) = (Vec::new(), Vec::<SecretString>::new());
        for id in order::merged(orders, |id| matches!(id, Id::Comment(..))) {
            if let Id::Comment(text, ..) = id {
                let is_removed = ids.base.contains(id) && !(ids.ours.contains(id) && ids.theirs.contains(id));
                comments.extend((!is_removed).then(|| (*text).into()));
                continue;
            }
            let versions = Versions { base: &items.base, ours: &items.ours, theirs: &items.theirs }
                .map(|items| items.children.get(id));
            let key = versions.ours.or(versions.theirs).and_then(|child| child.key);
            // The name of an item may be a secret, so it goes by its position in the result.
            self.field
                .push(key.map_or_else(|| format!("[{}]", children.len()), |key| format!(".{}", key.text())));
            if let Some(mut node) = self.node(versions.map(|child| Some(child?.node))) {
                node.comment_above(std::mem::take(&mut comments));
                children.push((key, node));
            }
            self.field.pop();
        }
        let mut merged = if nodes.ours.is_some_and(Node::is_map) {
            Node::new(Value::Map(
                children
                    .into_iter()
                    .filter_map(|(key, node)| Some(Entry { key: key?.clone(), node }))
                    .collect(),
            ))
        } else {
            Node::list(children.into_iter().map(|(_, node)| node))
        };
        merged.comment_below(comments);
        Some(merged)
    }
}

impl<'a> Items<'a> {
    fn of_all(nodes: Versions<Option<&'a Node>>, name_of: NameOf) -> Option<Versions<Self>> {
        let named = nodes.map(|node| {
            let entries = node
                .iter()
                .flat_map(|node| node.entries())
                .map(|entry| Child { key: Some(&entry.key), node: &entry.node });
            let children = entries
                .chain(node.iter().flat_map(|node| node.items()).map(|node| Child { key: None, node }));
            children.map(|child| Some((name_of(child)?.digest(), child))).collect::<Option<Vec<_>>>()
        });
        let named = [named.base?, named.ours?, named.theirs?];
        // Children with one name go by their positions, which holds only while each version has as many of them.
        let names = named.each_ref().map(|children| counts(children.iter().map(|(name, _)| *name)));
        let is_ambiguous = |name: &Digest| {
            let counts = names.each_ref().map(|counts| counts.get(name).copied().unwrap_or(0));
            counts.iter().any(|count| *count > 1) && counts.iter().any(|count| *count != counts[0])
        };
        if names.iter().flat_map(HashMap::keys).any(is_ambiguous) {
            return None;
        }
        let nodes = [nodes.base, nodes.ours, nodes.theirs];
        let texts = nodes.map(|node| counts(node.into_iter().flat_map(comments_among_children)));
        let is_distinct = |text: &str| {
            texts[0].contains_key(text)
                && texts.iter().all(|counts| counts.get(text).is_none_or(|count| *count == 1))
        };
        let [base, ours, theirs] = [0, 1, 2].map(|index| Self::of(&named[index], nodes[index], is_distinct));
        Some(Versions { base, ours, theirs })
    }

    fn of(
        children: &[(Digest, Child<'a>)],
        parent: Option<&'a Node>,
        is_distinct: impl Fn(&str) -> bool,
    ) -> Self {
        let (mut items, mut seen) = (Self::default(), HashMap::<Digest, usize>::new());
        let add_comments = |order: &mut Vec<Id<'a>>, comments: &'a [SecretString], below| {
            let mut seen = HashMap::<&str, usize>::new();
            for text in comments.iter().map(SecretString::expose) {
                let number = *seen.entry(text).and_modify(|count| *count += 1).or_default();
                order.push(Id::Comment(text, if is_distinct(text) { None } else { below }, number));
            }
        };
        for (name, child) in children {
            let number = *seen.entry(*name).and_modify(|count| *count += 1).or_default();
            add_comments(&mut items.order, child.node.above(), Some((*name, number)));
            items.order.push(Id::Child(*name, number));
            items.children.insert(Id::Child(*name, number), *child);
        }
        add_comments(&mut items.order, parent.map_or(&[], Node::below), None);
        items
    }
}

fn counts<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn comments_among_children(node: &Node) -> impl Iterator<Item = &str> {
    node.children().flat_map(Node::above).chain(node.below()).map(SecretString::expose)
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
            ("#x|a: 1|b: 1", "#x|b: 1", "#x|a: 1|#y|b: 1", "#x|#y|b: 1", ""),
            ("a: 1|#end", "a: 1|#end|b: 1", "a: 1|#end|c: 1", "a: 1|#end|b: 1|c: 1", ""),
            ("a: 1", "a: 1|#mark|b: 1", "a: 1|#mark|c: 1", "a: 1|#mark|b: 1|#mark|c: 1", ""),
            ("#old|a: 1", "#new|a: 1", "#old|a: 2", "#new|a: 2", ""),
        ] {
            let (mut merger, versions) =
                (Merger::new(Side::Ours), Versions { base, ours, theirs }.map(parse));
            let merged = merger.documents(Versions {
                base: &versions.base,
                ours: &versions.ours,
                theirs: &versions.theirs,
            });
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
