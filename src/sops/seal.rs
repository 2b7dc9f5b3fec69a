//! Replaces each value that a file's rule selects with a token, and adds all values to the MAC.
//!
//! This takes two steps, because the choice of the data key depends on which values are new.

use std::collections::HashMap;

use super::file::EncryptedFile;
use super::mac::{MacHasher, hashed_form};
use super::metadata::METADATA_KEY;
use super::reveal::additional_data;
use super::rule::{Matcher, Rule};
use super::syntax::Syntax;
use super::token::{Cipher, Token, is_encrypted_comment};
use super::traversal::Selection;
use super::value::{normalized, typed, typed_scalar};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::yaml::{Form, Node, Scalar, Step, Typed, Value};

/// All that goes into a token, apart from the data key and the nonce.
#[derive(PartialEq, Eq, Hash)]
struct Content {
    additional_data: String,
    kind: &'static str,
    plaintext: SecretBytes,
}

impl Content {
    fn new(additional_data: String, value: &Scalar, syntax: Syntax) -> Self {
        let kind = match typed(value, syntax) {
            Typed::Int(_) => "int",
            Typed::Float(_) => "float",
            Typed::Bool(_) => "bool",
            Typed::Time(_) => "time",
            Typed::String | Typed::Null => "str",
        };
        Self { additional_data, kind, plaintext: hashed_form(value, syntax) }
    }
}

/// The tokens of an earlier file. Those with equal content are in the reverse of the file's order.
pub struct OldTokens<'a>(HashMap<Content, Vec<OldToken<'a>>>);

struct OldToken<'a> {
    /// The document's number, and the index in each list above the value.
    indexes: Vec<usize>,
    text: &'a str,
}

impl<'a> OldTokens<'a> {
    pub fn of(file: &'a EncryptedFile, cipher: &Cipher) -> Self {
        let mut tokens = HashMap::<_, Vec<_>>::new();
        for (number, document) in file.documents.iter().enumerate() {
            document.visit(&mut |path, node| {
                let Some(token) = node.text().and_then(Token::parse) else { return };
                let mut keys = Vec::new();
                let mut indexes = vec![number];
                for step in path {
                    match step {
                        Step::Key(key) => keys.push(*key),
                        Step::Index(index) => indexes.push(*index),
                    }
                }
                let bound_to = additional_data(&keys);
                if !token.is_comment()
                    && let Some(bytes) = cipher.open(&token, &bound_to)
                    && let Some(value) = typed_scalar(token.kind, bytes, file.syntax)
                {
                    let equals = tokens.entry(Content::new(bound_to, &value, file.syntax)).or_default();
                    equals.push(OldToken { indexes, text: token.text });
                }
            });
        }
        // `take` removes tokens from the end, which is cheap, and values come in the order of the file.
        tokens.values_mut().for_each(|equals| equals.reverse());
        Self(tokens)
    }

    /// Prefers the token at the same place in the lists, and else takes the first that is left.
    ///
    /// Each token is given out once, or the file would show which of its values are equal.
    fn take(&mut self, secret: &Secret<'_>) -> Option<&'a str> {
        let equals = self.0.get_mut(&secret.content)?;
        let position = secret.position_in(equals).or(equals.len().checked_sub(1))?;
        Some(equals.remove(position).text)
    }
}

/// A value to encrypt, which has been taken out of its document.
struct Secret<'a> {
    content: Content,
    /// The document's number, and the index in each list above the value.
    indexes: Vec<usize>,
    /// Where the token goes.
    slot: &'a mut Scalar,
}

impl Secret<'_> {
    /// Finds the token that stands at the same place in the lists.
    fn position_in(&self, equals: &[OldToken<'_>]) -> Option<usize> {
        equals.binary_search_by(|old| self.indexes.cmp(&old.indexes)).ok()
    }
}

/// The values of a file that its rule selects, and the hash of all its values.
pub struct Secrets<'a> {
    secrets: Vec<Secret<'a>>,
    digest: String,
}

