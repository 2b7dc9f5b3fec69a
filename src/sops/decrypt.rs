//! Opens the tokens of documents that share a data key, and checks the result against their MAC.

use super::decrypted::TokenValue;
use super::mac::{MacHasher, is_stored_mac};
use super::metadata::Metadata;
use super::reveal::{Revealer, decrypt_comment};
use super::syntax::Syntax;
use super::token::Token;
use super::traversal::{Place, Selection, Visitor, traverse};
use super::value::normalized;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::secret::SecretString;
use crate::yaml::{Entry, Node, Scalar, Typed, field_name};

/// A file that fails throughout would otherwise bury the other files' faults.
const MAX_FAULTS: usize = 20;

/// Plaintext that may have failed its MAC. It never leaves the `sops` folder.
pub(super) struct Unverified {
    pub documents: Vec<Node>,
    pub values: Vec<TokenValue>,
    pub matches_mac: bool,
}

pub(super) fn decrypt(
    documents: &[Node],
    syntax: Syntax,
    metadata: &Metadata,
    revealer: &Revealer,
) -> Result<Unverified> {
    let mut opener = TokenOpener::new(revealer, syntax, metadata);
    let documents = traverse(documents, &metadata.rule, &mut opener);
    let TokenOpener { hasher, values, faults, .. } = opener;
    let matches_mac =
        revealer.cipher().is_some_and(|cipher| is_stored_mac(&hasher.digest(), metadata, cipher));
    Report::from_iter(faults).or_ok(Unverified { documents, values, matches_mac })
}

/// Whether [`decrypt`] would open every token and match the MAC. This keeps no list of values, so it needs less memory.
pub(super) fn matches_mac(
    documents: &[Node],
    syntax: Syntax,
    metadata: &Metadata,
    revealer: &Revealer,
) -> bool {
    let mut opener = TokenOpener { keeps_values: false, ..TokenOpener::new(revealer, syntax, metadata) };
    traverse(documents, &metadata.rule, &mut opener);
    opener.faults.is_empty()
        && revealer.cipher().is_some_and(|cipher| is_stored_mac(&opener.hasher.digest(), metadata, cipher))
}

struct TokenOpener<'a> {
    revealer: &'a Revealer,
    syntax: Syntax,
    hasher: MacHasher,
    keeps_values: bool,
    values: Vec<TokenValue>,
    faults: Vec<Diagnostic>,
}

impl Visitor for TokenOpener<'_> {
    /// A dotenv file's byte order mark is part of its first key only if the mark was there when sops ran.
    /// The token shows which is the case, since it decrypts only under the key that it was made for.
    fn key<'a>(&self, entry: &'a Entry) -> &'a str {
        let key = entry.key.text();
        if self.syntax == Syntax::Dotenv
            && let Some(unmarked) = key.strip_prefix('\u{feff}')
            && let Some(token) = entry.node.text().and_then(Token::parse)
            && self.revealer.value(&token, &[unmarked], self.syntax).is_some()
        {
            return unmarked;
        }
        key
    }

    fn value(&mut self, scalar: &Scalar, selection: Selection, place: Place<'_>) -> Scalar {
        let is_never_encrypted = scalar.text().is_empty() || scalar.typed() == Typed::Null;
        let value = if selection == Selection::Clear || is_never_encrypted {
            normalized(scalar, self.syntax)
        } else {
            self.open(scalar.text(), place).unwrap_or_else(|| Scalar::string(""))
        };
        self.hasher.add(&value, selection);
        value
    }

    /// Like sops, this passes on a comment that does not decrypt. Redaction drops encrypted comments.
    fn comment(&mut self, comment: &SecretString, place: Place<'_>) -> Option<SecretString> {
        let Some(token) = Token::parse(comment.expose()) else { return Some(comment.clone()) };
        let cipher = self.revealer.cipher()?;
        Some(decrypt_comment(cipher, &token, &place.keys()).unwrap_or_else(|| comment.clone()))
    }

    fn comment_item(&mut self, token: &Token<'_>, place: Place<'_>) -> Option<SecretString> {
        self.values.push(TokenValue { token: token.text.to_owned(), value: Scalar::string("") });
        let comment = decrypt_comment(self.revealer.cipher()?, token, &place.keys());
        if comment.is_none() {
            self.fault(damaged_value(), place);
        }
        comment
    }
}

impl<'a> TokenOpener<'a> {
    fn new(revealer: &'a Revealer, syntax: Syntax, metadata: &Metadata) -> Self {
        let hasher = MacHasher::new(metadata.mac_only_encrypted, syntax);
        Self { revealer, syntax, hasher, keeps_values: true, values: Vec::new(), faults: Vec::new() }
    }

    /// Opens a value that must be a token. If that fails, the fault is recorded.
    fn open(&mut self, text: &str, place: Place<'_>) -> Option<Scalar> {
        let Some(token) = Token::parse(text) else {
            self.fault(if text.starts_with("ENC[") { damaged_value() } else { typed_by_hand() }, place);
            return None;
        };
        let Some(value) = self.revealer.value(&token, &place.keys(), self.syntax) else {
            self.fault(damaged_value(), place);
            return None;
        };
        if self.keeps_values {
            self.values.push(TokenValue { token: token.text.to_owned(), value: value.clone() });
        }
        Some(value)
    }

    fn fault(&mut self, fault: Diagnostic, place: Place<'_>) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(fault.line(place.line).field(field_name(place.path)));
        }
    }
}

pub(super) fn typed_by_hand() -> Diagnostic {
    let cause =
        "this value is not encrypted, though the file's sops rule says it is: it was typed in by hand";
    Diagnostic::error(Code::NotEncrypted, cause)
        .fix("remove it and add it with `sops edit`; if it was committed, change the secret")
}

fn damaged_value() -> Diagnostic {
    let cause = "this value does not decrypt: it was edited or cut off, its key was renamed, or a merge took it \
                 from another file";
    Diagnostic::error(Code::DamagedValue, cause)
        .fix("restore the file from git, then make the change with `sops edit`")
}
