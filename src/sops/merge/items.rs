//! Tells which items of three versions of a map, a list or a stream belong together.
//!
//! As in sops, a comment is an item of its own among the entries of its map. So it outlives the key below it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::Versions;
use crate::base::secret::SecretString;
use crate::yaml::{Digest, Node, Scalar};

/// Tells an item from the others in its version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Id<'a> {
    Child(ChildId),
    /// `next_child` is set only if the text is new or repeated, and so does not tell the comment from others.
    Comment {
        text: &'a str,
        next_child: Option<ChildId>,
        occurrence: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ChildId {
    name: Digest,
    /// How many earlier children have the same name.
    occurrence: usize,
}

/// A map's entry, a list's item or a document.
#[derive(Clone, Copy)]
pub struct Child<'a> {
    pub key: Option<&'a Scalar>,
    pub node: &'a Node,
}

pub type NameOf = fn(Child<'_>) -> Option<Node>;

pub struct Items<'a> {
    versions: Versions<Version<'a>>,
    /// The repeated names of which one side has changed several children.
    shifted: HashSet<Digest>,
}

#[derive(Default)]
struct Version<'a> {
    order: Vec<Id<'a>>,
    children: HashMap<ChildId, Child<'a>>,
    comments: HashSet<Id<'a>>,
}

impl Id<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self, Self::Comment { .. })
    }
}

impl<'a> Items<'a> {
    /// Returns `None` if a child has no name, or the names do not tell which children belong together.
    pub fn of(parents: Versions<Option<&'a Node>>, name_of: NameOf) -> Option<Self> {
        let texts = parents.map(|parent| counts(parent.into_iter().flat_map(comments_among_children)));
        let is_distinct = |text: &str| {
            texts.base.get(text) == Some(&1)
                && [&texts.ours, &texts.theirs]
                    .iter()
                    .all(|side| side.get(text).is_none_or(|count| *count == 1))
        };
        let Versions { base, ours, theirs } = parents.map(|parent| Version::of(parent, name_of, is_distinct));
        let versions = Versions { base: base?, ours: ours?, theirs: theirs? };
        if names_are_ambiguous(&versions) {
            return None;
        }
        let shifted = [&versions.ours, &versions.theirs].map(|side| side.names_changed_twice(&versions.base));
        Some(Self { versions, shifted: shifted.into_iter().flatten().collect() })
    }

    pub fn orders(&self) -> Versions<&[Id<'a>]> {
        self.versions.as_ref().map(|version| &version.order[..])
    }

    pub fn children(&self, id: &Id<'a>) -> Versions<Option<&Child<'a>>> {
        self.versions.as_ref().map(|version| match id {
            Id::Child(id) => version.children.get(id),
            Id::Comment { .. } => None,
        })
    }

    /// Whether a side has removed this comment.
    pub fn is_removed(&self, comment: &Id<'a>) -> bool {
        let has = self.versions.as_ref().map(|version| version.comments.contains(comment));
        has.base && !(has.ours && has.theirs)
    }

    /// Whether another child of the same name may have moved into this one's position. An edit of the other side must
    /// not be merged into it then.
    pub fn may_have_shifted(&self, id: &Id<'a>) -> bool {
        matches!(id, Id::Child(id) if self.shifted.contains(&id.name))
    }
}

impl<'a> Version<'a> {
    fn of(parent: Option<&'a Node>, name_of: NameOf, is_distinct: impl Fn(&str) -> bool) -> Option<Self> {
        let (mut version, mut occurrences) = (Self::default(), HashMap::new());
        let Some(parent) = parent else { return Some(version) };
        let entries = parent.entries().iter().map(|entry| Child { key: Some(&entry.key), node: &entry.node });
        for child in entries.chain(parent.items().iter().map(|node| Child { key: None, node })) {
            let name = name_of(child)?.digest();
            let id = ChildId { name, occurrence: next_occurrence(&mut occurrences, name) };
            version.add_comments(child.node.above(), Some(id), &is_distinct);
            version.order.push(Id::Child(id));
            version.children.insert(id, child);
        }
        version.add_comments(parent.below(), None, &is_distinct);
        Some(version)
    }

    fn add_comments(
        &mut self,
        comments: &'a [SecretString],
        next_child: Option<ChildId>,
        is_distinct: impl Fn(&str) -> bool,
    ) {
        let mut occurrences = HashMap::new();
        for text in comments.iter().map(SecretString::expose) {
            let next_child = next_child.filter(|_| !is_distinct(text));
            let id = Id::Comment { text, next_child, occurrence: next_occurrence(&mut occurrences, text) };
            self.order.push(id);
            self.comments.insert(id);
        }
    }

    /// A swap or a shift among children with one name changes at least two of their positions.
    fn names_changed_twice(&self, base: &Self) -> Vec<Digest> {
        let names = counts(self.children.keys().map(|id| id.name));
        let changed = self.children.iter().filter(|(id, child)| {
            names[&id.name] > 1
                && base.children.get(id).is_some_and(|old| !old.node.has_same_data(child.node))
        });
        let changes = counts(changed.map(|(id, _)| id.name));
        changes.into_iter().filter(|(_, count)| *count > 1).map(|(name, _)| name).collect()
    }
}

/// Children with one name go by their positions, which works only while each version has as many of them.
fn names_are_ambiguous(versions: &Versions<Version<'_>>) -> bool {
    let Versions { base, ours, theirs } =
        versions.as_ref().map(|version| counts(version.children.keys().map(|id| id.name)));
    let all = [&base, &ours, &theirs];
    let mut repeated = all.into_iter().flatten().filter(|(_, count)| **count > 1);
    repeated.any(|(name, count)| all.iter().any(|counts| counts.get(name) != Some(count)))
}

fn next_occurrence<T: Eq + Hash>(occurrences: &mut HashMap<T, usize>, item: T) -> usize {
    *occurrences.entry(item).and_modify(|count| *count += 1).or_default()
}

fn counts<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn comments_among_children(node: &Node) -> impl Iterator<Item = &str> {
    node.children().flat_map(Node::above).chain(node.below()).map(SecretString::expose)
}
