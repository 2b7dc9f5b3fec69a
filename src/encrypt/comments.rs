//! Gives a resource back the comments and the order of keys that its stored file has.
//!
//! No comment is lost. One whose key or item is gone moves above the next one. Encrypted comments are carried over as
//! they are, and sops binds each to the keys that enclose it. So a resource is refused if one of those keys is gone.

use std::collections::{HashMap, HashSet};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::pairing::{self, Rounds};
use crate::base::secret::SecretString;
use crate::sops::{METADATA_KEY, Token, is_encrypted_comment};
use crate::yaml::{Entry, Node, Scalar, Value};

/// The value of each token in a stored file.
pub type Plaintexts<'a> = HashMap<&'a str, &'a Scalar>;

/// Adds the comments of `stored` to those that a mutator has given `resource`.
pub fn restore(resource: &mut Node, stored: &Node, plaintexts: &Plaintexts<'_>) -> Result<()> {
    let mut stored = stored.clone();
    // The last comments of an encrypted document stand above its `sops` block.
    if let Some(block) = stored.remove(METADATA_KEY) {
        stored.comment_below(block.above().to_vec());
    }
    let mut at_line_ends = HashSet::new();
    resource.visit(&mut |_, node| at_line_ends.extend(node.beside().map(|text| text.expose().to_owned())));
    Restorer { plaintexts, at_line_ends }.node(resource, &stored)?;

    let comments = resource.comments_mut();
    let leading = comments.above.drain(..).chain(comments.beside.take()).collect();
    if let Some(first) = resource.children_mut().next() {
        first.comment_above(leading);
    }
    Ok(())
}

/// Drops the comments on lines of their own that `is_unwanted` picks.
pub fn drop_lines(node: &mut Node, is_unwanted: &impl Fn(&str) -> bool) {
    if node.comments().is_some() {
        let comments = node.comments_mut();
        comments.above.retain(|comment| !is_unwanted(comment.expose()));
        comments.below.retain(|comment| !is_unwanted(comment.expose()));
    }
    node.children_mut().for_each(|child| drop_lines(child, is_unwanted));
}

/// The comments at and below `node`, apart from those that sops has made items of a list.
pub fn all(node: &Node) -> Vec<&SecretString> {
    let mut comments: Vec<_> = node.above().iter().chain(node.beside()).collect();
    comments.extend(node.children().flat_map(all));
    comments.extend(node.below());
    comments
}

/// Refuses to take the comments inside `stored` to other keys or to another file, if any is encrypted.
pub fn check_movable(stored: &Node) -> Result<()> {
    let inside = stored.children().flat_map(all).chain(stored.below());
    if stored.any_scalar(&mut |scalar| Token::parse(scalar.text()).is_some_and(|token| token.is_comment())) {
        return would_be_lost(stored).refuse();
    }
    check_readable(inside, stored)
}

fn check_readable<'a>(mut comments: impl Iterator<Item = &'a SecretString>, stored: &Node) -> Result<()> {
    if comments.any(|comment| Token::parse(comment.expose()).is_some()) {
        return would_be_lost(stored).refuse();
    }
    Ok(())
}

fn would_be_lost(stored: &Node) -> Diagnostic {
    let cause = "an encrypted comment would be lost, because the pipeline has moved, renamed, emptied or removed \
                 what starts on this line";
    Diagnostic::error(Code::Unsupported, cause)
        .line(stored.line)
        .fix("with `sops edit`, remove the comment, or make the pipeline's change by hand")
}

struct Restorer<'a> {
    plaintexts: &'a Plaintexts<'a>,
    /// The comments at the ends of the resource's lines. Those have come through the pipeline, with their values.
    at_line_ends: HashSet<String>,
}

