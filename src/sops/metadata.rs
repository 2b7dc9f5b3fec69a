//! Reads a file's `sops` block: its master keys, its MAC and the rule that says what is encrypted.
//!
//! YAML and JSON nest the block. Dotenv and INI flatten it into keys such as `age__list_0__map_enc`.

use std::collections::BTreeMap;

use super::rule::{RULE_FIELDS, Rule};
use super::token::Token;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::sops::keys::{KeyGroups, KeyKind, WrappedKey};
use crate::yaml::{Node, Scalar, Step, Timestamp};

/// The top-level key that holds the block.
pub const METADATA_KEY: &str = "sops";
/// The release of sops whose format is written.
const WRITTEN_VERSION: &str = "3.13.1";
/// Bounds the master keys of one file, because trying each can cost a gpg process or a network call.
const MAX_KEYS: usize = 1000;
/// Bounds the flat keys of one block. List indexes that the keys skip count too, since they are filled in.
const MAX_FLAT_KEYS: usize = 10 * MAX_KEYS;
const MAX_FLAT_KEY_STEPS: usize = 8;

#[derive(Clone, Debug)]
pub struct Metadata {
    pub key_groups: KeyGroups,
    pub rule: Rule,
    /// The token that holds the MAC. A missing MAC is empty here, and so never matches.
    pub mac: String,
    /// Whether the MAC leaves out the values that are not encrypted.
    pub mac_only_encrypted: bool,
    /// `lastmodified`, in the form that sops uses as additional data when it encrypts the MAC.
    pub last_modified: String,
    /// sops requires `version` and writes it last, so a file without it was probably cut off.
    has_version: bool,
    pub line: u32,
}

impl Metadata {
    /// Metadata of this moment, which has no MAC yet.
    pub(super) fn new(key_groups: KeyGroups, rule: Rule, mac_only_encrypted: bool) -> Self {
        Self {
            key_groups,
            rule,
            mac: String::new(),
            mac_only_encrypted,
            last_modified: Timestamp::now(),
            has_version: true,
            line: 0,
        }
    }

    pub(super) fn has_same_settings(&self, other: &Self) -> bool {
        self.key_groups.digest() == other.key_groups.digest()
            && self.rule.setting() == other.rule.setting()
            && self.mac_only_encrypted == other.mac_only_encrypted
    }

    /// The `sops` block. An `earlier` block with the same settings gets only the MAC and its date.
    pub(super) fn write(&self, earlier: Option<Node>) -> Node {
        let is_new = earlier.is_none();
        let mut block = earlier.unwrap_or_else(|| self.write_settings());
        block.set("lastmodified", Node::string(&*self.last_modified));
        block.set("mac", Node::string(&*self.mac));
        if is_new {
            block.sort_keys();
        }
        block
    }

    fn write_settings(&self) -> Node {
        let mut block = match &self.key_groups.groups[..] {
            [only] => write_keys(only),
            groups => Node::map([
                ("key_groups", Node::list(groups.iter().map(|group| write_keys(group)))),
                ("shamir_threshold", Scalar::plain(self.key_groups.threshold.to_string()).into()),
            ]),
        };
        let (field, pattern) = self.rule.setting();
        block.set(field, Node::string(pattern));
        if self.mac_only_encrypted {
            block.set("mac_only_encrypted", Scalar::plain("true").into());
        }
        block.set("version", Node::string(WRITTEN_VERSION));
        block
    }

    pub fn read(block: &Node) -> Result<Self> {
        let Some(last_modified) = block.text_at(&["lastmodified"]).and_then(Timestamp::parse) else {
            return damaged("`lastmodified` is missing or is no time").line(block.line).refuse();
        };
        let key_groups = read_key_groups(block);
        check_key_groups(&key_groups).map_err(|faults| faults.map(|fault| fault.line(block.line)))?;
        Ok(Self {
            key_groups,
            rule: Rule::read(block)?,
            mac: block.text_at(&["mac"]).unwrap_or_default().to_owned(),
            mac_only_encrypted: block
                .text_at(&["mac_only_encrypted"])
                .is_some_and(|flag| flag.eq_ignore_ascii_case("true")),
            last_modified: last_modified.in_whole_seconds().to_rfc_3339(),
            has_version: block.text_at(&["version"]).is_some(),
            line: block.line,
        })
    }

