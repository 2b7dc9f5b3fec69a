//! Reads the creation rules of `.sops.yaml`, which say how sops encrypts a new file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::Regex;

use super::keys::{KeyGroups, KeyKind, WrappedKey};
use super::rule::Rule;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::go_regex;
use crate::base::loader::Loader;
use crate::base::parallel::OnceMap;
use crate::yaml::{self, Node};

pub const FILE_NAME: &str = ".sops.yaml";

/// The fields of a rule or key group that list master keys.
const KEY_FIELDS: [(&str, KeyKind); 8] = [
    ("age", KeyKind::Age),
    ("pgp", KeyKind::Pgp),
    ("kms", KeyKind::Aws),
    ("gcp_kms", KeyKind::Gcp),
    ("hckms", KeyKind::Huawei),
    ("azure_keyvault", KeyKind::Azure),
    ("hc_vault", KeyKind::Vault),
    ("hc_vault_transit_uri", KeyKind::Vault),
];

/// One rule, with all that sops would use to encrypt by it.
#[derive(Debug)]
pub struct CreationRule {
    /// `.sops.yaml:LINE`, for messages.
    pub place: String,
    pub selection: Rule,
    /// The keys, in the order in which the rule lists them. A rule without `key_groups` has one group.
    pub key_groups: Vec<Vec<MasterKey>>,
    pub shamir_threshold: Option<usize>,
    pub mac_only_encrypted: bool,
    folder: PathBuf,
    /// Whether `SOPS_CONFIG` names the rule's file.
    is_named: bool,
    path_regex: Option<Regex>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MasterKey {
    pub kind: KeyKind,
    /// The age recipient, fingerprint, ARN, resource id or URL.
    pub recipient: String,
    pub aws: AwsOptions,
}

/// What an AWS key is used with. All is empty for other kinds of key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AwsOptions {
    pub role: Option<String>,
    pub profile: Option<String>,
    pub context: BTreeMap<String, String>,
}

/// Finds the rule for a file in `SOPS_CONFIG`, or else in the nearest `.sops.yaml` above the file. Each is read once.
pub struct CreationRules<'a> {
    loader: &'a Loader,
    /// The file that `SOPS_CONFIG` names, and its rules.
    named_file: Option<PathBuf>,
    named: Option<RuleList>,
    by_folder: OnceMap<PathBuf, Option<Result<RuleList>>>,
}

type RuleList = Arc<[Arc<CreationRule>]>;

impl<'a> CreationRules<'a> {
    pub fn new(loader: &'a Loader, environment: &Environment) -> Result<Self> {
        let read = |path: PathBuf| {
            // The environment is trusted, so its file may lie outside UNSOPS_ROOT, or be a device such as /dev/null.
            let path = loader.working_dir().join(path);
            let bytes = File::open(&path).and_then(|file| files::read_capped(file, files::MAX_FILE_BYTES));
            let bytes = bytes.map_err(|error| {
                loader.unreadable(&path, &error).fix("correct SOPS_CONFIG, which names it")
            })?;
            let (name, folder) =
                (loader.name(&path), path.parent().and_then(|folder| folder.canonicalize().ok()));
            parse(&bytes, &name, &folder.unwrap_or_default(), true).map_err(|faults| faults.in_file(&name))
        };
        Ok(Self {
            loader,
            named_file: environment
                .path("SOPS_CONFIG")
                .map(|path| files::clean(&loader.working_dir().join(path))),
            named: environment.path("SOPS_CONFIG").map(read).transpose()?,
            by_folder: OnceMap::default(),
        })
    }

    pub fn find(&self, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        let rules = self.seen_from(path.parent().unwrap_or(path)).transpose()?;
        Ok(rules.and_then(|rules| rules.iter().find(|rule| rule.matches(path)).cloned()))
    }

    /// The rule that sops would take if it ran in `folder`, or failing that, the rule nearest to `path`.
    pub fn find_from(&self, folder: &Path, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        for folder in [folder, path.parent().unwrap_or(path), self.loader.working_dir()] {
            let rules = self.seen_from(folder).transpose()?;
            if let Some(rule) = rules.iter().flat_map(|rules| rules.iter()).find(|rule| rule.matches(path)) {
                return Ok(Some(Arc::clone(rule)));
            }
        }
        Ok(None)
    }

