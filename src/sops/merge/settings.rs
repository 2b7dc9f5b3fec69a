//! Merges who can read a file, and which of its values are encrypted.

use std::collections::{HashMap, HashSet};

use regex::bytes::regex;

use super::{Side, Versions, refusal};
use crate::base::diagnostic::Result;
use crate::base::text::shell_path;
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
    let take = || {
        let file = shell_path(files.ours.map_or("", |ours| &ours.name));
        format!("choose one by `unsops merge --take ours {file}` or `unsops merge --take theirs {file}`")
    };
    let has_same_rule = |first: &Option<&Metadata>, second: &Option<&Metadata>| {
        first.zip(*second).is_some_and(|(first, second)| {
            first.rule.setting() == second.rule.setting()
                && first.mac_only_encrypted == second.mac_only_encrypted
        })
    };
    let Some(with_rule) = metadata.resolve(has_same_rule).flatten().or_else(chosen) else {
        return refusal("the two sides have different rules for which values are encrypted")
            .fix(take())
            .refuse();
    };
    let versions = metadata.map(|metadata| Some(&metadata?.key_groups));
    let Some(mut key_groups) = key_groups(versions).or_else(|| Some(chosen()?.key_groups.clone())) else {
        return refusal("the two sides have different recipients, and those cannot be merged one by one")
            .fix(take())
            .refuse();
    };
    // Even a chosen side loses them, or they could read the new secrets of the side that has removed them.
    let removed = removed_holders(versions);
    key_groups.groups.iter_mut().for_each(|group| group.retain(|key| !removed.contains(&key.holder())));
    if key_groups.groups.iter().any(Vec::is_empty) {
        return refusal("without the recipients that either side has removed, a key group would be empty")
            .fix("add a recipient on one side with `sops updatekeys`, commit that, and merge again")
            .refuse();
    }
    let yaml_indent = files.map(|file| indent_of(&file?.bytes));
    let yaml_indent =
        yaml_indent.resolve(PartialEq::eq).unwrap_or(yaml_indent.ours).unwrap_or(DEFAULT_YAML_INDENT);
    Ok(Settings { key_groups, yaml_indent, ..Settings::from(with_rule) })
}

/// Those whom the base has and a side has not, in any group.
fn removed_holders(versions: Versions<Option<&KeyGroups>>) -> HashSet<Holder> {
    let holders = |groups: Option<&KeyGroups>| {
        groups.iter().flat_map(|groups| groups.keys()).map(WrappedKey::holder).collect()
    };
    let Versions::<HashSet<Holder>> { base, ours, theirs } = versions.map(holders);
    base.into_iter().filter(|holder| !ours.contains(holder) || !theirs.contains(holder)).collect()
}

/// Returns `None` if both sides have made a change, and one has done more than add and remove recipients.
fn key_groups(versions: Versions<Option<&KeyGroups>>) -> Option<KeyGroups> {
    let outline = |groups: &Option<&KeyGroups>| groups.map(|groups| (groups.identities(), groups.threshold));
    if let Some(changed) = versions.resolve(|first, second| outline(first) == outline(second)) {
        return changed.cloned();
    }
    let versions = Versions { base: versions.base?, ours: versions.ours?, theirs: versions.theirs? };
    let threshold = versions.map(|groups| groups.threshold).resolve(PartialEq::eq)?;
    // Groups are known only by their positions, so those must mean the same in each version.
    let Versions { base, ours, theirs } = versions;
    if [ours, theirs]
        .iter()
        .any(|side| side.groups.len() != base.groups.len() || has_moved_a_holder(base, side))
    {
        return None;
    }
    let groups = (0..base.groups.len()).map(|index| group(versions.map(|groups| &groups.groups[index][..])));
    Some(KeyGroups { groups: groups.collect(), threshold })
}

fn has_moved_a_holder(base: &KeyGroups, side: &KeyGroups) -> bool {
    let places = |groups: &KeyGroups| -> HashSet<(Holder, usize)> {
        groups
            .groups
            .iter()
            .zip(0..)
            .flat_map(|(keys, index)| keys.iter().map(move |key| (key.holder(), index)))
            .collect()
    };
    let (known, before): (HashSet<Holder>, _) = (base.keys().map(WrappedKey::holder).collect(), places(base));
    places(side).difference(&before).any(|(holder, _)| known.contains(holder))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sops::keys::KeyKind;

    /// Each letter is a recipient, and each word a group.
    fn groups(words: &str) -> KeyGroups {
        let key = |letter: char| WrappedKey::new(KeyKind::Age, &[("recipient", &letter.to_string())]);
        let groups: Vec<Vec<_>> = words.split(' ').map(|word| word.chars().map(key).collect()).collect();
        KeyGroups { threshold: groups.len(), groups }
    }

    #[test]
    fn recipients_are_merged_only_while_the_groups_keep_their_places() {
        for (base, ours, theirs, expected, removed) in [
            ("ab", "abc", "abd", Some("abcd"), 0),
            ("abc", "ab", "acd", Some("ad"), 2),
            ("ab cd", "ab cde", "a cd", Some("a cde"), 1),
            ("ab cd", "cd ab", "ab cd", Some("cd ab"), 0),
            ("ab cd", "cd ab", "a cd", None, 1),
            ("ab cd", "a bcd", "ab cde", None, 0),
            ("abc", "ab bc", "ac", None, 1),
        ] {
            let versions = Versions { base, ours, theirs }.map(groups);
            let versions = versions.as_ref().map(Some);
            let described = |groups: KeyGroups| groups.describe();
            assert_eq!(
                key_groups(versions).map(described),
                expected.map(groups).map(described),
                "{ours}, {theirs}"
            );
            assert_eq!(removed_holders(versions).len(), removed, "{ours}, {theirs}");
        }
    }
}
