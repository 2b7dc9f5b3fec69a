//! Merges who can read a file, and which of its values are encrypted.

use std::collections::HashMap;

use regex::bytes::regex;

use super::{Side, Versions, conflict};
use crate::base::diagnostic::Result;
use crate::sops::encrypt::Settings;
use crate::sops::file::EncryptedFile;
use crate::sops::keys::{Holder, KeyGroups, WrappedKey};
use crate::sops::metadata::Metadata;
use crate::sops::syntax::DEFAULT_YAML_INDENT;

/// Only the base may be missing.
pub fn merge(files: Versions<Option<&EncryptedFile>>, choice: Option<Side>) -> Result<Settings> {
    let metadata = files.map(|file| file?.metadata().next());
    let chosen = || match choice? {
        Side::Ours => metadata.ours,
        Side::Theirs => metadata.theirs,
        Side::Neither => None,
    };
    let rule = |metadata: &Option<&Metadata>| {
        metadata.map(|metadata| (format!("{:?}", metadata.rule.setting()), metadata.mac_only_encrypted))
    };
    let Some(with_rule) =
        metadata.changed_side(|first, second| rule(first) == rule(second)).flatten().or_else(chosen)
    else {
        return conflict("the two sides have different rules for which values are encrypted").refuse();
    };
    let key_groups = key_groups(metadata.map(|metadata| Some(&metadata?.key_groups)))
        .or_else(|| Some(chosen()?.key_groups.clone()));
    let Some(key_groups) = key_groups else {
        return conflict("the two sides have different recipients, and those cannot be merged one by one")
            .refuse();
    };
    let yaml_indent = files.map(|file| indent_of(&file?.bytes));
    let yaml_indent =
        yaml_indent.changed_side(PartialEq::eq).unwrap_or(yaml_indent.ours).unwrap_or(DEFAULT_YAML_INDENT);
    Ok(Settings { key_groups, yaml_indent, ..Settings::from(with_rule) })
}

/// Returns `None` if both sides have changed more than the members of the groups, or if a group would be left empty.
fn key_groups(versions: Versions<Option<&KeyGroups>>) -> Option<KeyGroups> {
    let outline = |groups: &Option<&KeyGroups>| groups.map(|groups| (groups.identities(), groups.threshold));
    if let Some(changed) = versions.changed_side(|first, second| outline(first) == outline(second)) {
        return changed.cloned();
    }
    let versions = Versions { base: versions.base?, ours: versions.ours?, theirs: versions.theirs? };
    let threshold = versions.map(|groups| groups.threshold).changed_side(PartialEq::eq)?;
    let count = versions.base.groups.len();
    if versions.ours.groups.len() != count || versions.theirs.groups.len() != count {
        return None;
    }
    let groups: Vec<_> =
        (0..count).map(|index| group(versions.map(|groups| &groups.groups[index][..]))).collect();
    groups.iter().all(|group| !group.is_empty()).then_some(KeyGroups { groups, threshold })
}

/// Whoever either side has removed is removed, even if the other has spelled that key in a new way.
fn group(keys: Versions<&[WrappedKey]>) -> Vec<WrappedKey> {
    let by_holder =
        keys.map(|keys| keys.iter().map(|key| (key.holder(), key)).collect::<HashMap<Holder, _>>());
    let added_by_them = keys.theirs.iter().filter(|key| !by_holder.ours.contains_key(&key.holder()));
    let merged = keys.ours.iter().chain(added_by_them).filter_map(|key| {
        let holder = key.holder();
        match (by_holder.base.get(&holder), by_holder.ours.get(&holder), by_holder.theirs.get(&holder)) {
            (Some(base), Some(ours), Some(theirs)) => {
                Some(if ours.identity() == base.identity() { *theirs } else { *ours })
            }
            (Some(_), ..) => None,
            (None, ..) => Some(key),
        }
    });
    merged.cloned().collect()
}

/// `.sops.yaml` may be in the middle of the merge too, so the file itself has to tell how it is indented.
fn indent_of(yaml: &[u8]) -> Option<usize> {
    Some(regex!(r"(?m)^sops:\r?\n( {2,9})\w").captures(yaml)?.get(1)?.len())
}
