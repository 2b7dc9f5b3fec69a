//! Replaces each value that a file's rule selects with a token, and adds all values to the MAC.

use std::collections::HashMap;

use super::encrypt::cannot_hold;
use super::file::EncryptedFile;
use super::mac::{MacHasher, hashed_form};
use super::metadata::{METADATA_KEY, Metadata};
use super::reveal::additional_data;
use super::rule::Matcher;
use super::syntax::Syntax;
use super::token::{Cipher, Token, is_encrypted_comment};
use super::traversal::Selection;
use super::value::{normalized, typed, typed_scalar};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::yaml::{Node, Scalar, Step, Typed, Value};

/// All that goes into a token, apart from the data key and the nonce.
#[derive(PartialEq, Eq, Hash)]
struct Content {
    additional_data: String,
    kind: &'static str,
    plaintext: SecretBytes,
}

/// The tokens of an earlier file.
#[derive(Default)]
pub struct OldTokens(HashMap<Content, Vec<OldToken>>);

struct OldToken {
    /// The document's number, and the index in each list above the value.
    indexes: Vec<usize>,
    text: String,
}

impl OldTokens {
    pub fn of(file: &EncryptedFile, cipher: &Cipher) -> Self {
        let mut tokens = HashMap::<_, Vec<_>>::new();
        for (number, document) in file.documents.iter().enumerate() {
            document.visit(&mut |path, node| {
                let Some(token) = node.text().and_then(Token::parse) else { return };
                let bound_to =
                    additional_data(&path.iter().filter_map(|step| step.key()).collect::<Vec<_>>());
                let indexes = path
                    .iter()
                    .filter_map(|step| if let Step::Index(index) = step { Some(*index) } else { None });
                let value = cipher
                    .open(&token, &bound_to)
                    .and_then(|bytes| typed_scalar(token.kind, bytes, file.syntax));
                if let Some(value) = value
                    && !token.is_comment()
                {
                    let old = OldToken {
                        indexes: [number].into_iter().chain(indexes).collect(),
                        text: token.text.to_owned(),
                    };
                    tokens.entry(content(bound_to, &value, file.syntax)).or_default().push(old);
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
    fn take(&mut self, content: &Content, indexes: &[usize]) -> Option<String> {
        let equals = self.0.get_mut(content)?;
        let position = equals.binary_search_by(|old| indexes.cmp(&old.indexes));
        Some(equals.remove(position.ok().or(equals.len().checked_sub(1))?).text)
    }
}

fn content(additional_data: String, value: &Scalar, syntax: Syntax) -> Content {
    let kind = match typed(value, syntax) {
        Typed::Int(_) => "int",
        Typed::Float(_) => "float",
        Typed::Bool(_) => "bool",
        Typed::Time(_) => "time",
        Typed::String | Typed::Null => "str",
    };
    Content { additional_data, kind, plaintext: hashed_form(value, syntax) }
}

pub struct Sealer<'a> {
    cipher: &'a Cipher,
    syntax: Syntax,
    matcher: Matcher<'a>,
    pub hasher: MacHasher<'a>,
    old_tokens: OldTokens,
    keys: Vec<String>,
    indexes: Vec<usize>,
}

impl<'a> Sealer<'a> {
    pub fn new(cipher: &'a Cipher, syntax: Syntax, metadata: &'a Metadata, old_tokens: OldTokens) -> Self {
        let (matcher, hasher) = (metadata.rule.matcher(), MacHasher::new(metadata, syntax));
        Self { cipher, syntax, matcher, hasher, old_tokens, keys: Vec::new(), indexes: Vec::new() }
    }

    pub fn seal(&mut self, number: usize, document: &mut Node) -> Result<()> {
        if document.get(METADATA_KEY).is_some() {
            let cause = "this has a field `sops` of its own, and that is where sops keeps its metadata";
            return Diagnostic::error(Code::Unsupported, cause)
                .fix("keep secrets out of this resource")
                .refuse();
        }
        self.indexes = vec![number];
        self.node(document, false)
    }

    fn node(&mut self, node: &mut Node, is_matched: bool) -> Result<()> {
        match &mut node.value {
            Value::Scalar(scalar) => *scalar = self.value(scalar, is_matched)?,
            Value::Map(entries) => {
                for entry in entries {
                    let is_matched = is_matched || self.matcher.matches(Some(entry.key.text()), &entry.node);
                    entry.key = Scalar::string(entry.key.text());
                    self.keys.push(entry.key.text().to_owned());
                    self.node(&mut entry.node, is_matched)?;
                    self.keys.pop();
                }
            }
            Value::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if !is_encrypted_comment(item) {
                        self.indexes.push(index);
                        self.node(item, is_matched || self.matcher.matches(None, item))?;
                        self.indexes.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, scalar: &Scalar, is_matched: bool) -> Result<Scalar> {
        let keys: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        if matches!(typed(scalar, self.syntax), Typed::Int(integer) if i64::try_from(integer).is_err()) {
            return cannot_hold("an integer needs more than 63 bits")
                .fix("write it in quotes, as a string")
                .refuse();
        }
        let value = normalized(scalar, self.syntax);
        let is_encrypted = self.matcher.encrypts(is_matched);
        self.hasher.add(&value, if is_encrypted { Selection::Encrypted } else { Selection::Clear });
        if !is_encrypted || value.text().is_empty() || value.typed() == Typed::Null {
            return Ok(value);
        }
        let content = content(additional_data(&keys), &value, self.syntax);
        match self.old_tokens.take(&content, &self.indexes) {
            Some(token) => Ok(Scalar::string(token)),
            None => self
                .cipher
                .seal(content.plaintext.expose(), content.kind, &content.additional_data)
                .map(Scalar::string),
        }
    }
}
