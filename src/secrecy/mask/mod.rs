//! Hides plaintext where no twin can exist: in the stderr of any program, and in Helm's messages about a cluster.
//!
//! Programs quote values whole, cut short, escaped, encoded and reformatted. The mask finds those forms. It cannot find
//! a value that has been changed in some other way.

mod stream;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use regex::bytes::regex;

pub use self::stream::MaskedStream;
use crate::base::secret::SecretBytes;
use crate::sops::{Decrypted, Integrity, TokenValue};
use crate::yaml::{decode_base64, encode_base64};

/// Any run of this many bytes from a secret is hidden. Shorter words of one are hidden where they stand alone.
const RUN: usize = 6;
/// An ordinary word can share fewer letters than this with a secret by chance, as `registered` and `registry` do.
const MAX_CHANCE_LETTERS: usize = 10;
/// A number is known by this many of its first digits, since a long one is printed rounded.
const LEADING_DIGITS: usize = 6;
const HIDDEN: &[u8] = b"***";

/// This holds plaintext, so it has no `Debug`. The allocator wipes it when it is freed.
#[derive(Default)]
pub struct Mask {
    runs: HashSet<[u8; RUN]>,
    /// The words of secrets that are shorter than [`MAX_CHANCE_LETTERS`].
    short_words: HashSet<Vec<u8>>,
    /// The first bytes of each secret, in every length below [`RUN`].
    starts: HashSet<Vec<u8>>,
    /// The leading digits of each secret that is a number.
    numbers: HashSet<Vec<u8>>,
    /// Each temporary path, and the name to show in its place. Both stay readable if a secret holds the same letters.
    renames: Vec<(String, String)>,
}

impl Mask {
    pub fn new(sources: &[Arc<Decrypted>], renames: Vec<(String, String)>) -> Self {
        let sources = sources.iter().filter(|source| source.integrity() != Integrity::Redacted);
        Self { renames, ..Self::of_secrets(sources.flat_map(|source| secrets_of(source))) }
    }

    fn of_secrets(secrets: impl IntoIterator<Item = SecretBytes>) -> Self {
        let mut mask = Self::default();
        for secret in secrets {
            let secret = secret.expose();
            mask.runs.extend(secret.windows(RUN).filter_map(<[u8]>::first_chunk).copied());
            mask.short_words
                .extend(words_of(secret).filter(|word| is_worth_hiding(word)).map(<[u8]>::to_vec));
            mask.starts.extend((1..RUN).filter_map(|length| secret.get(..length)).map(<[u8]>::to_vec));
            if str::from_utf8(secret).is_ok_and(|text| text.parse::<f64>().is_ok()) {
                mask.numbers.insert(leading_digits(secret));
            }
        }
        mask
    }

