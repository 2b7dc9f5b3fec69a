//! Compares encrypted files, for what no render shows: who can read a file and, without keys, any value that has
//! changed but cannot be traced into the output.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::hunks;
use super::lines::{self, Reencrypted};
use super::masked::Masked;
use super::model::{Change, Entry, Line, Subject};
use crate::base::pairing::{Pair, Rounds};
use crate::krm::Resource;
use crate::kustomize::redact;
use crate::secrecy::object::Judge;
use crate::secrecy::pieces::{placeholders_below, placeholders_within};
use crate::secrecy::twin::WithTwin;
use crate::sops::{Decrypted, EncryptedFile, Mode, Token};
use crate::yaml::{Node, field_name};

const ANYONE: &str = "anyone, since the file is no longer encrypted";

type FilePair<'a> = Pair<'a, Arc<Decrypted>>;

/// Pairs the files of two revisions. A file that was moved is known by its tokens, or else by its fields.
pub fn pair_files<'a, T>(
    old: &'a [T],
    new: &'a [T],
    file: impl Fn(&'a T) -> &'a EncryptedFile,
) -> Vec<Pair<'a, T>> {
    let fields = |item: &'a T| {
        let mut fields = Vec::new();
        for document in &file(item).documents {
            let entries =
                document.entries().iter().filter(|entry| entry.key.text() != crate::sops::METADATA_KEY);
            entries.for_each(|entry| {
                entry.node.visit(&mut |path, _| fields.push(entry.key.text().to_owned() + &field_name(path)))
            });
            fields.extend(document.title());
        }
        fields
    };
    Rounds::new(old, new).by(|item| &file(item).name).by_any(|item| file(item).tokens()).by(fields).finish()
}

pub fn reencrypted(pairs: &[FilePair<'_>]) -> Reencrypted {
    let mut placeholders = None;
    for (old, new) in pairs.iter().filter_map(|(old, new)| old.zip(*new)) {
        if !old.file().has_same_data_key(new.file()) {
            let documents = old.documents().iter().chain(new.documents());
            placeholders.get_or_insert_with(HashSet::new).extend(documents.flat_map(placeholders_below));
        }
    }
    placeholders.map_or(Reencrypted::None, Reencrypted::Some)
}

pub fn compare(
    pairs: &[FilePair<'_>],
    sides: [&WithTwin; 2],
    mode: Mode,
    reencrypted: &Reencrypted,
    is_decrypted: &dyn Fn(&str) -> bool,
) -> Vec<Entry> {
    let mut traced = HashSet::new();
    if mode != Mode::Plaintext {
        traced.extend(
            sides.iter().flat_map(|side| &side.objects).flat_map(|object| placeholders_below(&object.node)),
        );
    }
    let mut entries = Vec::new();
    for &(old, new) in pairs {
        let (mut lines, exists) = match (old.map(|old| old.file()), new.map(|new| new.file())) {
            (Some(old), Some(new)) => {
                ([recipients(describe(old), describe(new)), uncovered(old, new)].concat(), true)
            }
            (Some(old), None) if is_decrypted(&old.name) => {
                (recipients(describe(old), [ANYONE.to_owned()].into()), true)
            }
            (_, new) => (Vec::new(), new.is_some()),
        };
        if mode != Mode::Plaintext && has_untraced_change((old, new), &traced) {
            // If this file has kept its data key, a token that differs is a real change.
            let has_same_key = old.zip(new).is_none_or(|(old, new)| old.file().has_same_data_key(new.file()));
            let reencrypted = if has_same_key { &Reencrypted::None } else { reencrypted };
            let [old, new] = [old, new].map(|source| source.map(|source| masked(source)));
            lines.extend(lines::compare((old.as_ref(), new.as_ref()), reencrypted));
        }
        let subject =
            Subject { file: new.or(old).map(|source| source.file().name.clone()), ..Subject::default() };
        entries.extend(hunks::entry(subject, (old.is_some(), exists), &lines));
    }
    entries
}

/// `traced` holds the placeholders that can be seen in the output.
fn has_untraced_change((old, new): FilePair<'_>, traced: &HashSet<String>) -> bool {
    let mut sources = old.into_iter().chain(new);
    let hides_manifest =
        |source: &Arc<Decrypted>| !source.file().is_envelope() && redact::leaves_out_any(source.file());
    if sources.clone().any(hides_manifest) {
        return true;
    }
    let [old_tokens, new_tokens]: [HashSet<&str>; 2] =
        [old, new].map(|source| source.into_iter().flat_map(|source| source.file().tokens()).collect());
    sources.any(|source| {
        source.values().iter().any(|opened| {
            let is_in_both = old_tokens.contains(&*opened.token) && new_tokens.contains(&*opened.token);
            let is_comment = Token::parse(&opened.token).is_some_and(|token| token.is_comment());
            !is_in_both
                && !is_comment
                && !placeholders_within(opened.value.text()).iter().any(|word| traced.contains(word))
        })
    })
}

/// The stored file serves as the twin, since it differs from the redacted one in just the encrypted values.
fn masked(source: &Decrypted) -> Masked {
    let [redacted, stored] =
        [source.documents(), &source.file().documents].map(|documents| match documents {
            [only] => only.clone(),
            several => Node::list(several.to_vec()),
        });
    Masked::of(&Judge::of_redacted().split(&redacted, Some(&stored)))
}

/// A line for each field that was encrypted, and now has a value in clear.
fn uncovered(old: &EncryptedFile, new: &EncryptedFile) -> Vec<Line> {
    let fields = |file: &EncryptedFile, is_encrypted: bool| {
        let mut fields = BTreeSet::new();
        for (index, document) in file.documents.iter().enumerate() {
            document.visit(&mut |path, node| {
                if node
                    .text()
                    .is_some_and(|text| !text.is_empty() && Token::parse(text).is_some() == is_encrypted)
                {
                    fields.insert((index, field_name(path)));
                }
            });
        }
        fields
    };
    // Whoever stops encrypting a resource's identity does so on purpose, and the identity shows in the diff anyway.
    let is_identity =
        |field: &str| ["apiVersion", "kind", "metadata.name", "metadata.namespace"].contains(&field);
    let line = |(_, field): &(usize, String)| Line {
        change: Some(Change::Changed),
        text: format!("{field}: <no longer encrypted>"),
        field: Some(field.clone()),
        hides_something: true,
    };
    fields(old, true)
        .intersection(&fields(new, false))
        .filter(|(_, field)| !is_identity(field))
        .map(line)
        .collect()
}

fn describe(file: &EncryptedFile) -> BTreeSet<String> {
    file.metadata().flat_map(|metadata| metadata.key_groups.describe()).collect()
}

fn recipients(old: BTreeSet<String>, new: BTreeSet<String>) -> Vec<Line> {
    if old == new {
        return Vec::new();
    }
    let line = |recipient: &String| {
        let change = match (old.contains(recipient), new.contains(recipient)) {
            (false, _) => Some(Change::Added),
            (_, false) => Some(Change::Removed),
            _ => None,
        };
        Line {
            change,
            text: format!("  {recipient}"),
            field: Some("recipients".to_owned()),
            hides_something: false,
        }
    };
    let heading = Line { change: None, text: "recipients:".to_owned(), field: None, hides_something: false };
    [heading].into_iter().chain(old.union(&new).map(line)).collect()
}
