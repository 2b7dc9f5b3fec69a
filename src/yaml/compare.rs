//! Compares nodes as data, and says how Go's configuration readers take YAML.

use sha2::{Digest as _, Sha256};

use super::node::{Node, Scalar, Value};
use super::parse::{CommentHandling, Options};

impl Options {
    /// Without comments. A key may repeat, since Go takes the last and Helm's output often does that.
    pub const AS_GO_READS: Self = Self { comments: CommentHandling::Drop, repeated_keys: true };
}

/// Stands for a value in comparisons. It could be tested against guesses, so it is never shown.
pub type Digest = [u8; 32];

impl Node {
    /// Equal for two nodes that have the same data.
    pub fn digest(&self) -> Digest {
        let mut hasher = Sha256::new();
        match &self.value {
            Value::Scalar(_) if self.is_null() => {}
            Value::Scalar(scalar) => {
                hasher.update([u8::from(scalar.is_string())]);
                hasher.update(scalar.text());
            }
            Value::List(items) => {
                hasher.update("list");
                items.iter().for_each(|item| hasher.update(item.digest()));
            }
            Value::Map(_) => {
                hasher.update("map");
                for (key, child) in self.sorted_entries() {
                    hasher.update(Sha256::digest(key.unwrap_or_default()));
                    hasher.update(child.digest());
                }
            }
        }
        hasher.finalize().into()
    }

    /// Whether two nodes are equal as data. Quotes, comments, the order of keys and the spelling of null don't count.
    pub fn has_same_data(&self, other: &Self) -> bool {
        let is_same = |a: &Scalar, b: &Scalar| a.to_bytes() == b.to_bytes() && a.is_string() == b.is_string();
        match (&self.value, &other.value) {
            (Value::Scalar(a), Value::Scalar(b)) => (self.is_null() && other.is_null()) || is_same(a, b),
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.has_same_data(b))
            }
            (Value::Map(_), Value::Map(_)) => {
                let (a, b) = (self.sorted_entries(), other.sorted_entries());
                a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a.0 == b.0 && a.1.has_same_data(b.1))
            }
            _ => false,
        }
    }

    fn sorted_entries(&self) -> Vec<(Option<&str>, &Self)> {
        let mut entries: Vec<_> = self.keyed_children().collect();
        entries.sort_by_key(|(key, _)| *key);
        entries
    }
}
