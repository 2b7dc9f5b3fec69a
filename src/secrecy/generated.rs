//! Finds the values that a chart makes up anew on each render, such as a password or a certificate.
//!
//! The same input is rendered twice, and what differs is *generated*. One placeholder stands in for all of that, so a
//! generated value is secret, and is equal in any two renders.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::regex;
use similar::DiffTag;

use super::clock::Clock;
use super::twin::{self, Object};
use crate::base::pairing;
use crate::krm::Resource;
use crate::sops::placeholder_word;
use crate::yaml::{Node, decode_base64, encode_base64, field_name};

/// Whether `objects` hold the present time. If so, a second render tells only if it begins in another second.
pub fn hold_the_time<'a>(mut objects: impl Iterator<Item = &'a Arc<Node>>) -> bool {
    let clock = LazyCell::new(|| Clock::new(Timestamp::now(), TimeZone::system(), HashSet::new()));
    // A clock is slow to set up, and few texts have as many digits as a time.
    let is_time =
        |text: &str| text.bytes().filter(u8::is_ascii_digit).count() >= 10 && clock.mask(text) != text;
    objects.any(|object| object.any_scalar(&mut |scalar| is_time(scalar.text())))
}

/// Each of `objects` with the placeholder wherever its counterpart in `repeat` differs, or `None` if none does.
pub fn masked_all(objects: &[Arc<Node>], repeat: &[Arc<Node>]) -> Option<Vec<Arc<Node>>> {
    if are_equal(objects, repeat) {
        return None;
    }
    let [first, second]: [Vec<Object>; 2] =
        [objects, repeat].map(|nodes| nodes.iter().cloned().map(Object::from).collect());
    let pairs = objects.iter().zip(twin::of_objects(&first, &second));
    Some(pairs.map(|(object, again)| Arc::new(masked(object, again.unwrap_or(object)))).collect())
}

pub fn are_equal(objects: &[Arc<Node>], others: &[Arc<Node>]) -> bool {
    objects.len() == others.len()
        && objects.iter().zip(others).all(|(object, other)| object.has_same_data(other))
}

/// `object`, with the placeholder wherever `other` differs from it.
pub fn masked(object: &Node, other: &Node) -> Node {
    let mut masked = object.clone();
    // A chart may put a whole file of settings into a Secret, of which only the password is generated.
    if let (Some(data), Some(other_data)) = (masked.get_mut("data"), other.get("data"))
        && object.kind() == "Secret"
    {
        mask(data, other_data, masked_base64);
        let mut other = other.clone();
        other.set("data", data.clone());
        mask(&mut masked, &other, masked_text);
    } else {
        mask(&mut masked, other, masked_text);
    }
    masked
}

/// The names of the fields in which `masked`, which was made from `object`, has the placeholder.
pub fn fields(object: &Node, masked: &Node) -> Vec<String> {
    let mut digests = HashSet::new();
    object
        .visit(&mut |path, node| digests.extend(node.as_scalar().map(|_| (field_name(path), node.digest()))));
    let mut fields = Vec::new();
    masked.visit(&mut |path, node| {
        if node.as_scalar().is_some() && !digests.contains(&(field_name(path), node.digest())) {
            fields.push(field_name(path));
        }
    });
    fields
}

fn placeholder() -> String {
    placeholder_word("generated")
}

fn mask(node: &mut Node, other: &Node, mask_text: fn(&str, &str) -> String) {
    match (node.text(), other.text()) {
        _ if node.has_same_data(other) => {}
        (Some(text), Some(other_text)) => *node = Node::string(mask_text(text, other_text)),
        _ if node.is_map() && other.is_map() => mask_map(node, other, mask_text),
        _ if node.is_list() && other.is_list() && node.items().len() == other.items().len() => {
            node.children_mut().zip(other.children()).for_each(|(item, other)| mask(item, other, mask_text));
        }
        _ => *node = Node::string(placeholder()),
    }
}

/// One entry stands for all those whose keys are generated.
fn mask_map(map: &mut Node, other: &Node, mask_text: fn(&str, &str) -> String) {
    let others: HashMap<_, _> = other.keyed_children().collect();
    let Some(entries) = map.entries_mut() else { return };
    let count = entries.len();
    entries.retain_mut(|entry| {
        others.get(&Some(entry.key.text())).inspect(|other| mask(&mut entry.node, other, mask_text)).is_some()
    });
    if entries.len() < count.max(others.len()) {
        map.set(&placeholder(), Node::string(placeholder()));
    }
}

