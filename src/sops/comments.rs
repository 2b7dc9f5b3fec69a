//! Encrypts the comments of a document, which sops treats like values.

use std::collections::HashSet;

use super::reveal::additional_data;
use super::rule::Matcher;
use super::syntax::Syntax;
use super::token::Cipher;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretString;
use crate::yaml::{Node, Value};

pub struct CommentSealer<'a> {
    pub cipher: &'a Cipher,
    pub matcher: Matcher<'a>,
    pub syntax: Syntax,
    /// The comments that anyone can read already. Any other is encrypted, whatever the rule says.
    pub readable: &'a HashSet<&'a str>,
}

impl CommentSealer<'_> {
    pub fn seal(&self, document: &mut Node) -> Result<()> {
        self.inside(document, &mut Vec::new(), false)
    }

    /// A comment is bound to the map or list that it stands in. That is `node`, below `keys`.
    fn inside<'n>(&self, node: &'n mut Node, keys: &mut Vec<&'n str>, is_matched: bool) -> Result<()> {
        if !node.below().is_empty() {
            self.seal_all(&mut node.comments_mut().below, keys, is_matched)?;
        }
        let children: Vec<(Option<&str>, &mut Node)> = match &mut node.value {
            Value::Map(entries) => {
                entries.iter_mut().map(|entry| (Some(entry.key.text()), &mut entry.node)).collect()
            }
            Value::List(items) => items.iter_mut().map(|item| (None, item)).collect(),
            Value::Scalar(_) => Vec::new(),
        };
        for (key, child) in children {
            let (depth, child_is_matched) = (keys.len(), is_matched || self.matcher.matches(key, child));
            keys.extend(key);
            if child.comments().is_some() {
                // sops takes the comment above a section of an INI file for the first one inside it.
                let (owner, is_matched) = if self.syntax == Syntax::Ini && depth == 0 {
                    (&keys[..], child_is_matched)
                } else {
                    (&keys[..depth], is_matched)
                };
                let comments = child.comments_mut();
                comments.above.extend(comments.beside.take_if(|comment| self.is_secret(comment, is_matched)));
                self.seal_all(&mut comments.above, owner, is_matched)?;
            }
            self.inside(child, keys, child_is_matched)?;
            keys.truncate(depth);
        }
        Ok(())
    }

    fn seal_all(&self, comments: &mut [SecretString], keys: &[&str], is_matched: bool) -> Result<()> {
        for comment in comments.iter_mut().filter(|comment| self.is_secret(comment, is_matched)) {
            *comment =
                self.cipher.seal(comment.expose().as_bytes(), "comment", &additional_data(keys))?.into();
        }
        Ok(())
    }

    /// A rule that goes by comments needs some of them in clear, so there only the stored files tell.
    fn is_secret(&self, comment: &SecretString, is_matched: bool) -> bool {
        let is_selected = !self.matcher.by_comment && self.matcher.encrypts(is_matched);
        !comment.expose().is_empty() && (is_selected || !self.readable.contains(comment.expose()))
    }
}

/// Each comment on `node` and below it.
pub fn comments_in(node: &Node) -> Vec<&str> {
    let mut comments = Vec::new();
    node.visit(&mut |_, node| {
        comments
            .extend(node.above().iter().chain(node.beside()).chain(node.below()).map(SecretString::expose))
    });
    comments
}
