//! Holds a file's plaintext, together with what vouches for it.

use std::slice;
use std::sync::Arc;

use super::exactness::{self, Doubt};
use super::file::EncryptedFile;
use super::placeholder::{needs_json, registry_json};
use super::syntax::Syntax;
use super::variables;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::base::wording::wording;
use crate::yaml::{Node, Scalar};

/// What vouches for the content of a [`Decrypted`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrity {
    /// The file's MAC was verified.
    Verified,
    /// The user or a config chose to ignore the MAC.
    Waived,
    /// The file was not at hand. Each value was authenticated by its own tag and path.
    ValueByValue,
    /// Nothing was decrypted. The values are placeholders.
    Redacted,
}

/// A token, and the plaintext or placeholder that it stands for.
#[derive(Debug)]
pub struct TokenValue {
    pub token: String,
    pub value: Scalar,
}

/// An opened file. A file whose MAC fails never becomes one, unless the MAC was waived.
#[derive(Debug)]
pub struct Decrypted {
    file: Arc<EncryptedFile>,
    documents: Vec<Node>,
    values: Vec<TokenValue>,
    integrity: Integrity,
    /// The master keys that gave the data key.
    opened_by: String,
}

impl Decrypted {
    pub(super) fn new(
        file: Arc<EncryptedFile>,
        documents: Vec<Node>,
        values: Vec<TokenValue>,
        integrity: Integrity,
        opened_by: String,
    ) -> Self {
        Self { file, documents, values, integrity, opened_by }
    }

    pub fn file(&self) -> &Arc<EncryptedFile> {
        &self.file
    }

    /// One document for each of the file's. A document that opts out is still ciphertext.
    pub fn documents(&self) -> &[Node] {
        &self.documents
    }

    pub fn values(&self) -> &[TokenValue] {
        &self.values
    }

    pub fn integrity(&self) -> Integrity {
        self.integrity
    }

    /// What `sops decrypt` prints.
    pub fn bytes(&self) -> SecretBytes {
        self.bytes_as(&self.file.name)
    }

    /// What `sops decrypt` prints, when the file goes into a Secret under `key`.
    pub fn bytes_as(&self, key: &str) -> SecretBytes {
        let wrapped = self.documents.first().and_then(|root| root.get("data")?.as_scalar());
        match wrapped {
            Some(content) if self.file.is_binary_as(key) => {
                if self.has_placeholders() && needs_json(key) {
                    return registry_json(content.text()).into_bytes().into();
                }
                content.to_bytes()
            }
            _ => self.file.syntax.print(&self.documents).into_bytes(),
        }
    }

    /// What `sops decrypt --output-type` prints, where `None` stands for binary.
    pub fn bytes_in(&self, syntax: Option<Syntax>) -> Result<SecretBytes> {
        let first = self.documents.first();
        let converted = match (syntax, first) {
            (Some(syntax), _) if syntax == self.file.syntax || syntax == Syntax::Yaml => {
                Some(syntax.print(&self.documents).into_bytes())
            }
            (Some(Syntax::Json), Some(first)) => {
                Some(Syntax::Json.print(slice::from_ref(first)).into_bytes())
            }
            (Some(Syntax::Dotenv), Some(first)) if self.file.syntax != Syntax::Ini => {
                variables::print(&self.file, first).ok()
            }
            (None, Some(first)) => first
                .get("data")
                .and_then(Node::as_scalar)
                .filter(|data| data.is_string())
                .map(Scalar::to_bytes),
            _ => None,
        };
        converted.ok_or_else(|| {
            let (stored, wanted) = (self.file.syntax.name(), syntax.map_or("binary", Syntax::name));
            let cause = wording("this is encrypted as {}, and cannot be printed as {}, which its key calls for", [stored.into(), wanted.into()]);
            let fix = "give the key the extension of the file's format, or encrypt the file with `--input-type binary`";
            Diagnostic::worded(Code::Generator, cause).file(&self.file.name).fix(fix).into()
        })
    }

    /// The first thing in the file for which [`Self::bytes_as`] is not known to give the same bytes as sops.
    pub fn doubt(&self) -> Option<Doubt> {
        exactness::check(&self.file, &self.documents).err()
    }

    /// The file as dotenv, whichever syntax it is stored in. As in sops, only the first document counts.
    pub fn dotenv(&self) -> Result<SecretBytes> {
        let Some(document) = self.documents.first() else { return Ok(SecretBytes::default()) };
        if let Some(content) = document.get("data").and_then(Node::as_scalar)
            && variables::is_wrapped_file(&self.file, content)
        {
            return Ok(content.to_bytes());
        }
        variables::print(&self.file, document).map_err(|faults| faults.in_file(&self.file.name))
    }

    pub fn has_placeholders(&self) -> bool {
        self.integrity == Integrity::Redacted && !self.values.is_empty()
    }

    /// The line that `--verbose` shows for this file.
    pub(super) fn detail(&self) -> Diagnostic {
        let opened_by = &self.opened_by;
        let text = match self.integrity {
            Integrity::Verified => format!("opened by {opened_by}; MAC verified"),
            Integrity::Waived | Integrity::ValueByValue => format!("opened by {opened_by}; MAC not verified"),
            Integrity::Redacted => "redacted; MAC not verified".to_owned(),
        };
        Diagnostic::detail(text).file(&self.file.name)
    }
}
