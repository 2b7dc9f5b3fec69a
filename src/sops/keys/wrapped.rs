//! Describes how a file stores its data key: wrapped (encrypted) by master keys, which form groups.
//!
//! Every value here comes from the file, so none is trusted.

use std::collections::BTreeMap;
use std::fmt;

use sha2::{Digest, Sha256};

/// The kinds of master key, in sops's default order of use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyKind {
    Age,
    Pgp,
    Aws,
    Gcp,
    Huawei,
    Azure,
    Vault,
}

impl KeyKind {
    pub const ALL: [Self; 7] =
        [Self::Age, Self::Pgp, Self::Aws, Self::Gcp, Self::Huawei, Self::Azure, Self::Vault];

    /// The name of this kind's list in the metadata.
    pub fn list_name(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::Pgp => "pgp",
            Self::Aws => "kms",
            Self::Gcp => "gcp_kms",
            Self::Huawei => "hckms",
            Self::Azure => "azure_kv",
            Self::Vault => "hc_vault",
        }
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Age | Self::Pgp)
    }
}

/// One master key's copy of the data key, or of a Shamir share.
#[derive(Clone, Debug)]
pub struct WrappedKey {
    pub kind: KeyKind,
    /// The ciphertext in `enc`, and the fields that identify the master key.
    pub fields: BTreeMap<String, String>,
    /// AWS's encryption context.
    pub context: BTreeMap<String, String>,
}

impl WrappedKey {
    /// A key that has wrapped nothing yet.
    pub fn new(kind: KeyKind, fields: &[(&str, &str)]) -> Self {
        let fields = fields.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { kind, fields, context: BTreeMap::new() }
    }

    /// Returns a field's value, or the empty string if the field is missing.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn enc(&self) -> &str {
        self.field("enc")
    }

    /// A PGP key's fingerprint, without the white space and the `0x` that gpg allows.
    pub(super) fn fingerprint(&self) -> String {
        let written: String = self.field("fp").split_whitespace().collect();
        written.strip_prefix("0x").unwrap_or(&written).to_owned()
    }

    /// The master key, written as in `.sops.yaml`.
    pub fn recipient(&self) -> String {
        let url = |name| self.field(name).trim_end_matches('/');
        match self.kind {
            KeyKind::Age => self.field("recipient").trim().to_owned(),
            KeyKind::Pgp => self.field("fp").to_owned(),
            KeyKind::Aws => self.field("arn").to_owned(),
            KeyKind::Gcp => self.field("resource_id").to_owned(),
            KeyKind::Huawei => self.field("key_id").to_owned(),
            KeyKind::Azure => {
                format!("{}/keys/{}/{}", url("vault_url"), self.field("name"), self.field("version"))
            }
            KeyKind::Vault => {
                format!(
                    "{}/v1/{}/keys/{}",
                    url("vault_address"),
                    self.field("engine_path"),
                    self.field("key_name")
                )
            }
        }
    }
}

impl fmt::Display for WrappedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The recipient is truncated, because a post-quantum recipient has about 2,000 characters.
        write!(f, "{} {:.200}", self.kind.list_name(), self.recipient())
    }
}

/// A file's key groups. A single group wraps the data key itself. Several groups each wrap a Shamir share.
#[derive(Clone, Debug)]
pub struct KeyGroups {
    pub groups: Vec<Vec<WrappedKey>>,
    /// How many groups are needed to recover the data key.
    pub threshold: usize,
}

impl KeyGroups {
    pub fn keys(&self) -> impl Iterator<Item = &WrappedKey> {
        self.groups.iter().flatten()
    }

    /// One line for each master key. With several groups, a further line says how many of them it takes.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (number, group) in (1..).zip(&self.groups) {
            let place = if self.uses_shamir() { format!("group {number}: ") } else { String::new() };
            lines.extend(
                group.iter().map(|key| format!("{place}{} {}", key.kind.list_name(), key.recipient())),
            );
        }
        if self.uses_shamir() {
            lines.push(format!("threshold: {} groups", self.threshold));
        }
        lines
    }

    pub(super) fn uses_shamir(&self) -> bool {
        self.groups.len() > 1
    }

    /// Identifies the data key in the cache. Files with the same wrapped keys have the same digest.
    ///
    /// The digest covers every field, not just `enc`. Otherwise a file that copied another file's `enc` and
    /// named a wrong address would put a failure in the cache for both files.
    pub fn digest(&self) -> [u8; 32] {
        let mut hash = Sha256::new_with_prefix(self.threshold.to_le_bytes());
        for group in &self.groups {
            hash.update(group.len().to_le_bytes());
            for (name, value) in group.iter().flat_map(|key| key.fields.iter().chain(&key.context)) {
                for text in [name, value] {
                    hash.update(text.len().to_le_bytes());
                    hash.update(text);
                }
            }
        }
        hash.finalize().into()
    }
}