    /// Looks for damage that shows without a key.
    ///
    /// [`Self::read`] accepts such damage, because not every use of a file needs the damaged field.
    pub fn damage(&self) -> Option<Diagnostic> {
        let cause = if !Token::parse(&self.mac).is_some_and(|token| token.is_well_formed()) {
            "`mac` is missing or is no token"
        } else if !self.has_version {
            "`version` is missing"
        } else if self.key_groups.keys().any(has_incomplete_armor) {
            "a key's `enc` is not whole"
        } else {
            return None;
        };
        Some(damaged(cause).line(self.line))
    }

    /// The keys and values under which dotenv and INI store the nested `block`.
    pub fn flatten(block: &Node) -> BTreeMap<String, String> {
        let mut pairs = BTreeMap::new();
        block.visit(&mut |path, node| {
            let steps = path.iter().enumerate().map(|(depth, step)| match step {
                Step::Key(key) if depth == 0 => (*key).to_owned(),
                Step::Key(key) => format!("__map_{key}"),
                Step::Index(index) => format!("__list_{index}"),
            });
            pairs.extend(node.text().map(|text| (steps.collect(), text.to_owned())));
        });
        pairs
    }

    /// Builds the nested block from keys such as `age__list_0__map_enc`.
    pub fn unflatten<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Node> {
        let mut block = Node::empty_map();
        let mut remaining_keys = MAX_FLAT_KEYS;
        for (key, value) in pairs {
            let Some(slot) = slot_for_flat_key(&mut block, key, &mut remaining_keys) else {
                return damaged("its keys are malformed or too many").refuse();
            };
            *slot = Node::string(value.replace("\\n", "\n"));
        }
        Ok(block)
    }
}

/// Whether `key` is one of the keys in which sops stores its metadata in a dotenv file.
pub fn is_flat_metadata_key(key: &str) -> bool {
    let field = key.strip_prefix("sops_").and_then(|rest| rest.split("__").next()).unwrap_or_default();
    matches!(
        field,
        "mac" | "version" | "lastmodified" | "mac_only_encrypted" | "shamir_threshold" | "key_groups"
    ) || RULE_FIELDS.contains(&field)
        || KeyKind::ALL.iter().any(|kind| kind.list_name() == field)
}

/// The error for a `sops` block that has the defect `cause`.
pub fn damaged(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::DamagedMetadata, format!("the sops metadata is damaged or cut off: {cause}"))
        .fix("restore the file from git")
}

/// age and PGP store the encrypted data key as armored text, so a cut shows as a missing first or last line.
fn has_incomplete_armor(key: &WrappedKey) -> bool {
    key.kind.is_local() && !(key.enc().contains("-----BEGIN") && key.enc().contains("-----END"))
}

/// Finds or creates the node that a flat key names. Returns `None` if the key is malformed or passes a limit.
fn slot_for_flat_key<'a>(block: &'a mut Node, key: &str, remaining_keys: &mut usize) -> Option<&'a mut Node> {
    *remaining_keys = remaining_keys.checked_sub(1)?;
    let steps = split_flat_key(key);
    if steps.len() > MAX_FLAT_KEY_STEPS {
        return None;
    }
    let (field, steps) = steps.split_first()?;
    let mut node = block.slot(field);
    for step in steps {
        if let Some(name) = step.strip_prefix("__map_") {
            node = node.slot(name);
        } else {
            let index = step.strip_prefix("__list_")?.parse().ok()?;
            node = list_slot(node, index, remaining_keys)?;
        }
    }
    Some(node)
}

