//! Merges two versions of an encrypted file that come from one base, in memory.
//!
//! The [`documents`] are merged by key and the [`settings`] by recipient. The result always gets a new data key: it has
//! each side's new secrets, and we cannot know who has seen the other side's key.

mod documents;
mod items;
mod order;
mod settings;

use std::collections::HashSet;
use std::sync::Arc;

pub use self::documents::Merger;
use super::comments::comments_in;
use super::encrypt::{Comments, encrypt};
use super::file::EncryptedFile;
use super::metadata::METADATA_KEY;
use super::opener::Opener;
use super::token::Token;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::secret::SecretString;
use crate::yaml::{Node, Scalar, field_name};

/// Where two branches have several bases, git merges those into one. This text stands there for a value that is in
/// conflict, or for a whole file that cannot be merged. No side has it, so the merge that follows has a conflict too.
pub const CONFLICT_OF_BASES: &str = "unsops: the bases of this merge conflict here";
/// How many keys a message lists.
const MAX_KEYS: usize = 50;

/// Something in each of the three versions, under git's names for them.
#[derive(Clone, Copy)]
pub struct Versions<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

/// What to take where both sides have changed one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
    /// [`CONFLICT_OF_BASES`].
    Neither,
}

/// The three versions of an encrypted file, opened and verified.
pub struct Merge<'a> {
    /// `None` if both sides have added the file, or have encrypted it.
    base: Option<Arc<EncryptedFile>>,
    ours: Arc<EncryptedFile>,
    theirs: Arc<EncryptedFile>,
    documents: Versions<Vec<Node>>,
    opener: Opener<'a>,
}

pub struct Merged {
    /// The encrypted file.
    pub text: SecretString,
    /// Says what both sides have changed, if there is such a thing.
    pub conflict: Option<String>,
}

impl<T> Versions<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Versions<U> {
        Versions { base: change(self.base), ours: change(self.ours), theirs: change(self.theirs) }
    }

    pub fn as_ref(&self) -> Versions<&T> {
        Versions { base: &self.base, ours: &self.ours, theirs: &self.theirs }
    }

    /// The version to keep, or `None` if the two sides have changed it in different ways.
    fn resolve(self, is_same: impl Fn(&T, &T) -> bool) -> Option<T> {
        if is_same(&self.base, &self.theirs) || is_same(&self.ours, &self.theirs) {
            return Some(self.ours);
        }
        is_same(&self.base, &self.ours).then_some(self.theirs)
    }
}

impl<'a> Merge<'a> {
    /// Opens the versions of the file called `name`. Returns `None` if neither side is encrypted.
    pub fn open(name: &str, bytes: Versions<&[u8]>, opener: Opener<'a>) -> Result<Option<Self>> {
        let parse = |bytes, version| {
            Ok(EncryptedFile::parse(name, bytes).map_err(in_version(version))?.map(Arc::new))
        };
        let (ours, theirs) = match Report::both(parse(bytes.ours, "ours"), parse(bytes.theirs, "theirs"))? {
            (None, None) => return Ok(None),
            (Some(ours), Some(theirs)) if ours.syntax == theirs.syntax => (ours, theirs),
            (Some(_), Some(_)) => {
                return refusal("the two sides are encrypted in different formats").refuse();
            }
            (Some(_), None) => return refusal("ours is encrypted, and theirs is not").refuse(),
            (None, Some(_)) => return refusal("theirs is encrypted, and ours is not").refuse(),
        };
        if bytes.base == CONFLICT_OF_BASES.as_bytes() {
            return refusal("the two branches have several bases, and those cannot be merged into one")
                .refuse();
        }
        let base = parse(bytes.base, "the base")?;
        let open = |file, version| open_whole(file, opener).map_err(in_version(version));
        let base_documents =
            base.as_ref().map_or_else(|| Ok(parse_plain(bytes.base, &ours)), |base| open(base, "the base"));
        let (base_documents, (our_documents, their_documents)) =
            Report::both(base_documents, Report::both(open(&ours, "ours"), open(&theirs, "theirs")))?;
        let documents = Versions { base: base_documents, ours: our_documents, theirs: their_documents };
        Ok(Some(Self { base, ours, theirs, documents, opener }))
    }

