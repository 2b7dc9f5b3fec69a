//! Strategic merge patches, with the results that kustomize gives, quirks included.
//!
//! Maps are merged key by key. A list is replaced as a whole, unless the [`Schema`] gives it merge keys;
//! those lists are merged in [`super::merge_list`].

use std::collections::HashMap;
use std::mem::discriminant;

use super::schema::Schema;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::yaml::{Entry, Form, Node, Scalar, Value};

/// The key with which a patch asks to replace or delete a map or list, instead of merging it.
pub const DIRECTIVE: &str = "$patch";

/// Returns the patched resource, or `None` if the patch deletes it.
pub fn merge_resource(resource: &Node, patch: &Node) -> Result<Option<Node>> {
    Merger::new(Schema::of(resource), Quotes::DecideType).merge(Some(resource), Some(patch))
}

/// Merges Helm values. They have no schema, so every list is replaced as a whole.
pub fn merge_values(base: &Node, patch: &Node) -> Result<Node> {
    let merged = Merger::new(Schema::default(), Quotes::Ignored).merge(Some(base), Some(patch))?;
    Ok(merged.filter(Node::is_map).unwrap_or_else(Node::empty_map))
}

/// The value of a `$patch` key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Merge,
    Replace,
    Delete,
}

/// kustomize keeps the quotes of a value that it replaces. What that does to the new value depends on what follows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quotes {
    /// A resource is printed with those quotes, so a number becomes a string.
    DecideType,
    /// Helm values are decoded straight from the merged tree, so a number stays one.
    Ignored,
}

/// Walks a patch and its base, the document that it applies to, side by side.
pub(super) struct Merger<'a> {
    schema: Schema,
    quotes: Quotes,
    /// The map keys that lead to the nodes that are being merged.
    path: Vec<&'a str>,
}

impl<'a> Merger<'a> {
    fn new(schema: Schema, quotes: Quotes) -> Self {
        Self { schema, quotes, path: Vec::new() }
    }

    /// Merges the nodes at the current path, either of which may be missing. `None` means deletion.
    pub(super) fn merge(&mut self, base: Option<&'a Node>, patch: Option<&'a Node>) -> Result<Option<Node>> {
        let mut merged = self.merge_values(base, patch)?;
        if let (Some(merged), Some(comments)) = (&mut merged, base.and_then(Node::comments)) {
            merged.comments_mut().clone_from(comments);
        }
        Ok(merged)
    }

    fn merge_values(&mut self, base: Option<&'a Node>, patch: Option<&'a Node>) -> Result<Option<Node>> {
        let Some(node) = patch.or(base) else { return Ok(None) };
        if node.is_null() {
            // A null in the patch deletes the field. A null in the base stays only if it is spelled out,
            // as `null` or `~`.
            let is_spelled_out = node.as_scalar().is_some_and(|scalar| !scalar.text().is_empty());
            return Ok(if patch.is_none() && is_spelled_out { Some(node.clone()) } else { None });
        }
        let base = base.filter(|base| !base.is_null());
        if base.is_some_and(|base| discriminant(&base.value) != discriminant(&node.value)) {
            let cause = "the patch and its target differ here in being a map, a list or a value";
            return self.error(cause, "make the patch match its target").refuse();
        }
        match &node.value {
            Value::Scalar(scalar) if self.quotes == Quotes::Ignored => Ok(Some(scalar.clone().into())),
            Value::Scalar(scalar) => Ok(Some(with_quotes_of(base, scalar).into())),
            Value::Map(_) => self.merge_maps(base, patch),
            Value::List(_) => match self.schema.merge_keys(&self.path) {
                Some(merge_keys) => self.merge_lists(base, patch, merge_keys),
                None => Ok(Some(node.clone())),
            },
        }
    }

    /// The base's keys keep their order, and the patch's new keys follow them.
    fn merge_maps(&mut self, base: Option<&'a Node>, patch: Option<&'a Node>) -> Result<Option<Node>> {
        let base = match self.directive(patch)? {
            Directive::Delete => return Ok(None),
            Directive::Replace => None,
            Directive::Merge => base,
        };
        let base_entries = base.map(Node::entries).unwrap_or_default();
        let patch_entries = patch.map(Node::entries).unwrap_or_default();
        let mut unmatched: HashMap<&str, &Node> =
            patch_entries.iter().map(|entry| (entry.key.text(), &entry.node)).collect();
        unmatched.remove(DIRECTIVE);

        let mut merged = Vec::with_capacity(base_entries.len());
        for Entry { key, node } in base_entries {
            if let Some(entry) = self.merge_entry(key, Some(node), unmatched.remove(key.text()))? {
                merged.push(entry);
            }
        }
        for Entry { key, node } in patch_entries {
            if unmatched.contains_key(key.text())
                && let Some(entry) = self.merge_entry(key, None, Some(node))?
            {
                merged.push(entry);
            }
        }
        Ok(Some(Node::new(Value::Map(merged))))
    }

    fn merge_entry(
        &mut self,
        key: &'a Scalar,
        base: Option<&'a Node>,
        patch: Option<&'a Node>,
    ) -> Result<Option<Entry>> {
        self.path.push(key.text());
        let merged = self.merge(base, patch)?;
        self.path.pop();
        Ok(merged.map(|node| Entry { key: key.clone(), node }))
    }

    /// Reads the `$patch` key of a map in the patch.
    pub(super) fn directive(&self, patch: Option<&Node>) -> Result<Directive> {
        match patch.and_then(|patch| patch.text_at(&[DIRECTIVE])) {
            None | Some("merge") => Ok(Directive::Merge),
            Some("replace") => Ok(Directive::Replace),
            Some("delete") => Ok(Directive::Delete),
            Some(_) => self.error("unknown `$patch` directive", "write merge, replace or delete").refuse(),
        }
    }

    /// An error at the current path.
    pub(super) fn error(&self, cause: &str, fix: &str) -> Diagnostic {
        Diagnostic::error(Code::Patch, cause).field(self.path.join(".")).fix(fix)
    }
}

/// kustomize keeps the quotes of the value that it replaces, so a number put there becomes a string.
fn with_quotes_of(base: Option<&Node>, scalar: &Scalar) -> Scalar {
    match (base.and_then(Node::as_scalar).map(Scalar::needs_quotes), scalar.form) {
        (Some(true), Form::Plain | Form::String) => Scalar::new(scalar.text(), Form::Quoted),
        (Some(false), Form::Quoted) => Scalar::string(scalar.text()),
        _ => scalar.clone(),
    }
}
