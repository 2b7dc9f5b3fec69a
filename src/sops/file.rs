//! Tells an encrypted file from a plain one, and finds which metadata covers which document.

use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem;

use super::metadata::{METADATA_KEY, Metadata};
use super::syntax::Syntax;
use super::token::{Token, ciphertext_in, mentions_token};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::text::shell_path;
use crate::yaml::{Entry, Node, Step};

/// A SOPS file, parsed. Nothing in it has been authenticated.
#[derive(Debug)]
pub struct EncryptedFile {
    /// What messages call the file.
    pub name: String,
    /// The file as it is stored. Empty for documents that came in a stream.
    pub bytes: Vec<u8>,
    pub syntax: Syntax,
    /// The documents, with their `sops` blocks.
    pub documents: Vec<Node>,
    /// For each document, whether it is meant to stay encrypted.
    pub opted_out: Vec<bool>,
    pub(super) parts: Vec<Part>,
}

/// A token, with the place where its file has it.
pub struct EncryptedValue<'a> {
    pub token: Token<'a>,
    pub document: usize,
    pub path: Vec<Step<'a>>,
    pub line: u32,
}

/// Documents under one data key and MAC. A file has several parts if it was joined from files encrypted apart.
#[derive(Debug)]
pub(super) struct Part {
    pub metadata: Metadata,
    pub documents: Range<usize>,
    /// How many documents follow that have neither metadata nor ciphertext.
    pub plain_followers: usize,
}

