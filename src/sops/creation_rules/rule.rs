//! Reads one creation rule.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::Regex;

use super::master_keys::{self, Fault};
use super::types;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::go_regex;
use crate::sops::keys::{KeyGroups, WrappedKey};
use crate::sops::rule::Rule;
use crate::sops::syntax::DEFAULT_YAML_INDENT;
use crate::yaml::Node;

/// A Shamir share is numbered with one byte, which is never zero.
const MAX_KEY_GROUPS: usize = 255;

/// One rule, with all that sops would use to encrypt by it.
#[derive(Debug)]
pub struct CreationRule {
    /// `.sops.yaml:LINE`, for messages.
    pub place: String,
    pub selection: Rule,
    pub mac_only_encrypted: bool,
    key_groups: Result<Vec<Vec<WrappedKey>>, Fault>,
    /// Zero if the rule gives none.
    shamir_threshold: i64,
    /// `stores.yaml.indent` of the file that holds the rule. Zero if the file gives none.
    yaml_indent: i64,
    paths: Paths,
}

/// An entry of `creation_rules`. It keeps its faults until a path gets as far as them.
pub(super) struct ListedRule {
    paths: Result<Paths>,
    rule: Result<Arc<CreationRule>>,
}

/// The paths that a rule matches.
#[derive(Clone, Debug)]
struct Paths {
    /// The file that holds the rule. A path below its folder is matched from there, and any other path whole.
    config_file: PathBuf,
    regex: Regex,
}

impl ListedRule {
    /// `name` is what messages call `config_file`.
    pub fn read(node: &Node, name: &str, config_file: &Path, yaml_indent: i64) -> Self {
        let at_rule = |fault: Diagnostic| fault.file(name).line(node.line);
        let paths = Paths::read(node, config_file).map_err(|faults| faults.map(at_rule));
        let rule = paths.clone().and_then(|paths| CreationRule::read(node, name, paths, yaml_indent));
        Self { paths, rule: rule.map(Arc::new).map_err(|faults| faults.map(at_rule)) }
    }

    /// The rule, if it matches `path`.
    pub fn for_path(&self, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        let paths = self.paths.as_ref().map_err(Report::clone)?;
        paths.include(path).then(|| self.rule.clone()).transpose()
    }
}

impl Paths {
    fn read(rule: &Node, config_file: &Path) -> Result<Self> {
        match go_regex::compile(types::text(rule, "path_regex")) {
            Some(regex) => Ok(Self { config_file: config_file.to_owned(), regex }),
            None => Diagnostic::error(Code::CreationRule, "`path_regex` is not a valid regular expression")
                .fix("correct it")
                .refuse(),
        }
    }

    fn include(&self, path: &Path) -> bool {
        let relative = self.config_file.parent().and_then(|folder| path.strip_prefix(folder).ok());
        self.regex.is_match(&relative.unwrap_or(path).to_string_lossy())
    }
}

impl CreationRule {
    fn read(node: &Node, file_name: &str, paths: Paths, yaml_indent: i64) -> Result<Self> {
        Ok(Self {
            place: format!("{file_name}:{}", node.line),
            selection: Rule::read(node).map_err(|faults| faults.with_code(Code::CreationRule))?,
            mac_only_encrypted: node.get("mac_only_encrypted").and_then(types::boolean).unwrap_or(false),
            key_groups: master_keys::of_rule(node),
            shamir_threshold: node.get("shamir_threshold").and_then(types::integer).unwrap_or(0),
            yaml_indent,
            paths,
        })
    }

    /// A rule that names no key leaves the keys to sops's command line.
    pub fn names_keys(&self) -> bool {
        !matches!(self.key_groups.as_deref(), Ok([only]) if only.is_empty())
    }

    /// The master keys, as a file that is encrypted by this rule lists them.
    pub fn keys(&self) -> Result<KeyGroups> {
        let groups = self.key_groups.clone().map_err(|fault| self.fault(&fault))?;
        if groups.iter().any(Vec::is_empty) {
            return self.fault("names no key, or has a key group without one").refuse();
        }
        if groups.len() > MAX_KEY_GROUPS {
            return self.fault("has more than 255 key groups").refuse();
        }
        let threshold = match usize::try_from(self.shamir_threshold) {
            // A single group gets the data key whole, whatever the threshold is.
            _ if groups.len() == 1 => 1,
            Ok(0) => groups.len(),
            Ok(threshold) if (2..=groups.len()).contains(&threshold) => threshold,
            _ => {
                let cause = "has a `shamir_threshold` that is not from 2 to the number of its key groups";
                return self.fault(cause).refuse();
            }
        };
        Ok(KeyGroups { groups, threshold })
    }

    /// How many spaces sops indents YAML by.
    pub fn yaml_indent(&self) -> Result<usize> {
        match usize::try_from(self.yaml_indent) {
            Ok(0) => Ok(DEFAULT_YAML_INDENT),
            Ok(indent @ 2..=9) => Ok(indent),
            // go-yaml takes 2 for any number that it cannot use.
            Ok(_) => Ok(2),
            Err(_) => {
                let cause =
                    format!("`stores.yaml.indent` is negative in the file of the rule at {}", self.place);
                Diagnostic::error(Code::CreationRule, cause).fix("write a number from 2 to 9").refuse()
            }
        }
    }

    /// The `.sops.yaml` that holds this rule.
    pub fn file(&self) -> &Path {
        &self.paths.config_file
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.paths.include(path)
    }

    fn fault(&self, cause: &str) -> Diagnostic {
        Diagnostic::error(Code::CreationRule, format!("the rule at {} {cause}", self.place))
            .fix("correct the rule")
    }
}
