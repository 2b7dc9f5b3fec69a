//! Splits a rendered object into its public and its secret parts, by comparing it with its twin.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::pieces::{self, Piece, holds_placeholder};
use super::twin;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::krm::{Resource, annotation, resources_in};
use crate::kustomize::{redact, scan};
use crate::sops::Decrypted;
use crate::yaml::{Entry, Node, Scalar, Step, Value, field_name};

/// The keys that generators and transformers add by themselves.
const STANDARD_KEYS: [&str; 16] = [
    "apiVersion",
    "kind",
    "metadata",
    "name",
    "namespace",
    "labels",
    "annotations",
    "type",
    "data",
    "binaryData",
    "immutable",
    "spec",
    "template",
    "selector",
    "matchLabels",
    "app.kubernetes.io/managed-by",
];

/// The paths of the secret values in a document.
pub type SecretFields<'a> = HashSet<Vec<Step<'a>>>;

/// A part of a real object, with the verdict on it.
pub struct Split<'a> {
    pub node: &'a Node,
    pub parts: Parts<'a>,
}

pub enum Parts<'a> {
    Scalar {
        /// The twin's text in this place. `None` makes the whole value secret.
        twin: Option<&'a str>,
    },
    List {
        items: Vec<Split<'a>>,
        /// A secret may have been cut into items, and then their number tells of its length.
        has_public_length: bool,
    },
    Map {
        with_public_keys: Vec<(&'a str, Split<'a>)>,
        with_secret_keys: Vec<&'a Entry>,
    },
}

/// Every map key in `documents`, for [`Judge::known_keys`].
pub fn keys_in<'a>(documents: impl IntoIterator<Item = &'a Node>) -> HashSet<String> {
    let mut keys = HashSet::new();
    for document in documents {
        document.visit(&mut |path, _| keys.extend(path.last().and_then(|step| step.key()).map(String::from)));
    }
    keys
}

/// Holds the evidence, other than the twin, that a part is public.
#[derive(Default)]
pub struct Judge<'a> {
    /// The key paths of the encrypted resources that redaction drops. sops stores keys in clear, so these are public.
    stored_paths: HashSet<Vec<&'a str>>,
    /// Keys that anyone can read elsewhere. They count only in an object that has no twin at all.
    pub known_keys: HashSet<String>,
    /// Whether the real objects hold placeholders too, because they were rendered without a key.
    is_redacted: bool,
}

/// Where in an object the walk is.
struct Place<'a> {
    keys: Vec<&'a str>,
    object_has_twin: bool,
    /// Whether the values here are a Secret's. Those are secret even if their file was not encrypted.
    is_in_secret: bool,
}

impl<'a> Judge<'a> {
    /// For a render that has decrypted `sources`.
    pub fn of_plaintext(sources: &'a [Arc<Decrypted>]) -> Self {
        let mut judge = Self::default();
        for file in sources.iter().map(|source| source.file()).filter(|file| redact::leaves_out_any(file)) {
            for resource in file.documents.iter().flat_map(resources_in) {
                resource.visit(&mut |path, _| {
                    judge.stored_paths.insert(path.iter().filter_map(|step| step.key()).collect());
                });
            }
        }
        judge
    }

    /// For a render with placeholders. Where it has no twin, only the placeholders themselves are secret.
    pub fn of_redacted() -> Self {
        Self { is_redacted: true, ..Self::default() }
    }

    pub fn split<'n>(&self, real: &'n Node, twin: Option<&'n Node>) -> Split<'n> {
        self.split_at(
            real,
            twin,
            &mut Place { keys: Vec::new(), object_has_twin: twin.is_some(), is_in_secret: false },
        )
    }

