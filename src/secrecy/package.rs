//! Judges the resources of a kpt package, which are written over the files that they came from.
//!
//! Here the stored files are evidence too: what a file already has in clear tells nothing new. Where there is no twin,
//! they are the only evidence, so all that the pipeline has added or changed is secret.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::clock::Clock;
use super::object::{Judge, SecretFields, keys_in};
use crate::base::diagnostic::Result;
use crate::krm::Resource;
use crate::sops::{Decrypted, Token, is_encrypted_comment};
use crate::yaml::{self, Node, Step};

/// What stands for one resource in the twin, and in the package as it is stored.
#[derive(Clone, Copy, Default)]
pub struct Counterparts<'a> {
    pub twin: Option<&'a Node>,
    pub stored: Option<&'a Node>,
}

/// Resources, with the text that they were read from.
pub struct Listing<'a> {
    pub text: &'a str,
    pub documents: Vec<&'a Node>,
}

pub struct PackageJudge<'a> {
    judge: Judge<'a>,
    stored_comments: HashSet<&'a str>,
    twin_comments: HashSet<Cow<'a, str>>,
    /// The anchors and tags of the stored files and of the twin.
    public_marks: HashSet<&'a str>,
    clock: Clock<'a>,
}

impl<'a> PackageJudge<'a> {
    /// `sources` are the encrypted files that the pipeline has opened.
    pub fn new(sources: &'a [Arc<Decrypted>], stored: &[Listing<'a>], twin: &Listing<'a>) -> Self {
        let mut judge = Judge::of_plaintext(sources);
        let listed = stored.iter().chain([twin]).flat_map(|listing| listing.documents.iter().copied());
        judge.known_keys = keys_in(listed.chain(sources.iter().flat_map(|source| &source.file().documents)));
        let secrets = sources.iter().flat_map(|source| source.values()).map(|token| token.value.text());
        let clock = Clock::new(Timestamp::now(), TimeZone::system(), secrets.collect());
        let public_marks = stored.iter().chain([twin]).flat_map(|listing| marks_in(listing.text)).collect();
        let stored_comments =
            stored.iter().flat_map(|file| file.text.lines()).flat_map(after_hashes).collect();
        let twin_comments = twin.text.lines().flat_map(after_hashes).map(|text| clock.mask(text)).collect();
        Self { judge, stored_comments, twin_comments, public_marks, clock }
    }

    /// The values of `real` that have to be encrypted. A secret key is refused.
    pub fn secret_fields<'n>(&self, real: &'n Node, others: Counterparts<'_>) -> Result<SecretFields<'n>> {
        let masked = self.clock.masked(real.clone());
        let twin = others.twin.map(|twin| self.clock.masked(without_comment_items(twin.clone())));
        let stored = others.stored.cloned().map(without_comment_items);

        let stored_texts = texts_by_path(stored.as_ref());
        let twin_texts = texts_by_path(twin.as_ref());

        let found = match (self.judge.split(&masked, twin.as_ref()).secret_fields(), &twin, &stored) {
            // The twin lacks a key. The stored file may still show that key to be public.
            (Err(_), Some(twin), Some(stored)) => self.fields_where_twin_lacks_keys(&masked, twin, stored)?,
            (found, _, _) => found?,
        };
        let mut fields = SecretFields::new();
        real.visit(&mut |path, node| {
            let Some(text) = node.text().filter(|_| found.contains(path)) else { return };
            let is_as_stored = stored_texts.get(path) == Some(&text)
                && twin_texts.get(path).is_none_or(|twin| *twin == text);
            if !is_as_stored && Token::parse(text).is_none() {
                fields.insert(path.to_vec());
            }
        });
        Ok(fields)
    }

    /// The values of `real` that differ from the twin's. Refuses a key that neither the twin nor the stored file has.
    ///
    /// The twin alone may lack a key that is public, as when a mutator picks an item of a list by an encrypted name.
    fn fields_where_twin_lacks_keys<'n>(
        &self,
        real: &'n Node,
        twin: &Node,
        stored: &Node,
    ) -> Result<SecretFields<'n>> {
        let mut resource_judge = Judge::default();
        resource_judge.known_keys = keys_in([twin, stored]);
        // Patches and selectors miss a twin whose kind or name is a placeholder, so it lacks the keys that they add.
        let judge = if stored.hidden_identity().is_some() { &self.judge } else { &resource_judge };
        judge.split(real, None).secret_fields()?;

        // As its own twin, a resource has no secrets but a Secret's values.
        let mut found = self.judge.split(real, Some(real)).secret_fields()?;
        let twin_texts = texts_by_path(Some(twin));
        for (path, text) in texts_by_path(Some(real)) {
            if !text.is_empty() && twin_texts.get(&path) != Some(&text) {
                found.insert(path);
            }
        }
        Ok(found)
    }

    /// Whether each anchor and tag in the YAML `text` is public.
    pub fn has_public_marks(&self, text: &str) -> bool {
        marks_in(text).all(|mark| self.public_marks.contains(mark))
    }

    pub fn is_stored_comment(&self, comment: &str) -> bool {
        self.stored_comments.contains(comment.trim())
    }

    /// Hosts move comments between neighbouring documents, so the place of a comment does not count.
    pub fn is_public_comment(&self, comment: &str) -> bool {
        self.is_stored_comment(comment) || self.twin_comments.contains(&self.clock.mask(comment.trim()))
    }

    /// Whether each comment in the YAML `text` is public.
    pub fn has_public_comments(&self, text: &str) -> bool {
        let lines: Vec<&str> = text.lines().collect();
        yaml::comment_lines(text).iter().all(|comment| {
            let line = lines.get((comment.line as usize).saturating_sub(1));
            line.and_then(|line| after_hashes(line).next()).is_some_and(|rest| self.is_public_comment(rest))
        })
    }
}

