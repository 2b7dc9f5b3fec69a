//! Merges two versions of an encrypted file that come from one base, in memory.
//!
//! The [`documents`] are merged by key and the [`settings`] by recipient. The result always gets a new data key: it has
//! each side's new secrets, and we cannot know who has seen the other side's key.

mod documents;
mod order;
mod settings;

use std::collections::HashSet;
use std::sync::Arc;

use self::documents::{Merger, NEITHER};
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
    /// A value that neither side has. This is for the base that git makes when two branches have several.
    Neither,
}

pub struct Merged {
    /// The encrypted file.
    pub text: SecretString,
    /// The fields that both sides have changed.
    pub conflicts: Vec<String>,
    pub is_binary: bool,
}

impl<T> Versions<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Versions<U> {
        Versions { base: change(self.base), ours: change(self.ours), theirs: change(self.theirs) }
    }

    /// The side that differs from the base. Returns `None` if both do, each in its own way.
    fn changed_side(self, is_same: impl Fn(&T, &T) -> bool) -> Option<T> {
        if is_same(&self.base, &self.theirs) || is_same(&self.ours, &self.theirs) {
            return Some(self.ours);
        }
        is_same(&self.base, &self.ours).then_some(self.theirs)
    }
}

/// Merges the versions of the file called `name`. Returns `None` if neither side is encrypted.
///
/// Without a `choice`, the result has our value for each field in conflict.
pub fn merge(
    name: &str,
    bytes: Versions<&[u8]>,
    choice: Option<Side>,
    opener: Opener<'_>,
) -> Result<Option<Merged>> {
    let parse =
        |bytes, version| Ok(EncryptedFile::parse(name, bytes).map_err(in_version(version))?.map(Arc::new));
    let (ours, theirs) = match Report::both(parse(bytes.ours, "ours"), parse(bytes.theirs, "theirs"))? {
        (None, None) => return Ok(None),
        (Some(ours), Some(theirs)) if ours.syntax == theirs.syntax => (ours, theirs),
        (Some(_), Some(_)) => return conflict("the two sides are encrypted in different formats").refuse(),
        (Some(_), None) => return conflict("ours is encrypted, and theirs is not").refuse(),
        (None, Some(_)) => return conflict("theirs is encrypted, and ours is not").refuse(),
    };
    let base = parse(bytes.base, "the base")?;
    let open = |file: &Arc<EncryptedFile>, version| open_whole(file, opener).map_err(in_version(version));
    let of_base =
        base.as_ref().map_or_else(|| Ok(parse_plain(bytes.base, &ours)), |base| open(base, "the base"));
    let (of_base, (of_ours, of_theirs)) =
        Report::both(of_base, Report::both(open(&ours, "ours"), open(&theirs, "theirs")))?;

    let mut merger = Merger::new(choice.unwrap_or(Side::Ours));
    let documents = merger.documents(Versions { base: &of_base, ours: &of_ours, theirs: &of_theirs });
    if documents.is_empty() {
        return conflict("each document is removed by one of the two sides").refuse();
    }
    let settings = settings::merge(
        Versions { base: base.as_deref(), ours: Some(&ours), theirs: Some(&theirs) },
        choice,
    )?;
    let stored = || ours.documents.iter().chain(&theirs.documents);
    let readable: HashSet<&str> = stored().flat_map(comments_in).collect();
    let comments = Comments::Sealed { readable: &readable };
    let encrypted = encrypt(documents, ours.syntax, &settings, None, comments, opener.cache)?;
    refuse_new_plaintext(&encrypted.documents, stored())?;
    Ok(Some(Merged { text: encrypted.text, conflicts: merger.conflicts, is_binary: ours.is_binary_as(name) }))
}

fn open_whole(file: &Arc<EncryptedFile>, opener: Opener<'_>) -> Result<Vec<Node>> {
    let is_plain = |document: &Node| !document.is_null() && document.get(METADATA_KEY).is_none();
    if file.parts.len() > 1 || file.documents.iter().any(is_plain) {
        return conflict("it is joined from several files, and sops cannot open that").refuse();
    }
    Ok(opener.open(file)?.documents().iter().filter(|document| !document.is_null()).cloned().collect())
}

/// The documents of a base that both sides have encrypted, like `side`. If both have added the file, it has none.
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
            let is_value = |text: &&str| !text.is_empty() && *text != NEITHER && Token::parse(text).is_none();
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
            conflict("one side has put a secret here, and the other has stopped encrypting this field")
                .field(field)
                .refuse()
        }
        None => Ok(()),
    }
}

fn conflict(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::MergeConflict, cause)
}

fn in_version(version: &str) -> impl Fn(Report) -> Report {
    move |faults| faults.map(|fault| Diagnostic { cause: format!("in {version}: {}", fault.cause), ..fault })
}