    fn split_at<'n>(&self, real: &'n Node, twin: Option<&'n Node>, place: &mut Place<'n>) -> Split<'n> {
        let twin = twin.or(self.is_redacted.then_some(real));
        let parts = match &real.value {
            // The values of a Secret that opts out of decryption are ciphertext, which anyone may see.
            Value::Scalar(_)
                if place.is_in_secret && !is_empty(real) && scan::tokens_below(real).is_empty() =>
            {
                Parts::Scalar { twin: None }
            }
            Value::Scalar(_) => Parts::Scalar { twin: twin.and_then(Node::as_scalar).map(Scalar::text) },
            Value::List(items) => {
                let twins = twin.map_or(&[][..], Node::items);
                let pairs = items.iter().zip(twin::of_items(items, twins));
                Parts::List {
                    items: pairs.map(|(item, twin)| self.split_at(item, twin, place)).collect(),
                    has_public_length: twin.is_some_and(Node::is_list) && items.len() == twins.len(),
                }
            }
            Value::Map(_) => self.split_map(real, twin, place),
        };
        Split { node: real, parts }
    }

    fn split_map<'n>(&self, real: &'n Node, twin: Option<&'n Node>, place: &mut Place<'n>) -> Parts<'n> {
        let twins: HashMap<_, _> = twin.into_iter().flat_map(Node::keyed_children).collect();
        let was_in_secret = place.is_in_secret;
        let is_secret_kind = real.kind() == "Secret";
        let (mut with_public_keys, mut with_secret_keys) = (Vec::new(), Vec::new());
        for entry in real.entries() {
            let key = entry.key.text();
            let twin = twins.get(&Some(key)).copied();
            place.keys.push(key);
            place.is_in_secret = was_in_secret
                || (is_secret_kind && matches!(key, "data" | "stringData"))
                || (key == annotation::LAST_APPLIED && is_copy_of_secret(&entry.node));
            if !holds_placeholder(key) && (twin.is_some() || self.knows_key(key, place)) {
                with_public_keys.push((key, self.split_at(&entry.node, twin, place)));
            } else {
                with_secret_keys.push(entry);
            }
            place.keys.pop();
        }
        place.is_in_secret = was_in_secret;
        Parts::Map { with_public_keys, with_secret_keys }
    }

    fn knows_key(&self, key: &str, place: &Place<'_>) -> bool {
        self.is_redacted
            || self.stored_paths.contains(&place.keys)
            || (!place.object_has_twin && (STANDARD_KEYS.contains(&key) || self.known_keys.contains(key)))
    }
}

impl<'a> Split<'a> {
    /// The public and secret pieces of a scalar's text.
    pub fn pieces(&self) -> Vec<Piece<'a>> {
        let real = self.node.as_scalar().map_or("", Scalar::text);
        match self.parts {
            Parts::Scalar { twin: Some(twin) } => pieces::cut(real, twin),
            _ => vec![Piece::Secret(real)],
        }
    }

    /// The values that have to be encrypted. sops cannot encrypt a key, so a secret key is refused.
    pub fn secret_fields(&self) -> Result<SecretFields<'a>> {
        let mut fields = SecretFields::new();
        self.add_secret_fields(&mut Vec::new(), &mut fields)?;
        Ok(fields)
    }

    fn add_secret_fields(&self, path: &mut Vec<Step<'a>>, fields: &mut SecretFields<'a>) -> Result<()> {
        let children: Vec<(Step<'a>, &Self)> = match &self.parts {
            Parts::Scalar { twin } => {
                let is_public =
                    twin.is_some_and(|twin| Some(twin) == self.node.text() && !holds_placeholder(twin));
                if !is_public && !is_empty(self.node) {
                    fields.insert(path.clone());
                }
                return Ok(());
            }
            Parts::List { items, .. } => (0..).map(Step::Index).zip(items).collect(),
            Parts::Map { with_secret_keys, .. } if !with_secret_keys.is_empty() => {
                return secret_key(path).refuse();
            }
            Parts::Map { with_public_keys, .. } => {
                with_public_keys.iter().map(|(key, child)| (Step::Key(key), child)).collect()
            }
        };
        for (step, child) in children {
            path.push(step);
            child.add_secret_fields(path, fields)?;
            path.pop();
        }
        Ok(())
    }
}

/// sops leaves an empty value as it is.
fn is_empty(scalar: &Node) -> bool {
    scalar.text().is_none_or(str::is_empty)
}

/// Whether kubectl's last-applied annotation is that of a Secret. The annotation holds the whole object as JSON.
fn is_copy_of_secret(annotation: &Node) -> bool {
    annotation.text().is_some_and(|json| {
        json.contains("Secret") && (json.contains("\"data\"") || json.contains("\"stringData\""))
    })
}

