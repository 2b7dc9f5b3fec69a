//! Decides how much of what another program says may be shown.
//!
//! kustomize and Helm quote values whole, cut short, reformatted and hashed, so no search finds them all. The program
//! is therefore run again with placeholders. What that twin says cannot hold a secret.

use std::collections::HashSet;

/// Every placeholder holds these letters, also where a message has cut it short.
const PLACEHOLDER_STEM: &str = "redact";

/// What may be shown for a run that failed. The text is always the twin's, never the real one.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure<'a> {
    /// The twin failed with the same words, so nothing is lost.
    Same(&'a str),
    /// The twin met the same fault, and its message has placeholders where the real one has secrets.
    WithPlaceholders(&'a str),
    /// The twin succeeded, or met another fault. Its placeholders may have caused that one, so its message would mislead.
    Hidden,
}

/// `twin` is the twin's message, if that run failed too.
pub fn failure<'a>(real: &str, twin: Option<&'a str>) -> Failure<'a> {
    let Some(twin) = twin else { return Failure::Hidden };
    if words(twin).eq(words(real)) && !twin.contains(PLACEHOLDER_STEM) {
        return Failure::Same(twin);
    }
    let mut real_words = words(real);
    let mut twin_words = words(twin).filter(|word| !word.contains(PLACEHOLDER_STEM));
    if twin_words.all(|word| real_words.any(|real_word| real_word == word)) {
        Failure::WithPlaceholders(twin)
    } else {
        Failure::Hidden
    }
}

/// The words that have letters alone. That leaves out what differs from run to run, such as hashes and addresses.
fn words(message: &str) -> impl Iterator<Item = &str> {
    let is_word = |word: &&str| word.len() > 1 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    message.split(|c: char| !c.is_alphanumeric()).filter(is_word)
}

/// What may be shown of the log of a run that succeeded.
#[derive(Debug, PartialEq, Eq)]
pub struct Log<'a> {
    /// The lines that the twin has logged too.
    pub public_lines: Vec<&'a str>,
    pub has_secret_lines: bool,
}

pub fn log<'a>(real: &'a str, twin: &str) -> Log<'a> {
    let twin_lines: HashSet<&str> = twin.lines().collect();
    let public_lines: Vec<&str> = real.lines().filter(|line| twin_lines.contains(line)).collect();
    Log { has_secret_lines: public_lines.len() < real.lines().count(), public_lines }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_shows_only_what_the_twin_says() {
        use Failure::{Hidden, Same, WithPlaceholders};
        for (real, twin, expected) in [
            ("no such file", Some("no such file"), Same("no such file")),
            ("db-5f7h2 is in use", Some("db-9k8m4 is in use"), Same("db-9k8m4 is in use")),
            ("bad port hunter", Some("bad port redacted01"), WithPlaceholders("bad port redacted01")),
            ("bad port hunter", Some("bad port redact..."), WithPlaceholders("bad port redact...")),
            ("bad port hunter", Some("index out of range"), Hidden),
            ("bad port hunter", None, Hidden),
        ] {
            assert_eq!(failure(real, twin), expected, "{real}");
        }
    }

    #[test]
    fn a_log_keeps_the_lines_that_the_twin_has_too() {
        for (real, twin, public_lines, has_secret_lines) in [
            ("a\nb", "b\na\nc", vec!["a", "b"], false),
            ("a\nauth: c2hvcDpwdw==\nb", "a\nauth: cmVkYWN0\nb", vec!["a", "b"], true),
            ("pw", "", vec![], true),
        ] {
            assert_eq!(log(real, twin), Log { public_lines, has_secret_lines });
        }
    }
}