/// Each word of `text` that could be an anchor or a tag.
fn marks_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "[]{},".contains(c)).filter(|word| word.starts_with(['&', '!']))
}

/// What follows each `#` of `line` that could start a comment.
fn after_hashes(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices('#').filter_map(|(start, _)| {
        let (before, comment) = line.split_at(start);
        (before.is_empty() || before.ends_with([' ', '\t', '\u{feff}'])).then(|| comment[1..].trim())
    })
}

/// In a list, sops stores an encrypted comment as one more item.
pub fn without_comment_items(mut node: Node) -> Node {
    if let Some(items) = node.items_mut() {
        items.retain(|item| !is_encrypted_comment(item));
    }
    for child in node.children_mut() {
        *child = without_comment_items(std::mem::replace(child, Node::null()));
    }
    node
}

fn texts_by_path(document: Option<&Node>) -> HashMap<Vec<Step<'_>>, &str> {
    let mut texts = HashMap::new();
    if let Some(document) = document {
        document.visit(&mut |path, node| texts.extend(node.text().map(|text| (path.to_vec(), text))));
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::field_name;

    /// The secret fields of `real`, or `key` for a secret key. `*` stands for a placeholder, and `-` for no document.
    fn verdict(real: &str, twin: &str, stored: &str) -> String {
        let [real, twin, stored] = [real, twin, stored].map(|text| {
            let text = text.replace('*', "redacted0123456789ab");
            yaml::parse(&text).unwrap().pop().filter(Node::is_map)
        });
        let files = [Listing { text: "", documents: stored.iter().collect() }];
        let judge = PackageJudge::new(&[], &files, &Listing { text: "", documents: twin.iter().collect() });
        let real = real.unwrap();
        let others = Counterparts { twin: twin.as_ref(), stored: stored.as_ref() };
        let Ok(fields) = judge.secret_fields(&real, others) else { return "key".to_owned() };
        let mut names: Vec<String> = fields.iter().map(|path| field_name(path)).collect();
        names.sort();
        names.join(" ")
    }

    #[test]
    fn the_stored_file_is_evidence_where_the_twin_does_not_contradict_it() {
        let secret = |value| format!("{{kind: Secret, data: {{a: {value}}}}}");
        for (real, twin, stored, expected) in [
            ("{a: new, b: pw}", "{a: new, b: *}", "{a: old}", "b"),
            ("{a: pw}", "{a: *}", "{a: pw}", "a"),
            (&secret("x"), &secret("x"), &secret("x"), ""),
            (&secret("y"), &secret("y"), &secret("x"), "data.a"),
            (&secret("x"), "-", &secret("x"), ""),
            ("{l: [{a: pw}], b: new}", "{l: [{a: *}, {a: *}], b: new}", "{l: [{a: x}, {a: y}]}", "l[0].a"),
            ("{l: [{pw: x}]}", "{l: [{a: *}, {a: *}]}", "{l: [{a: x}, {a: y}]}", "key"),
            ("{a: new, b: same}", "-", "{a: old, b: same}", "a"),
            ("{a: same, pw: x}", "-", "{a: same}", "key"),
        ] {
            assert_eq!(verdict(real, twin, stored), expected, "{real} {twin}");
        }
    }
}