/// `path` leads to the map.
pub fn secret_key(path: &[Step<'_>]) -> Diagnostic {
    let cause = "a key of this map may come from a secret, since a render with placeholders lacks it, and sops \
                 encrypts only values";
    Diagnostic::error(Code::Unsupported, cause).field(field_name(path)).fix(
        "keep secrets out of keys; leave a switch such as `enabled` unencrypted if it adds a key; if a file, a literal or \
         Helm's values are encrypted as one text, encrypt them as YAML or dotenv, whose keys stay readable",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    /// The secret fields of `real`, or `key in FIELD` for a map with a secret key. A `*` stands for a placeholder.
    fn verdict(judge: &Judge<'_>, real: &str, twin: Option<&str>) -> String {
        let parse = |text: &str| yaml::parse(&text.replace('*', "redacted0123456789ab")).unwrap().remove(0);
        let (real, twin) = (parse(real), twin.map(parse));
        match judge.split(&real, twin.as_ref()).secret_fields() {
            Ok(fields) => {
                let mut names: Vec<String> = fields.iter().map(|path| field_name(path)).collect();
                names.sort();
                names.join(" ")
            }
            Err(faults) => format!("key in {}", faults.iter().next().unwrap().place()),
        }
    }

    #[test]
    fn what_the_twin_lacks_is_secret() {
        for (real, twin, expected) in [
            ("{a: x, b: [1, 2]}", "{b: [1, 2], a: x}", ""),
            ("{a: x, b: pw}", "{a: x, b: *}", "b"),
            ("{url: 'db://pw@host'}", "{url: 'db://*@host'}", "url"),
            ("{sum: 3a7bd3}", "{sum: 9f86d0}", "sum"),
            ("{on: true}", "{on: false}", "on"),
            ("{a: '', b: null}", "{a: *, b: *}", ""),
            ("{name: db-22222bbbbb}", "{name: db-44444ccccc}", "name"),
            ("{l: [x, p, w, z]}", "{l: [x, *, z]}", "l[1] l[2]"),
            ("{l: [{name: a, v: pw}, {name: b}]}", "{l: [{name: a, v: *}]}", "key in l[1]"),
            ("{l: [p, w]}", "{l: *}", "l[0] l[1]"),
            ("{m: {pw: admin}}", "{m: {*: admin}}", "key in m"),
            ("{m: {mode: a, pw: admin}}", "{m: {mode: a}}", "key in m"),
            ("{m: {pw: admin}}", "{m: *}", "key in m"),
            ("{m: {}}", "{m: {*: admin}}", ""),
        ] {
            assert_eq!(verdict(&Judge::default(), real, Some(twin)), expected, "{real}");
        }
    }

    #[test]
    fn a_secrets_values_are_secret_wherever_they_came_from() {
        let copy = |kind| {
            format!("{{a: {{{}: '{{\"kind\":\"{kind}\",\"data\":{{}}}}'}}}}", annotation::LAST_APPLIED)
        };
        for (object, secret_fields) in [
            ("{kind: Secret, type: x, data: {a: eA==, b: ''}, stringData: {c: pw}}", 2),
            ("{kind: ConfigMap, data: {a: x}}", 0),
            ("{kind: List, items: [{kind: Secret, data: {a: eA==}}, {kind: ConfigMap, data: {a: x}}]}", 1),
            (&copy("Secret"), 1),
            (&copy("ConfigMap"), 0),
        ] {
            let found = verdict(&Judge::default(), object, Some(object));
            assert_eq!(found.split_whitespace().count(), secret_fields, "{object}: {found}");
        }
    }

    #[test]
    fn a_key_that_is_known_elsewhere_counts_only_without_a_twin() {
        let judge = Judge { known_keys: ["m", "user"].map(String::from).into(), ..Judge::default() };
        assert_eq!(verdict(&judge, "{m: {user: x}}", None), "m.user");
        assert_eq!(verdict(&judge, "{m: {pw: x}}", None), "key in m");
        assert_eq!(verdict(&judge, "{m: {user: x}}", Some("{m: {}}")), "key in m");
    }

    #[test]
    fn without_a_key_only_placeholders_and_what_differs_are_secret() {
        assert_eq!(verdict(&Judge::of_redacted(), "{a: x, b: *}", None), "b");
        assert_eq!(verdict(&Judge::of_redacted(), "{a: x, b: 1, c: y}", Some("{a: x, b: 2}")), "b");
        assert_eq!(verdict(&Judge::of_redacted(), "{m: {*: x}}", None), "key in m");
    }
}