    /// The file in which a rule for `path` belongs, and the path that the rule would have to match.
    pub fn place_for_rule(&self, folder: &Path, path: &Path) -> (PathBuf, PathBuf) {
        let existing = folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file());
        let file =
            self.named_file.clone().or(existing).unwrap_or_else(|| self.loader.working_dir().join(FILE_NAME));
        let relative =
            file.parent().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path).to_owned();
        (file, relative)
    }

    /// Whether sops, in the working folder, finds rules of which none matches `path`. It then refuses even to rotate.
    pub fn would_stop_sops(&self, path: &Path) -> bool {
        let rules = self.seen_from(self.loader.working_dir());
        rules.is_some_and(|rules| !rules.is_ok_and(|rules| rules.iter().any(|rule| rule.matches(path))))
    }

    fn seen_from(&self, folder: &Path) -> Option<Result<RuleList>> {
        let mut folders = folder.ancestors().filter(|folder| self.loader.may_read(folder));
        match &self.named {
            Some(rules) => Some(Ok(Arc::clone(rules))),
            None => {
                folders.find_map(|folder| self.by_folder.get_or_init(folder.to_owned(), || self.read(folder)))
            }
        }
    }

    /// The rules of the `.sops.yaml` in `folder`, if there is one.
    fn read(&self, folder: &Path) -> Option<Result<RuleList>> {
        let path = folder.join(FILE_NAME);
        if !path.is_file() {
            return None;
        }
        let name = self.loader.name(&path);
        let bytes = self.loader.resolve(&path).and_then(|real| self.loader.read(&real));
        Some(
            bytes
                .and_then(|bytes| parse(&bytes, &name, folder, false))
                .map_err(|faults| faults.in_file(&name)),
        )
    }
}

fn parse(bytes: &[u8], name: &str, folder: &Path, is_named: bool) -> Result<RuleList> {
    let mut root = yaml::parse(&files::text(bytes)?)?.into_iter().next().unwrap_or_else(Node::null);
    root.resolve_merge_keys();
    root.items_at("creation_rules")
        .iter()
        .map(|rule| CreationRule::read(rule, name, folder, is_named).map(Arc::new))
        .collect()
}

impl CreationRule {
    fn read(node: &Node, file_name: &str, folder: &Path, is_named: bool) -> Result<Self> {
        let compile = |pattern| match go_regex::compile(pattern) {
            Some(regex) => Ok(regex),
            None => Diagnostic::error(Code::CreationRule, "`path_regex` is not a valid regular expression")
                .line(node.line)
                .fix("correct it")
                .refuse(),
        };
        let key_groups = match node.items_at("key_groups") {
            [] => vec![key_group(node)],
            groups => groups.iter().map(key_group).collect(),
        };
        let mac_only_encrypted =
            node.get("mac_only_encrypted").and_then(|flag| flag.as_scalar()?.as_bool_in_yaml_1_1());
        Ok(Self {
            place: format!("{file_name}:{}", node.line),
            selection: Rule::read(node).map_err(|faults| faults.with_code(Code::CreationRule))?,
            key_groups,
            shamir_threshold: node
                .text_at(&["shamir_threshold"])
                .and_then(|threshold| threshold.parse().ok()),
            mac_only_encrypted: mac_only_encrypted.unwrap_or(false),
            folder: folder.to_owned(),
            is_named,
            path_regex: node.text_at(&["path_regex"]).map(compile).transpose()?,
        })
    }

    /// The master keys, as a file that is encrypted by this rule lists them.
    pub fn keys(&self) -> Result<KeyGroups> {
        let fault = |cause: &str| {
            Diagnostic::error(Code::CreationRule, format!("the rule at {} {cause}", self.place))
                .fix("correct the rule")
        };
        let mut groups = Vec::new();
        for listed in &self.key_groups {
            let keys: Option<Vec<WrappedKey>> = listed.iter().map(MasterKey::to_wrapped).collect();
            let mut keys = keys.ok_or_else(|| fault("has an address that does not name a key"))?;
            let mut seen = BTreeSet::new();
            keys.retain(|key| seen.insert((key.fields.clone(), key.context.clone())));
            if keys.is_empty() {
                return fault("names no key, or has a key group without one").refuse();
            }
            groups.push(keys);
        }
        let threshold = match self.shamir_threshold {
            Some(threshold @ 1..) if groups.len() > 1 => threshold,
            _ => groups.len(),
        };
        Ok(KeyGroups { groups, threshold })
    }

    /// A folder in which sops finds this rule. With `SOPS_CONFIG` it does so in the working folder.
    pub fn found_from(&self) -> Option<&Path> {
        if self.is_named { None } else { Some(&self.folder) }
    }