impl<'a> Secrets<'a> {
    /// Takes the selected values out of `documents`, and spells all others as sops would.
    pub fn take_from(
        documents: &'a mut [Node],
        syntax: Syntax,
        rule: &'a Rule,
        mac_only_encrypted: bool,
    ) -> Result<Self> {
        let mut collector = Collector {
            syntax,
            matcher: rule.matcher(),
            hasher: MacHasher::new(mac_only_encrypted, syntax),
            keys: Vec::new(),
            indexes: Vec::new(),
            secrets: Vec::new(),
        };
        for (number, document) in documents.iter_mut().enumerate() {
            if document.get(METADATA_KEY).is_some() {
                let cause = "this has a field `sops` of its own, and that is where sops keeps its metadata";
                return Diagnostic::error(Code::Unsupported, cause)
                    .fix("keep secrets out of this resource")
                    .refuse();
            }
            collector.indexes = vec![number];
            collector.node(document, false)?;
        }
        Ok(Self { secrets: collector.secrets, digest: collector.hasher.digest() })
    }

    /// Whether the earlier file has each value already, encrypted at the same place.
    pub fn are_all_in(&self, old_tokens: &OldTokens<'_>) -> bool {
        self.secrets.iter().all(|secret| {
            old_tokens.0.get(&secret.content).is_some_and(|equals| secret.position_in(equals).is_some())
        })
    }

    /// Puts a token in the place of each value, and returns the hash for the MAC.
    pub fn seal(self, cipher: &Cipher, mut old_tokens: Option<&mut OldTokens<'_>>) -> Result<String> {
        for secret in self.secrets {
            let old_token = old_tokens.as_mut().and_then(|tokens| tokens.take(&secret));
            let Content { additional_data, kind, plaintext } = secret.content;
            *secret.slot = match old_token {
                Some(token) => Scalar::string(token),
                None => Scalar::string(cipher.seal(plaintext.expose(), kind, &additional_data)?),
            };
        }
        Ok(self.digest)
    }
}

struct Collector<'a> {
    syntax: Syntax,
    matcher: Matcher<'a>,
    hasher: MacHasher,
    keys: Vec<&'a str>,
    indexes: Vec<usize>,
    secrets: Vec<Secret<'a>>,
}

impl<'a> Collector<'a> {
    fn node(&mut self, node: &'a mut Node, is_matched: bool) -> Result<()> {
        match &mut node.value {
            Value::Scalar(scalar) => self.value(scalar, is_matched)?,
            Value::Map(entries) => {
                for entry in entries {
                    let is_matched = is_matched || self.matcher.matches(Some(entry.key.text()), &entry.node);
                    entry.key.form = Form::String;
                    self.keys.push(entry.key.text());
                    self.node(&mut entry.node, is_matched)?;
                    self.keys.pop();
                }
            }
            Value::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if !is_encrypted_comment(item) {
                        let is_matched = is_matched || self.matcher.matches(None, item);
                        self.indexes.push(index);
                        self.node(item, is_matched)?;
                        self.indexes.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, slot: &'a mut Scalar, is_matched: bool) -> Result<()> {
        match typed(slot, self.syntax) {
            Typed::Int(integer) if i64::try_from(integer).is_err() => {
                return cannot_hold("an integer needs more than 63 bits")
                    .fix("write it in quotes, as a string")
                    .refuse();
            }
            // A string may be large, so it is normalized without a copy.
            Typed::String if slot.form == Form::Plain => slot.form = Form::String,
            Typed::String => {}
            _ => *slot = normalized(slot, self.syntax),
        }
        let is_encrypted = self.matcher.encrypts(is_matched);
        self.hasher.add(slot, if is_encrypted { Selection::Encrypted } else { Selection::Clear });
        if is_encrypted && !slot.text().is_empty() && !slot.is_null() {
            let content = Content::new(additional_data(&self.keys), slot, self.syntax);
            *slot = Scalar::string("");
            self.secrets.push(Secret { content, indexes: self.indexes.clone(), slot });
        }
        Ok(())
    }
}

pub fn cannot_hold(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("sops's format cannot hold this: {cause}"))
}
