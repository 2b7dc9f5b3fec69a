//! Turns one token into the value that stands in for it: its plaintext, or a placeholder.

use super::placeholder::{Variation, placeholder, unlike};
use super::syntax::Syntax;
use super::token::{Cipher, Token};
use super::value::typed_scalar;
use crate::base::secret::SecretString;
use crate::yaml::Scalar;

/// How many enclosing maps are tried as the owner of a comment.
const MAX_COMMENT_OWNERS: usize = 8;

pub enum Revealer {
    Plaintext(Box<Cipher>),
    Placeholders(Option<Variation>),
    /// Placeholders, each chosen to differ from its plaintext.
    Twin(Box<Cipher>),
}

impl Revealer {
    /// The value of a token that lies below the map keys `path`.
    pub fn value(&self, token: &Token<'_>, path: &[&str], syntax: Syntax) -> Option<Scalar> {
        match self {
            Self::Plaintext(cipher) => {
                typed_scalar(token.kind, cipher.open(token, &additional_data(path))?, syntax)
            }
            Self::Placeholders(variation) if token.is_well_formed() => {
                placeholder(token, path, syntax, variation.as_ref())
            }
            Self::Placeholders(_) => None,
            Self::Twin(cipher) => {
                let plaintext =
                    typed_scalar(token.kind, cipher.open(token, &additional_data(path))?, syntax)?;
                let placeholder = Self::Placeholders(None).value(token, path, syntax)?;
                Some(unlike(&plaintext, placeholder, token, path))
            }
        }
    }

    /// The cipher, if tokens are replaced by their plaintext.
    pub fn cipher(&self) -> Option<&Cipher> {
        match self {
            Self::Plaintext(cipher) => Some(cipher),
            Self::Placeholders(_) | Self::Twin(_) => None,
        }
    }
}

/// Decrypts a comment that stands at `path`.
///
/// sops binds a comment to the map or list that its YAML parser attached the comment to. Our parser may choose
/// a deeper one, so the enclosing paths are tried too.
pub fn decrypt_comment(cipher: &Cipher, token: &Token<'_>, path: &[&str]) -> Option<SecretString> {
    let mut depths = (0..=path.len()).rev().take(MAX_COMMENT_OWNERS);
    depths.find_map(|depth| cipher.open(token, &additional_data(&path[..depth])))?.into_string().ok()
}

/// What ties a token to its place, so that it does not decrypt under another key.
pub fn additional_data(path: &[&str]) -> String {
    path.join(":") + ":"
}