    pub fn matches(&self, path: &Path) -> bool {
        let relative = path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy();
        self.path_regex.as_ref().is_none_or(|pattern| pattern.is_match(&relative))
    }
}

impl MasterKey {
    fn to_wrapped(&self) -> Option<WrappedKey> {
        let mut key = WrappedKey::for_recipient(self.kind, &self.recipient)?;
        for (name, value) in [("role", &self.aws.role), ("aws_profile", &self.aws.profile)] {
            key.fields.extend(value.clone().map(|value| (name.to_owned(), value)));
        }
        key.context.clone_from(&self.aws.context);
        Some(key)
    }
}

/// The keys of a rule or key group. Each field is a comma-separated string, or a list of strings or maps.
fn key_group(group: &Node) -> Vec<MasterKey> {
    let mut keys: Vec<MasterKey> = group.items_at("merge").iter().flat_map(key_group).collect();
    for (field, kind) in KEY_FIELDS {
        let Some(value) = group.get(field) else { continue };
        let entries = if value.is_list() { value.items() } else { std::slice::from_ref(value) };
        for entry in entries {
            let Some(recipients) = recipients(entry) else { continue };
            for recipient in recipients.split([',', '\n']).map(str::trim).filter(|text| !text.is_empty()) {
                keys.push(match kind {
                    KeyKind::Aws => aws_key(recipient, entry, group),
                    _ => MasterKey { kind, recipient: recipient.to_owned(), aws: AwsOptions::default() },
                });
            }
        }
    }
    keys
}

/// The text of an entry, or the same text put together from the fields of a map.
fn recipients(entry: &Node) -> Option<String> {
    let field = |name| entry.text_at(&[name]);
    if let Some(text) = entry.text().or(field("arn")).or(field("resource_id")).or(field("key_id")) {
        return Some(text.to_owned());
    }
    let vault = field("vaultUrl")?.trim_end_matches('/');
    Some(format!("{vault}/keys/{}/{}", field("key")?, field("version").unwrap_or_default()))
}

/// `recipient` is an ARN, which a role's ARN may follow after a `+`.
fn aws_key(recipient: &str, entry: &Node, rule: &Node) -> MasterKey {
    let (arn, joined_role) =
        recipient.split_once('+').map_or((recipient, None), |(arn, role)| (arn, Some(role)));
    let context = entry.get("context").map_or(&[][..], Node::entries).iter();
    let aws = AwsOptions {
        role: joined_role.or(entry.text_at(&["role"])).map(str::to_owned),
        profile: entry.text_at(&["aws_profile"]).or(rule.text_at(&["aws_profile"])).map(str::to_owned),
        context: context
            .filter_map(|pair| Some((pair.key.text().to_owned(), pair.node.text()?.to_owned())))
            .collect(),
    };
    MasterKey { kind: KeyKind::Aws, recipient: arn.to_owned(), aws }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_keeps_its_order_and_all_that_encrypting_needs() {
        let text = "creation_rules:
- mac_only_encrypted: true
  shamir_threshold: 2
  key_groups:
  - {age: [age1z, 'ssh-ed25519 AAAA me@host'], merge: [{pgp: [ab cd]}]}
  - kms: [{arn: key, role: reader, aws_profile: team, context: {app: shop}}]
    azure_keyvault: [{vaultUrl: 'https://v/', key: k, version: '7'}]
- {kms: 'one+writer,two', aws_profile: ops}";
        let rules = parse(text.as_bytes(), FILE_NAME, Path::new("/"), false).unwrap();
        let recipients =
            |group: &[MasterKey]| group.iter().map(|key| key.recipient.clone()).collect::<Vec<_>>();
        let (grouped, flat) = (&rules[0], &rules[1].key_groups[0]);
        assert_eq!((grouped.mac_only_encrypted, grouped.shamir_threshold), (true, Some(2)));
        assert_eq!(recipients(&grouped.key_groups[0]), ["ab cd", "age1z", "ssh-ed25519 AAAA me@host"]);
        assert_eq!(recipients(&grouped.key_groups[1]), ["key", "https://v/keys/k/7"]);
        let context = [("app".to_owned(), "shop".to_owned())].into();
        let expected = AwsOptions { role: Some("reader".into()), profile: Some("team".into()), context };
        assert_eq!(grouped.key_groups[1][0].aws, expected);
        assert_eq!(recipients(flat), ["one", "two"]);
        assert_eq!(
            (flat[0].aws.role.as_deref(), flat[1].aws.profile.as_deref()),
            (Some("writer"), Some("ops"))
        );
    }
}