impl EncryptedFile {
    /// Parses `bytes` if sops encrypted them. Ciphertext without metadata is an error.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Option<Self>> {
        Self::parse_except(name, bytes, &|_| false)
    }

    /// As [`Self::parse`], but documents that `opts_out` picks stay encrypted. A file of only those counts as plain.
    pub fn parse_except(name: &str, bytes: &[u8], opts_out: &dyn Fn(&Node) -> bool) -> Result<Option<Self>> {
        if !Self::may_be_one(bytes) {
            return Ok(None);
        }
        let Some(text) = files::decode(bytes) else { return Ok(None) };
        let syntax = Syntax::of_content(&text);
        // In dotenv a byte order mark can belong to the first key, so that parser must see it.
        let text =
            if syntax == Syntax::Dotenv { files::decode_verbatim(bytes).unwrap_or(text) } else { text };
        let explain = |faults: Report| merge_conflict(name, &text).map_or(faults, Report::from).in_file(name);
        let documents = match (syntax.parse(&text), ciphertext_in(&text).next()) {
            (Ok(documents), _) => documents,
            (Err(_), None) => return Ok(None),
            (Err(faults), Some(_)) if text.contains(METADATA_KEY) => return Err(explain(faults)),
            (Err(_), Some((offset, _))) => {
                return Err(explain(lost_metadata().line(line_at(&text, offset)).into()));
            }
        };
        let file = Self::from_documents(name, syntax, documents, opts_out).map_err(explain)?;
        Ok(file.map(|file| Self { bytes: bytes.to_vec(), ..file }))
    }

    /// A quick test that spares parsing most plain files. A file in which sops encrypted nothing has no token.
    pub fn may_be_one(bytes: &[u8]) -> bool {
        let holds = |word: &str| memmem::find(bytes, word.as_bytes()).is_some();
        mentions_token(bytes) || (holds("lastmodified") && holds(METADATA_KEY))
    }

    pub fn from_documents(
        name: &str,
        syntax: Syntax,
        documents: Vec<Node>,
        opts_out: &dyn Fn(&Node) -> bool,
    ) -> Result<Option<Self>> {
        let opted_out: Vec<bool> = documents.iter().map(opts_out).collect();
        let mut parts = find_parts(&documents, &opted_out)?;
        parts.retain(|part| opted_out[part.documents.clone()].contains(&false));
        if parts.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { name: name.to_owned(), bytes: Vec::new(), syntax, documents, opted_out, parts }))
    }

    /// Stands for a file of which a resource still carries the metadata, and nothing else.
    pub fn from_metadata(name: &str, syntax: Syntax, metadata: Metadata) -> Self {
        let parts = vec![Part { metadata, documents: 0..0, plain_followers: 0 }];
        Self {
            name: name.to_owned(),
            bytes: Vec::new(),
            syntax,
            documents: Vec::new(),
            opted_out: Vec::new(),
            parts,
        }
    }

    pub fn metadata(&self) -> impl Iterator<Item = &Metadata> {
        self.parts.iter().map(|part| &part.metadata)
    }

    /// The tokens of the file's values, and of its MAC.
    pub fn tokens(&self) -> Vec<&str> {
        let mut tokens = Vec::new();
        for document in &self.documents {
            document.visit(&mut |_, node| {
                tokens.extend(node.text().and_then(Token::parse).map(|token| token.text))
            });
        }
        tokens
    }

    /// Each encrypted value, in the order of the file. The MAC and comments are left out.
    pub fn encrypted_values(&self) -> Vec<EncryptedValue<'_>> {
        let mut values = Vec::new();
        for (document, root) in self.documents.iter().enumerate() {
            root.visit(&mut |path, node| {
                let token = node.text().and_then(Token::parse).filter(|token| !token.is_comment());
                if let Some(token) = token.filter(|_| path.first() != Some(&Step::Key(METADATA_KEY))) {
                    values.push(EncryptedValue { token, document, path: path.to_vec(), line: node.line });
                }
            });
        }
        values
    }

    /// Whether it shows without a key that two files have one data key: they share a token, or a wrapped key.
    pub fn has_same_data_key(&self, other: &Self) -> bool {
        let [wrapped_keys, others] = [self, other].map(|file| {
            let wrapped =
                file.metadata().flat_map(|metadata| metadata.key_groups.keys()).map(|key| key.enc());
            wrapped.chain(file.tokens()).collect::<HashSet<_>>()
        });
        !wrapped_keys.is_disjoint(&others)
    }

    /// Whether this has the shape in which sops wraps a binary file: JSON with one string, `data`.
    pub fn is_envelope(&self) -> bool {
        let [document] = &self.documents[..] else { return false };
        let Some(data) = document.get("data").and_then(Node::as_scalar) else { return false };
        let holds_text = Token::parse(data.text()).is_none_or(|token| matches!(token.kind, "str" | "bytes"));
        self.syntax == Syntax::Json && document.entries().len() == 2 && data.is_string() && holds_text
    }

    /// Whether the file's content is what its envelope wraps, when the file is used under `key`.
    ///
    /// Real JSON can have the shape of an envelope. It counts as JSON if sops recorded a selection rule, and
    /// both the file's name and `key` end in `.json`.
    pub fn is_binary_as(&self, key: &str) -> bool {
        let has_rule = self.metadata().all(|metadata| metadata.rule.is_recorded());
        self.is_envelope() && !(has_rule && self.name.ends_with(".json") && key.ends_with(".json"))
    }

    /// Whether anyone who reads the stored file can see `name` as a key, or as a word of one, as in `export NAME`.
    pub fn shows_key(&self, name: &str) -> bool {
        let name = name.trim();
        let mut is_shown = false;
        for document in &self.documents {
            document.visit(&mut |path, _| {
                if let Some(Step::Key(key)) = path.last() {
                    let key = key.trim_start_matches('\u{feff}');
                    is_shown |= key.trim() == name || key.split_whitespace().any(|word| word == name);
                }
            });
        }
        is_shown
    }

    /// Whether opening `other` would give the same result.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let is_same_content = || {
            !self.bytes.is_empty()
                && (&self.name, &self.opted_out, &self.bytes) == (&other.name, &other.opted_out, &other.bytes)
        };
        std::ptr::eq(self, other) || is_same_content()
    }

    /// The format that sops must be told, where the file's name does not tell it.
    pub fn unusual_format(&self) -> Option<&'static str> {
        let syntax = if self.is_binary_as(&self.name) { None } else { Some(self.syntax) };
        (Syntax::of_name(&self.name) != syntax).then(|| syntax.map_or("binary", Syntax::name))
    }

    /// The command that gives the file a new data key, without the file's name.
    pub fn rotate_command(&self) -> String {
        format!("sops rotate --in-place{}", self.type_flags())
    }

    pub(super) fn type_flags(&self) -> String {
        self.unusual_format()
            .map(|format| format!(" --input-type {format} --output-type {format}"))
            .unwrap_or_default()
    }
}

