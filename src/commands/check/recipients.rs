//! Finds files whose recipients differ from the creation rule that matches them.

use std::collections::BTreeSet;
use std::path::Path;

use super::advice;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::base::loader::Loader;
use crate::sops::creation_rules::CreationRule;
use crate::sops::keys::{KeyKind, WrappedKey};
use crate::sops::{EncryptedFile, Metadata};

type Group = BTreeSet<(KeyKind, String)>;

pub fn check(file: &EncryptedFile, path: &Path, rule: &CreationRule, loader: &Loader) -> Report {
    let finding = |metadata: &Metadata| {
        let (differences, has_removed_key) = differences(metadata, rule)?;
        let format = file.unusual_format().map(|format| format!(" --input-type {format}"));
        let mut commands = vec![format!("sops updatekeys --yes{}", format.unwrap_or_default())];
        let mut then = "";
        if has_removed_key {
            commands.push(file.rotate_command());
            then = ", and then change the secrets";
        }
        let cause = format!("the recipients differ from the rule at {}{differences}", rule.place);
        let fix = format!("run `{}`{then}", advice::under_rule(&commands, path, rule, loader));
        Some(Diagnostic::error(Code::Recipients, cause).line(metadata.line).fix(fix))
    };
    file.metadata().filter_map(finding).collect()
}

/// The differences in words, and whether the file has a key that the rule lacks.
fn differences(metadata: &Metadata, rule: &CreationRule) -> Option<(String, bool)> {
    let stored = &metadata.key_groups;
    let actual: Vec<Group> =
        stored.groups.iter().map(|keys| keys.iter().map(WrappedKey::identity).collect()).collect();
    let wanted: Vec<Group> = rule
        .key_groups
        .iter()
        .map(|keys| keys.iter().map(|key| key.kind.identity(&key.recipient)).collect())
        .collect();
    let [actual_keys, wanted_keys]: [Group; 2] =
        [&actual, &wanted].map(|groups| groups.iter().flatten().cloned().collect());
    let has_same_threshold = actual.len() < 2
        || rule.shamir_threshold.is_none_or(|threshold| threshold == 0 || threshold == stored.threshold);
    // A rule without keys leaves them to sops's command line.
    if wanted_keys.is_empty() || (actual == wanted && has_same_threshold) {
        return None;
    }
    let mut differences = String::new();
    for (label, keys, others) in
        [("missing", &wanted_keys, &actual_keys), ("not in the rule", &actual_keys, &wanted_keys)]
    {
        for (kind, recipient) in keys.difference(others) {
            differences += &format!("\n{label}: {} {recipient:.200}", kind.list_name());
        }
    }
    if differences.is_empty() {
        differences.push_str(", in their groups or threshold");
    }
    Some((differences, !actual_keys.is_subset(&wanted_keys)))
}
