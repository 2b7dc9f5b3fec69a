//! Finds the secret fields of a rendered object, by comparing it with its redacted twin.

use std::collections::{HashMap, HashSet};

use super::search::{Search, raw_and_decoded};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::kustomize::generate::hash_suffixes_in;
use crate::secrecy::twin;
use crate::sops::placeholders_in;
use crate::yaml::{Node, Step, Value, field_name};

/// The paths of the secret values in a document.
pub type SecretFields<'a> = HashSet<Vec<Step<'a>>>;

/// Without a twin, every value is secret.
pub fn by_twin<'a>(real: &'a Node, twin: Option<&Node>, search: &Search) -> Result<SecretFields<'a>> {
    let mut walk = Walk { path: Vec::new(), found: SecretFields::new(), search };
    walk.node(real, twin)?;
    Ok(walk.found)
}

struct Walk<'a, 's> {
    path: Vec<Step<'a>>,
    found: SecretFields<'a>,
    search: &'s Search,
}

impl<'a> Walk<'a, '_> {
    fn node(&mut self, real: &'a Node, twin: Option<&Node>) -> Result<()> {
        match &real.value {
            Value::Scalar(_) => {
                let is_public = |text| twin.and_then(Node::text).is_some_and(|twin| is_same_text(text, twin));
                if real.text().is_some_and(|text| !text.is_empty() && !is_public(text)) {
                    self.found.insert(self.path.clone());
                }
            }
            Value::List(items) => {
                let twins = twin::of_items(items, twin.map_or(&[], Node::items));
                for (index, (item, twin)) in items.iter().zip(twins).enumerate() {
                    self.child(Step::Index(index), item, twin)?;
                }
            }
            Value::Map(entries) => {
                let twins: HashMap<_, _> = twin.into_iter().flat_map(Node::keyed_children).collect();
                let hides_keys = twin.is_some_and(hides_keys);
                for entry in entries {
                    let (key, twin) = (entry.key.text(), twins.get(&Some(entry.key.text())).copied());
                    if twin.is_none() && (hides_keys || self.search.finds(key)) {
                        return secret_key(&self.path).refuse();
                    }
                    self.child(Step::Key(key), &entry.node, twin)?;
                }
            }
        }
        Ok(())
    }

    fn child(&mut self, step: Step<'a>, real: &'a Node, twin: Option<&Node>) -> Result<()> {
        self.path.push(step);
        self.node(real, twin)?;
        self.path.pop();
        Ok(())
    }
}

/// Whether a placeholder stands for keys of this map in the twin, or for the whole map.
///
/// An encrypted `key=value` of a generator gives one placeholder as both. That key is the name of a variable, and is no
/// more secret than those of an encrypted dotenv file.
fn hides_keys(twin: &Node) -> bool {
    let has_placeholder = |text: &str| placeholders_in(text).next().is_some();
    let is_literal = |key: &str, value: &Node| {
        raw_and_decoded(value.text().unwrap_or_default().as_bytes().into())
            .any(|own| own.expose() == key.as_bytes())
    };
    twin.text().is_some_and(has_placeholder)
        || twin
            .entries()
            .iter()
            .any(|entry| has_placeholder(entry.key.text()) && !is_literal(entry.key.text(), &entry.node))
}

/// Names that differ only in a hash suffix are the same name.
pub fn is_same_text(real: &str, twin: &str) -> bool {
    let without_hashes =
        |text: &str| hash_suffixes_in(text).fold(text.to_owned(), |rest, hash| rest.replacen(hash, "", 1));
    real == twin || (real.len() == twin.len() && without_hashes(real) == without_hashes(twin))
}

/// `path` leads to the map.
pub fn secret_key(path: &[Step<'_>]) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, "a key of this map holds a secret, and sops encrypts only values")
        .field(field_name(path))
        .fix("keep the secret out of the key")
}

/// The keys above each field that tells which resource this is.
pub(super) const IDENTITY: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

pub(super) fn has_secret_identity(secret: &SecretFields<'_>) -> bool {
    IDENTITY.iter().any(|keys| secret.contains(&keys.iter().map(|key| Step::Key(key)).collect::<Vec<_>>()))
}