    pub fn apply(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.apply_to(text.as_bytes(), 0..text.len())).into_owned()
    }

    /// Masks one part of `text`. The rest only helps to recognise secrets.
    fn apply_to(&self, text: &[u8], part: Range<usize>) -> Vec<u8> {
        let mut hidden = vec![false; text.len()];
        self.hide_runs(text, &mut hidden);
        self.show_chance_matches(text, &mut hidden);
        self.hide_short_words(text, &mut hidden);
        self.hide_numbers(text, &mut hidden);
        self.show_names(text, &mut hidden);
        let mut masked = Vec::with_capacity(part.len());
        for index in part {
            if !hidden[index] || text[index] == b'\n' {
                masked.push(text[index]);
            } else if !masked.ends_with(HIDDEN) {
                masked.extend_from_slice(HIDDEN);
            }
        }
        self.renames.iter().fold(masked, |text, (temporary, name)| replace(&text, temporary, name))
    }

    fn has_secrets(&self) -> bool {
        !self.starts.is_empty()
    }

    /// How many bytes at the end of `text` are the start of a secret, but too few to be recognised yet.
    fn possible_start(&self, text: &[u8]) -> usize {
        let mut lengths = (1..RUN.min(text.len() + 1)).rev();
        lengths.find(|length| self.starts.contains(&text[text.len() - length..])).unwrap_or(0)
    }

    fn hide_runs(&self, text: &[u8], hidden: &mut [bool]) {
        for (start, run) in text.windows(RUN).enumerate() {
            if self.runs.contains(run) {
                hidden[start..start + RUN].fill(true);
            }
        }
    }

    /// Shows each ordinary word again of which only a few letters were hidden, and the punctuation beside it.
    fn show_chance_matches(&self, text: &[u8], hidden: &mut [bool]) {
        for word in stretches(text, u8::is_ascii_alphanumeric) {
            let (letters, marks) = (&text[word.clone()], &mut hidden[word]);
            let is_ordinary =
                letters[0].is_ascii_alphabetic() && letters[1..].iter().all(u8::is_ascii_lowercase);
            let hidden_letters = marks.iter().filter(|mark| **mark).count();
            let holds_whole_word = || {
                let mut parts = (RUN..MAX_CHANCE_LETTERS).flat_map(|length| letters.windows(length));
                parts.any(|part| self.short_words.contains(part))
            };
            if is_ordinary
                && (1..letters.len().min(MAX_CHANCE_LETTERS)).contains(&hidden_letters)
                && !holds_whole_word()
            {
                marks.fill(false);
            }
        }
        for stretch in stretches(hidden, |mark| *mark) {
            let is_punctuation = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
            if stretch.len() < RUN && text[stretch.clone()].iter().all(is_punctuation) {
                hidden[stretch].fill(false);
            }
        }
    }

    fn hide_short_words(&self, text: &[u8], hidden: &mut [bool]) {
        let is_letter = |index: usize| text.get(index).is_some_and(u8::is_ascii_alphanumeric);
        let is_inside_word = |index: usize| index > 0 && is_letter(index - 1) && is_letter(index);
        for start in 0..text.len() {
            let follows_escape = start >= 2 && text[start - 2] == b'\\';
            if !is_inside_word(start) || follows_escape || hidden[start - 1] {
                let mut ends = (start + 1..=(start + RUN - 1).min(text.len())).rev();
                if let Some(end) =
                    ends.find(|&end| !is_inside_word(end) && self.short_words.contains(&text[start..end]))
                {
                    hidden[start..end].fill(true);
                }
            }
        }
    }

    fn hide_numbers(&self, text: &[u8], hidden: &mut [bool]) {
        if !self.has_secrets() {
            return;
        }
        // These are Go's ways to print bytes and characters as numbers, which no search for a secret would find.
        let bytes_as_numbers = regex!(
            r"(?-u)\[\d{1,3}( \d{1,3})+\]|(0x[[:xdigit:]]{1,2}, )+0x[[:xdigit:]]{1,2}|\\+(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})"
        );
        for found in bytes_as_numbers.find_iter(text) {
            hidden[found.range()].fill(true);
        }
        // Go also reformats a number, as in `482,119`, `7.35116e+06` and `7.35116×10⁰⁶`.
        let reformatted =
            regex!(r"[0-9](\.[0-9]+)?(e[+-][0-9]+|\s?×\s?10[⁻⁰¹²³⁴-⁹]+)|[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?");
        for found in reformatted.find_iter(text) {
            if self.numbers.contains(&leading_digits(found.as_bytes())) {
                hidden[found.range()].fill(true);
            }
        }
    }

    /// Shows each file name again, unless it is only a part of a longer secret.
    fn show_names(&self, text: &[u8], hidden: &mut [bool]) {
        for name in self.renames.iter().flat_map(|(temporary, name)| [temporary, name]) {
            for start in memmem::find_iter(text, name) {
                let end = start + name.len();
                if !hidden[..start].ends_with(&[true]) && !hidden[end..].starts_with(&[true]) {
                    hidden[start..end].fill(false);
                }
            }
        }
    }
}