fn find_parts(documents: &[Node], opted_out: &[bool]) -> Result<Vec<Part>> {
    let mut parts: Vec<Part> = Vec::new();
    for (index, document) in documents.iter().enumerate() {
        let Some(block) = metadata_block(document) else {
            match (parts.last_mut(), ciphertext_without_metadata(document)) {
                (Some(part), None) => part.plain_followers += 1,
                (Some(part), Some(_)) => part.extend_to(index),
                (None, Some(line)) if !opted_out[index] => return lost_metadata().line(line).refuse(),
                (None, _) => {}
            }
            continue;
        };
        match parts.last_mut() {
            // sops repeats the metadata in each document of a file, and reads only the first copy.
            Some(part) if block.text_at(&["mac"]).unwrap_or_default() == part.metadata.mac => {
                part.extend_to(index)
            }
            _ => match Metadata::read(block) {
                Ok(metadata) => {
                    parts.push(Part { metadata, documents: index..index + 1, plain_followers: 0 })
                }
                Err(_) if opted_out[index] => {}
                Err(faults) => return Err(faults),
            },
        }
    }
    Ok(parts)
}

impl Part {
    fn extend_to(&mut self, document: usize) {
        self.documents.end = document + 1;
        self.plain_followers = 0;
    }
}

pub(super) fn is_metadata(entry: &Entry) -> bool {
    entry.key.text() == METADATA_KEY && entry.node.is_map()
}

/// A document's `sops` block. A block that is cut off still counts, if what is left looks like sops's.
fn metadata_block(document: &Node) -> Option<&Node> {
    let block = &document.entries().iter().rfind(|entry| is_metadata(entry))?.node;
    let is_key_or_token = |text: &str| text.starts_with("-----BEGIN") || ciphertext_in(text).next().is_some();
    let looks_real =
        block.get("lastmodified").is_some() || block.any_scalar(&mut |scalar| is_key_or_token(scalar.text()));
    looks_real.then_some(block)
}

/// The first line with ciphertext in a document that has no `sops` block.
///
/// A rendered manifest is no such document, since it carries the metadata inside its values.
fn ciphertext_without_metadata(document: &Node) -> Option<u32> {
    let mut line = None;
    let mut carries_metadata = false;
    document.visit(&mut |path, node| {
        let text = node.text().unwrap_or_default();
        if ciphertext_in(text).next().is_some() {
            line.get_or_insert(node.line);
            let is_mac =
                matches!(path, [.., Step::Key(METADATA_KEY), Step::Key("mac")] | [.., Step::Key("sops_mac")]);
            carries_metadata |= is_mac || text.contains("lastmodified");
        }
    });
    if carries_metadata { None } else { line }
}

fn lost_metadata() -> Diagnostic {
    let cause = "there is ciphertext here, but the sops metadata that holds its key is lost or cut off";
    Diagnostic::error(Code::DamagedMetadata, cause).fix("restore the file, with its `sops` block, from git")
}

fn merge_conflict(name: &str, text: &str) -> Option<Diagnostic> {
    let (_, line) =
        text.lines().zip(1..).find(|(line, _)| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>"))?;
    let fix = format!(
        "run `unsops merge {}` while git still has the conflict, and `unsops install --git` to have git do so from now on; \
         if it is committed, restore one side and redo the other's change with `sops edit`",
        shell_path(name)
    );
    Some(
        Diagnostic::error(Code::MergeConflict, "the file holds an unresolved merge conflict")
            .line(line)
            .fix(fix),
    )
}

fn line_at(text: &str, offset: usize) -> u32 {
    u32::try_from(memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1).unwrap_or(0)
}