fn masked_base64(encoded: &str, other: &str) -> String {
    let decoded = |text| decode_base64(text)?.into_string().ok();
    match decoded(encoded).zip(decoded(other)).map(|(text, other)| masked_text(text.expose(), other.expose()))
    {
        Some(text) if text != placeholder() => encode_base64(text.as_bytes()).expose().to_owned(),
        _ => placeholder(),
    }
}

/// This keeps the words that both texts have. Between two generated words, separators alone may be equal by chance.
fn masked_text(text: &str, other: &str) -> String {
    let (words, other_words) = (words(text), words(other));
    let (runs, mut masked, mut is_open) = (pairing::runs(&words, &other_words), String::new(), false);
    for (position, run) in runs.iter().enumerate() {
        let words = &words[run.old_range()];
        let is_at_an_end = position == 0 || position == runs.len() - 1;
        let is_kept =
            run.tag() == DiffTag::Equal && (is_at_an_end || words.concat().contains(char::is_alphanumeric));
        if is_kept {
            masked += &words.concat();
        } else if !is_open {
            masked += &placeholder();
        }
        is_open = !is_kept;
    }
    masked
}

/// Two certificates, times or UUIDs have parts in common by chance, so each counts as one word. So does each separator.
fn words(text: &str) -> Vec<&str> {
    let word = regex!(
        r#"(?sx) -----BEGIN .*? -----END [^-]* -----
            | (?: \d{4}-\d\d-\d\d[T\ ] )? \d\d:\d\d:\d\d [^\s"']* (?: \ [+-]\d{4}\ \w+ (?: \ m=[+0-9.]+ )? )?
            | [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12}
            | [^\s:@"',;=._-]+ (?: =+\z )?
            | ."#
    );
    word.find_iter(text).map(|found| found.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn only_what_differs_is_masked() {
        let pem = |body: &str| {
            format!("ca: |\n-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\nport: 80")
        };
        for (first, second, expected) in [
            ("a1b2", "c3d4", "*"),
            ("YQ==", "YWI=", "*"),
            ("job-a1b2", "job-c3d4", "job-*"),
            ("a:b1;c", "d:e2;f", "*"),
            (
                r#"{"a":"x1","host":"old","b":"y1"}"#,
                r#"{"a":"x2","host":"old","b":"y2"}"#,
                r#"{"a":"*","host":"old","b":"*"}"#,
            ),
            ("db://app:a1b2@host/x", "db://app:c3d4@host/x", "db://app:*@host/x"),
            ("a=1\nkey=x;y\nb=2\nid=3\n", "a=1\nkey=z\nb=2\nid=4\n", "a=1\nkey=*\nb=2\nid=*\n"),
            ("at 2026-03-01 10:00:01.5 UTC", "at 2026-03-01 10:00:02.7 UTC", "at * UTC"),
            (&pem("same\none"), &pem("same\ntwo\nthree"), "ca: |\n*\nport: 80"),
        ] {
            assert_eq!(masked_text(first, second).replace(&placeholder(), "*"), expected);
        }
    }

    #[test]
    fn a_secrets_data_is_compared_decoded() {
        let secret = |file: &str, token: &str| {
            let [file, token] = [file, token].map(|text| encode_base64(text.as_bytes()));
            let text = format!(
                "{{kind: Secret, data: {{file: {}, token: {}, user: YQ==}}}}",
                file.expose(),
                token.expose()
            );
            yaml::parse(&text).unwrap().remove(0)
        };
        let render = |host: &str, first: &str, second: &str| {
            masked(&secret(&format!("{host} {first}"), first), &secret(&format!("{host} {second}"), second))
        };
        assert!(render("old", "a", "b").has_same_data(&render("old", "c", "d")));
        assert!(!render("old", "a", "b").has_same_data(&render("new", "c", "d")));
        assert_eq!(fields(&secret("old a", "a"), &render("old", "a", "b")), ["data.file", "data.token"]);
    }
}