/// The values and comments of a file, and their base64 forms.
fn secrets_of(source: &Decrypted) -> Vec<SecretBytes> {
    let mut secrets = vec![encode_base64(source.bytes().expose()).into_bytes()];
    for TokenValue { value, .. } in source.values() {
        let bytes = value.to_bytes();
        secrets.extend([encode_base64(bytes.expose()).into_bytes(), bytes]);
        secrets
            .extend(decode_base64(value.text()).filter(|decoded| str::from_utf8(decoded.expose()).is_ok()));
    }
    for document in source.documents() {
        document.visit(&mut |_, node| {
            secrets
                .extend(node.above().iter().chain(node.below()).map(|comment| comment.clone().into_bytes()))
        });
    }
    secrets
}

/// The parts of a secret that can stand alone in a message.
fn words_of(secret: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_escaped_or_folded = |byte: &u8| *byte <= b' ' || b"\"'\\<>&".contains(byte);
    // YAML reads `*Ab3` as an alias, and its error names only `Ab3`.
    let alias = secret
        .strip_prefix(b"*")
        .and_then(|rest| rest.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte)).next());
    secret.split(is_escaped_or_folded).chain([secret]).chain(alias)
}

/// Longer words are found by their runs, and hiding every `:` or `--` would only garble a message.
fn is_worth_hiding(word: &[u8]) -> bool {
    let has_letter = word.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    word.len() < MAX_CHANCE_LETTERS && (has_letter || word.trim_ascii().len() > 2)
}

/// The digits that stay the same however a number is formatted.
fn leading_digits(number: &[u8]) -> Vec<u8> {
    let before_exponent = number.iter().take_while(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
    let digits = before_exponent.filter(|byte| byte.is_ascii_digit()).skip_while(|digit| **digit == b'0');
    digits.copied().chain(std::iter::repeat(b'0')).take(LEADING_DIGITS).collect()
}

/// The longest ranges of `items` in which each item is wanted.
fn stretches<T>(items: &[T], is_wanted: impl Fn(&T) -> bool) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    for stretch in items.split(|item| !is_wanted(item)) {
        if !stretch.is_empty() {
            ranges.push(start..start + stretch.len());
        }
        start += stretch.len() + 1;
    }
    ranges
}

fn replace(text: &[u8], from: &str, to: &str) -> Vec<u8> {
    let (mut out, mut done) = (Vec::new(), 0);
    for start in memmem::find_iter(text, from) {
        out.extend_from_slice(&text[done..start]);
        out.extend_from_slice(to.as_bytes());
        done = start + from.len();
    }
    [&out, &text[done..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(secrets: &[&str], text: &str) -> String {
        let mask = Mask {
            renames: vec![("/tmp/m/0".into(), "billing.yaml".into()), ("/tmp/m/1".into(), "horse".into())],
            ..Mask::of_secrets(secrets.iter().map(|secret| secret.as_bytes().into()))
        };
        mask.apply(text)
    }

    #[test]
    fn secrets_are_hidden_however_they_are_quoted() {
        for (secret, text, expected) in [
            ("correct-horse-billing", "got `correct...` in /tmp/m/0", "got `***...` in billing.yaml"),
            ("correct-horse-billing", "got correct-horse-billing", "got ***"),
            ("pin\n4711", r#"got "pin\n4711", spinning at 47110"#, r#"got "***\n***", spinning at 47110"#),
            ("pin", "invalid utf8 bytes: [112 105 110]", "invalid utf8 bytes: ***"),
            ("482119", "got 482,119, want 5,000", "got ***, want 5,000"),
            ("7351160", "got 7.35116×10⁰⁶ or 7.35116e+06", "got *** or ***"),
            ("0.00001234", "got 1.234×10⁻⁰⁵", "got ***"),
            ("!@#$%", "'!@#$%' does not match", "'***' does not match"),
            ("*Ab3", "unknown anchor 'Ab3' referenced", "unknown anchor '***' referenced"),
            ("hunter", "no such user: xhunter", "no such user: x***"),
            ("correcthorsebattery", "got xcorrecthorsebat", "got x***"),
        ] {
            assert_eq!(shown(&[secret], text), expected);
        }
    }

    #[test]
    fn ordinary_words_stay_whole() {
        let text = "may not add resource with an already registered id: a -- b";
        assert_eq!(shown(&["registry.example.com", "unready registrar", ":", "--"], text), text);
    }
}