/// Splits `age__list_0__map_enc` into `age`, `__list_0` and `__map_enc`.
///
/// A bare `__` does not start a step, because a key of a KMS encryption context may contain one.
fn split_flat_key(key: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    let mut start = 0;
    for (at, _) in key.match_indices('_') {
        if key[at..].starts_with("__map_") || key[at..].starts_with("__list_") {
            steps.push(&key[start..at]);
            start = at;
        }
    }
    steps.push(&key[start..]);
    steps
}

/// Finds or creates the item at `index`. Flat keys come in any order, so earlier items are filled with null.
fn list_slot<'a>(node: &'a mut Node, index: usize, remaining_keys: &mut usize) -> Option<&'a mut Node> {
    if !node.is_list() {
        *node = Node::list([]);
    }
    let items = node.items_mut()?;
    if index >= items.len() {
        *remaining_keys = remaining_keys.checked_sub(index - items.len())?;
        items.resize_with(index + 1, Node::null);
    }
    items.get_mut(index)
}

/// Keys that stand directly in the block form a single group, and sops then ignores `key_groups`.
fn read_key_groups(block: &Node) -> KeyGroups {
    let top_level_keys = read_keys(block);
    let groups: Vec<_> = if top_level_keys.is_empty() {
        block.items_at("key_groups").iter().map(read_keys).collect()
    } else {
        vec![top_level_keys]
    };
    let threshold = match block.text_at(&["shamir_threshold"]).and_then(|text| text.parse().ok()) {
        _ if groups.len() <= 1 => 1,
        // Without a threshold, sops needs a key from every group.
        None | Some(0) => groups.len(),
        Some(threshold) => threshold,
    };
    KeyGroups { groups, threshold }
}

fn check_key_groups(key_groups: &KeyGroups) -> Result<()> {
    let key_count = key_groups.keys().count();
    if key_count == 0 {
        return damaged("it lists no key").refuse();
    }
    if key_count > MAX_KEYS {
        return Diagnostic { code: Code::Limit, ..damaged("it lists more than the limit of 1,000 keys") }
            .refuse();
    }
    if key_groups.keys().any(|key| key.enc().is_empty()) {
        return damaged("a key has no `enc`").refuse();
    }
    if key_groups.threshold > key_groups.groups.len() {
        return damaged("`shamir_threshold` is more than its key groups").refuse();
    }
    Ok(())
}

/// Reads the master keys of every kind that `group` lists.
fn read_keys(group: &Node) -> Vec<WrappedKey> {
    let mut keys = Vec::new();
    for kind in KeyKind::ALL {
        // One key past the limit is enough for `check_key_groups` to refuse the file.
        for key in group.items_at(kind.list_name()).iter().take(MAX_KEYS + 1) {
            let context = key.get("context").map(scalar_fields).unwrap_or_default();
            keys.push(WrappedKey { kind, fields: scalar_fields(key), context });
        }
    }
    keys
}

fn write_keys(keys: &[WrappedKey]) -> Node {
    let map = |fields: &BTreeMap<String, String>| {
        Node::map(fields.iter().map(|(name, value)| (&**name, Node::string(&**value))))
    };
    let mut lists = Vec::new();
    for kind in KeyKind::ALL {
        let entry = |key: &WrappedKey| {
            let mut entry = map(&key.fields);
            if !key.context.is_empty() {
                entry.set("context", map(&key.context));
            }
            entry
        };
        let entries: Vec<Node> = keys.iter().filter(|key| key.kind == kind).map(entry).collect();
        if !entries.is_empty() {
            lists.push((kind.list_name(), Node::list(entries)));
        }
    }
    Node::map(lists)
}

/// The entries of `map` whose values are scalars other than null.
fn scalar_fields(map: &Node) -> BTreeMap<String, String> {
    let mut fields = BTreeMap::new();
    for entry in map.entries() {
        if let Some(text) = entry.node.text() {
            fields.insert(entry.key.text().to_owned(), text.to_owned());
        }
    }
    fields
}