impl Restorer<'_> {
    fn node(&self, node: &mut Node, stored: &Node) -> Result<()> {
        let mut left_over = match (&mut node.value, &stored.value) {
            (Value::Map(entries), Value::Map(stored)) => self.entries(entries, stored)?,
            (Value::List(items), Value::List(stored)) => self.items(items, stored)?,
            _ => {
                check_movable(stored)?;
                self.not_at_line_ends(stored.children().flat_map(all))
            }
        };
        let mut above = stored.above().to_vec();
        if let Some(last) = node.children_mut().last() {
            last.comments_mut().above.append(&mut left_over);
            node.comment_below(stored.below().to_vec());
        } else {
            left_over.extend_from_slice(stored.below());
            check_readable(left_over.iter(), stored)?;
            above.append(&mut left_over);
        }
        if node.beside().is_none() && node.as_scalar().is_some() == stored.as_scalar().is_some() {
            node.comments_mut().beside = stored.beside().cloned();
        } else {
            above.extend(self.not_at_line_ends(stored.beside()));
        }
        node.comment_above(above);
        node.items_mut().into_iter().flatten().for_each(gather_above_dash);
        Ok(())
    }

    /// Returns the comments of the removed keys that no key follows.
    fn entries(&self, entries: &mut Vec<Entry>, stored: &[Entry]) -> Result<Vec<SecretString>> {
        let current = std::mem::take(entries);
        // A new key with the value of a key that is gone is taken for that key, renamed.
        let pairs = Rounds::new(&current, stored).by(|entry| entry.key.text()).by(|entry| {
            let keys: Vec<_> = entry.node.entries().iter().map(|child| child.key.text()).collect();
            (self.text_of(&entry.node), keys)
        });
        let mut pending = Vec::new();
        for (entry, old) in pairs.finish() {
            let mut entry = entry.cloned();
            if let Some(old) = old {
                if entry.as_ref().is_none_or(|entry| entry.key.text() != old.key.text()) {
                    check_movable(&old.node)?;
                }
                match &mut entry {
                    Some(entry) => self.node(&mut entry.node, &old.node)?,
                    None => pending.extend(self.not_at_line_ends(all(&old.node))),
                }
            }
            if let Some(mut entry) = entry {
                entry.node.comment_above(std::mem::take(&mut pending));
                entries.push(entry);
            }
        }
        Ok(pending)
    }

    /// Returns the comments of the removed items that no item follows.
    fn items(&self, items: &mut Vec<Node>, stored: &[Node]) -> Result<Vec<SecretString>> {
        let current = std::mem::take(items);
        let singles: Vec<&[Node]> = current.chunks(1).collect();
        // In a list, sops stores an encrypted comment as one more item. It goes with the item below it.
        let mut groups: Vec<&[Node]> = stored.split_inclusive(|item| !is_encrypted_comment(item)).collect();
        let trailing = groups.pop_if(|group| group.iter().all(is_encrypted_comment)).unwrap_or_default();
        let mut pending = Vec::new();
        for (group, single) in pairing::in_order(&groups, &singles, |group| self.label(group)) {
            let mut item = single.and_then(|single| single.first()).cloned();
            if let Some([encrypted_comments @ .., old]) = group {
                items.extend_from_slice(encrypted_comments);
                if let Some(item) = &mut item {
                    self.node(item, old)?;
                } else {
                    // No key of the item encloses the comments above its keys, so those can stay in the list.
                    old.children().try_for_each(check_movable)?;
                    pending.extend(self.not_at_line_ends(all(old)));
                }
            }
            if let Some(mut item) = item {
                item.comment_above(std::mem::take(&mut pending));
                items.push(item);
            }
        }
        items.extend_from_slice(trailing);
        Ok(pending)
    }

    /// What tells the last item of `group` from the others in its list.
    fn label<'n>(&'n self, group: &'n [Node]) -> Option<&'n str> {
        let item = group.last()?;
        self.text_of(item.get("name").unwrap_or(item))
    }

    fn text_of<'n>(&'n self, node: &'n Node) -> Option<&'n str> {
        let text = node.text()?;
        Some(self.plaintexts.get(text).map_or(text, |value| value.text()))
    }

    fn not_at_line_ends<'n>(
        &self,
        comments: impl IntoIterator<Item = &'n SecretString>,
    ) -> Vec<SecretString> {
        comments
            .into_iter()
            .filter(|comment| !self.at_line_ends.contains(comment.expose()))
            .cloned()
            .collect()
    }
}

/// An item starts on the line of its first child, and YAML has only one place for the comments of both.
fn gather_above_dash(item: &mut Node) {
    let Some(first) = item.children_mut().next() else { return };
    let inner = std::mem::take(&mut first.comments_mut().above);
    let comments = item.comments_mut();
    comments.above.extend(comments.beside.take().into_iter().chain(inner));
}