    /// Merges and encrypts. Without a `choice`, the result has our value for each field in conflict.
    pub fn finish(&self, choice: Option<Side>) -> Result<Merged> {
        let stored = || self.ours.documents.iter().chain(&self.theirs.documents);
        let mut merger = Merger::new(choice.unwrap_or(Side::Ours));
        merger.public_titles = stored().filter_map(documents::title).collect();
        let documents = merger.documents(self.documents.as_ref().map(Vec::as_slice));
        if documents.is_empty() {
            return refusal("each document is removed by one of the two sides").refuse();
        }
        let conflict = self.describe(&merger.conflicts);
        let files =
            Versions { base: self.base.as_deref(), ours: Some(&*self.ours), theirs: Some(&*self.theirs) };
        // The `--take` that settles the settings decides these keys too, so the user must know them beforehand.
        let settings = settings::merge(files, choice).map_err(|faults| {
            faults.into_iter().chain(conflict.as_deref().map(refusal)).collect::<Report>()
        })?;
        let readable: HashSet<&str> = stored().flat_map(comments_in).collect();
        let comments = Comments::Sealed { readable: &readable };
        let encrypted = encrypt(documents, self.ours.syntax, &settings, None, comments, self.opener.cache)?;
        refuse_new_plaintext(&encrypted.documents, stored())?;
        Ok(Merged { text: encrypted.text, conflict })
    }

    /// Whether `bytes` are an encrypted file whose values are those of neither side, and of no merge of the two.
    pub fn is_edited_by_hand(&self, bytes: &[u8]) -> bool {
        let file = EncryptedFile::parse(&self.ours.name, bytes).ok().flatten();
        let Some(Ok(current)) = file.map(|file| open_whole(&Arc::new(file), self.opener)) else {
            return false;
        };
        let documents = self.documents.as_ref().map(Vec::as_slice);
        let merges = [Side::Ours, Side::Theirs].map(|side| Merger::new(side).documents(documents));
        let is_current = |known: &[Node]| {
            known.len() == current.len()
                && known.iter().zip(&current).all(|(known, now)| known.has_same_data(now))
        };
        ![documents.ours, documents.theirs, &merges[0], &merges[1]].into_iter().any(is_current)
    }

    fn describe(&self, conflicts: &[String]) -> Option<String> {
        if conflicts.is_empty() {
            return None;
        }
        if self.ours.is_binary_as(&self.ours.name) || conflicts.iter().any(String::is_empty) {
            return Some("both sides have changed this file, and it cannot be merged by key".to_owned());
        }
        let mut text = String::from("both sides have changed these keys:");
        text.extend(conflicts.iter().take(MAX_KEYS).map(|field| format!("\n  {field}")));
        if conflicts.len() > MAX_KEYS {
            text += &format!("\n  and {} more", conflicts.len() - MAX_KEYS);
        }
        Some(text)
    }
}

fn open_whole(file: &Arc<EncryptedFile>, opener: Opener<'_>) -> Result<Vec<Node>> {
    let is_plain = |document: &Node| !document.is_null() && document.get(METADATA_KEY).is_none();
    if file.parts.len() > 1 || file.documents.iter().any(is_plain) {
        return refusal("it is joined from several files, and sops cannot open that").refuse();
    }
    Ok(opener.open(file)?.documents().iter().filter(|document| !document.is_null()).cloned().collect())
}

/// Parses a base that was still plaintext, in the format of `side`. If both sides have added the file, it is empty.
fn parse_plain(bytes: &[u8], side: &EncryptedFile) -> Vec<Node> {
    if side.is_binary_as(&side.name) && !bytes.is_empty() {
        return vec![Node::map([("data", Scalar::from_bytes(bytes.into()).into())])];
    }
    let mut documents = files::text(bytes).and_then(|text| side.syntax.parse(&text)).unwrap_or_default();
    documents.iter_mut().for_each(|document| _ = document.remove(METADATA_KEY));
    documents.retain(|document| !document.entries().is_empty());
    documents
}

/// One side may have stopped encrypting a field, and the other may have put a new secret there.
fn refuse_new_plaintext<'a>(merged: &'a [Node], stored: impl Iterator<Item = &'a Node>) -> Result<()> {
    let in_clear = |document: &'a Node| {
        let mut values = Vec::new();
        document.visit(&mut |path, node| {
            let keys: Vec<&str> = path.iter().filter_map(|step| step.key()).collect();
            let is_value =
                |text: &&str| !text.is_empty() && *text != CONFLICT_OF_BASES && Token::parse(text).is_none();
            if let Some(text) =
                node.text().filter(|text| is_value(text) && keys.first() != Some(&METADATA_KEY))
            {
                values.push(((keys, text), field_name(path)));
            }
        });
        values
    };
    let known: HashSet<_> = stored.flat_map(in_clear).map(|(value, _)| value).collect();
    match merged.iter().flat_map(in_clear).find(|(value, _)| !known.contains(value)) {
        Some((_, field)) => {
            refusal("one side has put a secret here, and the other has stopped encrypting this field")
                .field(field)
                .refuse()
        }
        None => Ok(()),
    }
}

fn refusal(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::MergeConflict, cause)
}

fn in_version(version: &str) -> impl Fn(Report) -> Report {
    move |faults| faults.map(|fault| Diagnostic { cause: format!("in {version}: {}", fault.cause), ..fault })
}
