//! Computes the MAC, sops's integrity check: a hash of a file's values, in order, stored encrypted.

use sha2::{Digest, Sha256, Sha512};

use super::metadata::Metadata;
use super::syntax::Syntax;
use super::token::{Cipher, Token};
use super::traversal::Selection;
use super::value::typed;
use crate::base::secret::SecretBytes;
use crate::yaml::{Form, Scalar, Typed};

/// What a MAC must prove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mac {
    /// Every value must come from a file whose MAC was verified
    Require,
    /// Every file at hand must verify; a value whose file is not at hand gets a warning
    #[default]
    Check,
    /// No MAC is verified, as with `sops --ignore-mac`
    Ignore,
}

impl Mac {
    /// The user's own setting outranks that of a config.
    pub fn in_force(users: Option<Self>, configured: Option<Self>) -> Self {
        users.or(configured).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Require => "require",
            Self::Check => "check",
            Self::Ignore => "ignore",
        }
    }
}

pub(super) struct MacHasher {
    mac_only_encrypted: bool,
    syntax: Syntax,
    hash: Sha512,
}

impl MacHasher {
    pub fn new(mac_only_encrypted: bool, syntax: Syntax) -> Self {
        let mut hash = Sha512::new();
        if mac_only_encrypted {
            // With this prefix, a MAC of one kind can never pass for one of the other kind.
            hash.update(Sha256::digest("sops"));
        }
        Self { mac_only_encrypted, syntax, hash }
    }

    /// Adds the plaintext of the file's next value.
    pub fn add(&mut self, value: &Scalar, selection: Selection) {
        if selection == Selection::Clear && self.mac_only_encrypted {
            return;
        }
        match value.form {
            // A string is hashed as it is, and may be too large to copy.
            Form::String => self.hash.update(value.text()),
            _ => self.hash.update(hashed_form(value, self.syntax).expose()),
        }
    }

    pub fn digest(self) -> String {
        base16ct::upper::encode_string(&self.hash.finalize())
    }
}

/// Whether `digest` is the MAC that `metadata` stores.
pub(super) fn is_stored_mac(digest: &str, metadata: &Metadata, cipher: &Cipher) -> bool {
    let stored = Token::parse(&metadata.mac).and_then(|token| cipher.open(&token, &metadata.last_modified));
    stored.is_some_and(|stored| stored.expose() == digest.as_bytes())
}

/// sops hashes a value as Go prints it, not as the file spells it.
pub(super) fn hashed_form(scalar: &Scalar, syntax: Syntax) -> SecretBytes {
    let text = match typed(scalar, syntax) {
        Typed::String => return scalar.to_bytes(),
        Typed::Null => String::new(),
        Typed::Bool(true) => "True".to_owned(),
        Typed::Bool(false) => "False".to_owned(),
        Typed::Int(value) => value.to_string(),
        Typed::Float(f64::INFINITY) => "+Inf".to_owned(),
        Typed::Float(f64::NEG_INFINITY) => "-Inf".to_owned(),
        Typed::Float(value) => value.to_string(),
        Typed::Time(value) => value.to_rfc_3339(),
    };
    text.into_bytes().into()
}
