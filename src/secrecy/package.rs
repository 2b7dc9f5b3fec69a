//! Judges the resources of a kpt package, which are written over the files that they came from.
//!
//! Here the stored files are evidence too: what a file already has in clear tells nothing new. Where there is no twin,
//! they are the only evidence, so all that the pipeline has added or changed is secret.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::object::{Judge, SecretFields};
use crate::base::diagnostic::Result;
use crate::krm::Resource;
use crate::sops::{Decrypted, Token, is_encrypted_comment};
use crate::yaml::{self, Node, Scalar, Step, Value};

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
    clock: Clock,
}

impl<'a> PackageJudge<'a> {
    /// `sources` are the encrypted files that the pipeline has opened.
    pub fn new(sources: &'a [Arc<Decrypted>], stored: &[Listing<'a>], twin: &Listing<'a>) -> Self {
        let mut judge = Judge::of_plaintext(sources);
        let listed = stored.iter().chain([twin]).flat_map(|listing| listing.documents.iter().copied());
        judge.known_keys = keys_in(listed.chain(sources.iter().flat_map(|source| &source.file().documents)));
        let clock = Clock::at(Timestamp::now());
        let stored_comments =
            stored.iter().flat_map(|file| file.text.lines()).flat_map(after_hashes).collect();
        let twin_comments = twin.text.lines().flat_map(after_hashes).map(|text| clock.mask(text)).collect();
        Self { judge, stored_comments, twin_comments, clock }
    }

    /// The values of `real` that have to be encrypted. A secret key is refused.
    pub fn secret_fields<'n>(&self, real: &'n Node, others: Counterparts<'_>) -> Result<SecretFields<'n>> {
        let masked = self.clock.masked(real.clone());
        let twin = others.twin.map(|twin| self.clock.masked(without_comment_items(twin.clone())));
        let stored = others.stored.cloned().map(without_comment_items);

        let stored_texts = texts_by_path(stored.as_ref());
        let twin_texts = texts_by_path(twin.as_ref());

        let found = match (self.judge.split(&masked, twin.as_ref()).secret_fields(), &twin, &stored) {
            (Err(_), Some(twin), Some(stored)) => {
                self.check_stored_keys(&masked, twin, stored)?;
                // As its own twin, a resource has no secrets but a Secret's values.
                let mut found = self.judge.split(&masked, Some(&masked)).secret_fields()?;
                for (path, text) in texts_by_path(Some(&masked)) {
                    if !text.is_empty() && twin_texts.get(&path) != Some(&text) {
                        found.insert(path);
                    }
                }
                found
            }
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

    /// Refuses a key of `real` that is not readable anywhere in its twin or its stored file.
    ///
    /// The twin alone may lack a key that is public, as when a mutator picks an item of a list by an encrypted name.
    fn check_stored_keys(&self, real: &Node, twin: &Node, stored: &Node) -> Result<()> {
        let mut of_resource = Judge::default();
        of_resource.known_keys = keys_in([twin, stored]);
        // Patches and selectors miss a twin whose kind or name is a placeholder, so it lacks the keys that they add.
        let judge = if stored.hidden_identity().is_some() { &self.judge } else { &of_resource };
        judge.split(real, None).secret_fields().map(drop)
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

fn keys_in<'a>(documents: impl IntoIterator<Item = &'a Node>) -> HashSet<String> {
    let mut keys = HashSet::new();
    for document in documents {
        document.visit(&mut |path, _| keys.extend(path.last().and_then(|step| step.key()).map(String::from)));
    }
    keys
}

fn texts_by_path(document: Option<&Node>) -> HashMap<Vec<Step<'_>>, &str> {
    let mut texts = HashMap::new();
    if let Some(document) = document {
        document.visit(&mut |path, node| texts.extend(node.text().map(|text| (path.to_vec(), text))));
    }
    texts
}

/// Finds the present time in a text.
///
/// The twin runs a moment after the real pipeline, so a mutator that stamps the time gives it another value. No
/// placeholder is a time of today. So where both have such a time, it came from the clock.
struct Clock(Option<Regex>);

impl Clock {
    fn at(now: Timestamp) -> Self {
        // A local date is at most one day off. The last five digits of a Unix time wrap in about a day too.
        let mut forms = Vec::new();
        for days in [-1, 0, 1] {
            let date = now.saturating_add(SignedDuration::from_hours(24 * days)).unwrap_or(now);
            forms.push(format!(r"{}[T _-]?(?:[:.-]?[0-9]{{2}}){{2,3}}", date.strftime("%Y-?%m-?%d")));
            forms.push(format!("{}[0-9]{{5}}", now.as_second() / 100_000 + days));
        }
        let pattern = format!(r"(?:{})(?:\.?[0-9]{{1,9}})?", forms.join("|"));
        Self(Regex::new(&pattern).ok())
    }

    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.0.as_ref().map_or(text.into(), |today| today.replace_all(text, "\0"))
    }

    fn masked(&self, mut node: Node) -> Node {
        self.mask_below(&mut node);
        node
    }

    fn mask_below(&self, node: &mut Node) {
        if let Value::Scalar(scalar) = &mut node.value
            && let Cow::Owned(text) = self.mask(scalar.text())
        {
            *scalar = Scalar::string(text);
        }
        node.children_mut().for_each(|child| self.mask_below(child));
    }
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

    #[test]
    fn only_a_time_of_today_is_masked() {
        let clock = Clock::at("2026-03-01T10:00:00Z".parse().unwrap());
        for (text, expected) in [
            ("at 2026-03-01T10:00:01.25Z", "at \0Z"),
            ("2026-02-28 23:30:00-10:30", "\0-10:30"),
            ("build-20260301-1000", "build-\0"),
            ("1772359200 1772359200123456789", "\0 \0"),
            ("2025-03-01T10:00:00Z 1672359200 4711", "2025-03-01T10:00:00Z 1672359200 4711"),
        ] {
            assert_eq!(clock.mask(text), expected);
        }
    }
}
