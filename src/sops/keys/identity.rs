//! Says when two master keys are the same, which has two meanings.
//!
//! sops compares keys as they are written, so a new comment on an SSH key gives `sops updatekeys` work to do. That is
//! a key's [`Identity`]. Whether somebody has lost access is another question, and a key's [`Holder`] answers it.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use super::{KeyGroups, KeyKind, WrappedKey};

/// The text by which sops tells one master key from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    kind: KeyKind,
    text: String,
}

/// An identity without the parts that may change while the same people can use the key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holder(Identity);

impl WrappedKey {
    pub fn identity(&self) -> Identity {
        let text = match self.kind {
            KeyKind::Aws => self.aws_identity(self.field("aws_profile")),
            KeyKind::Azure => {
                format!("{}/keys/{}/{}", self.field("vault_url"), self.field("name"), self.field("version"))
            }
            KeyKind::Vault => {
                let engine = self.field("engine_path");
                format!("{}/v1/{engine}/keys/{}", self.field("vault_address"), self.field("key_name"))
            }
            KeyKind::Age | KeyKind::Pgp | KeyKind::Gcp | KeyKind::Huawei => self.recipient(),
        };
        Identity { kind: self.kind, text }
    }

    pub fn holder(&self) -> Holder {
        let text = match self.kind {
            // An SSH key ends in a comment.
            KeyKind::Age => self.recipient().split_whitespace().take(2).collect::<Vec<_>>().join(" "),
            KeyKind::Pgp => self.fingerprint().to_uppercase(),
            // A policy may depend on the role and on the context. A profile is only a name on the user's machine.
            KeyKind::Aws => self.aws_identity(""),
            // Access is granted to all versions of a key.
            KeyKind::Azure => {
                format!("{}/keys/{}", self.field("vault_url").trim_end_matches('/'), self.field("name"))
            }
            KeyKind::Gcp | KeyKind::Huawei | KeyKind::Vault => self.recipient(),
        };
        Holder(Identity { kind: self.kind, text })
    }

    /// `ARN+ROLE|CONTEXT|PROFILE`, without the parts at its end that are empty.
    fn aws_identity(&self, profile: &str) -> String {
        let key = match self.field("role") {
            "" => self.field("arn").to_owned(),
            role => format!("{}+{role}", self.field("arn")),
        };
        let pairs: Vec<String> = self.context.iter().map(|(name, value)| format!("{name}:{value}")).collect();
        match (pairs.join(",").as_str(), profile) {
            ("", "") => key,
            (context, "") => format!("{key}|{context}"),
            (context, profile) => format!("{key}|{context}|{profile}"),
        }
    }
}

impl KeyGroups {
    /// The identities in each group. Their order within a group means nothing to sops, but the order of the groups does.
    pub fn identities(&self) -> Vec<BTreeSet<Identity>> {
        self.groups.iter().map(|group| group.iter().map(WrappedKey::identity).collect()).collect()
    }

    /// Whether all who can open a file under `other` can open one under these groups.
    pub fn admits_all_of(&self, other: &Self) -> bool {
        self.threshold <= other.threshold
            && self.uses_shamir() == other.uses_shamir()
            && self.groups.len() >= other.groups.len()
            && self
                .groups
                .iter()
                .zip(&other.groups)
                .all(|(now, before)| holders(now).is_superset(&holders(before)))
    }

    /// Gives each Azure key that names no version the one that `stored` has for it.
    ///
    /// sops would ask the vault for the newest. Without asking, any version fits such a rule.
    pub fn with_versions_of(mut self, stored: &Self) -> Self {
        let versions: HashMap<Holder, &str> =
            stored.keys().map(|key| (key.holder(), key.field("version"))).collect();
        for key in self.groups.iter_mut().flatten() {
            if key.kind == KeyKind::Azure
                && key.field("version").is_empty()
                && let Some(version) = versions.get(&key.holder())
            {
                key.fields.insert("version".to_owned(), (*version).to_owned());
            }
        }
        self
    }
}

fn holders(group: &[WrappedKey]) -> BTreeSet<Holder> {
    group.iter().map(WrappedKey::holder).collect()
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A post-quantum recipient has about 2,000 characters. Other kinds of key may differ only at their end.
        let length = if self.kind == KeyKind::Age { 200 } else { 1000 };
        write!(f, "{} {:.length$}", self.kind.list_name(), self.text)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
