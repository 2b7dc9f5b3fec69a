//! Finds files whose recipients differ from the creation rule that matches them.

use std::collections::BTreeSet;

use super::findings::Findings;
use super::remedy::{Remedy, Step};
use super::selection::{self, ClearValue};
use super::subject::Subject;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::sops::EncryptedFile;
use crate::sops::keys::{Holder, Identity, KeyGroups, WrappedKey};

pub fn check(
    subject: &Subject<'_>,
    file: &EncryptedFile,
    left_in_clear: &[ClearValue<'_>],
    findings: &mut Findings,
) {
    let Some(rule) = subject.rule.filter(|rule| rule.names_keys()) else { return };
    let Some(keys) = findings.collect(rule.keys(), subject.name) else { return };
    for metadata in file.metadata() {
        let stored = &metadata.key_groups;
        let wanted = keys.clone().with_versions_of(stored);
        if stored.identities() == wanted.identities() && stored.threshold == wanted.threshold {
            continue;
        }
        let cause =
            format!("the recipients differ from the rule at {}{}", rule.place, differences(stored, &wanted));
        let finding = Diagnostic::error(Code::Recipients, cause).file(subject.name).line(metadata.line);
        let has_removed_holder = !holders(stored).is_subset(&holders(&wanted));
        let steps = if !updatekeys_gives_threshold(stored, &wanted) {
            match selection::encrypt_again(file, rule, left_in_clear) {
                Ok(step) => vec![step],
                Err(fix) => {
                    findings.add(finding.fix(fix));
                    continue;
                }
            }
        } else if has_removed_holder || is_in_fewer_groups(stored, &wanted) {
            vec![Step::UpdateKeys, Step::Rotate(file.rotate_command())]
        } else {
            vec![Step::UpdateKeys]
        };
        let then = if has_removed_holder { ", and then change the secrets" } else { "" };
        findings.add_with_remedy(
            finding,
            Remedy::for_encrypted(file, steps, subject.sops_config.clone()).then(then),
        );
    }
}

/// `sops updatekeys` ignores the rule's threshold. It keeps the file's, and only caps it at the number of groups.
fn updatekeys_gives_threshold(stored: &KeyGroups, wanted: &KeyGroups) -> bool {
    stored.threshold.min(wanted.groups.len()) == wanted.threshold
}

/// Whether a key has left a group. Its holder still has that group's share in git, even if the key is now in another.
fn is_in_fewer_groups(stored: &KeyGroups, wanted: &KeyGroups) -> bool {
    wanted.groups.len() > 1 && !wanted.admits_all_of(stored)
}

fn holders(key_groups: &KeyGroups) -> BTreeSet<Holder> {
    key_groups.keys().map(WrappedKey::holder).collect()
}

/// The differences in words, as the end of the finding's cause.
fn differences(stored: &KeyGroups, wanted: &KeyGroups) -> String {
    let stored_keys: BTreeSet<Identity> = stored.keys().map(WrappedKey::identity).collect();
    let wanted_keys: BTreeSet<Identity> = wanted.keys().map(WrappedKey::identity).collect();
    if stored_keys == wanted_keys {
        return ", in their groups or threshold".to_owned();
    }
    let missing = wanted_keys.difference(&stored_keys).map(|key| format!("\nmissing: {key}"));
    let extra = stored_keys.difference(&wanted_keys).map(|key| format!("\nnot in the rule: {key}"));
    missing.chain(extra).collect()
}
