//! Wraps a data key for each master key of a file.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{KeyGroups, KeyKind, Keyring, WrappedKey, shamir};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::secret::SecretBytes;
use crate::yaml::Timestamp;

impl Keyring {
    /// `earlier` has wrapped the same data key, so those of its keys that are still wanted are not asked again.
    pub fn wrap(
        &self,
        data_key: &SecretBytes,
        wanted: &KeyGroups,
        earlier: Option<&KeyGroups>,
    ) -> Result<KeyGroups> {
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.admits_all_of(wanted) && wanted.admits_all_of(earlier))
        {
            return Ok(earlier.clone());
        }
        let (shares, kept) = if wanted.uses_shamir() {
            (shamir::split(data_key, wanted.groups.len(), wanted.threshold)?, HashMap::new())
        } else {
            let keys = earlier.into_iter().flat_map(KeyGroups::keys);
            (vec![data_key.clone()], keys.map(|key| (Recipient::of(key), key)).collect())
        };
        let (mut wrapped, mut faults) = (wanted.clone(), Report::default());
        for (group, share) in wrapped.groups.iter_mut().zip(&shares) {
            for key in group {
                match kept.get(&Recipient::of(key)).map(|old| (*old).clone()) {
                    Some(old) => *key = old,
                    None => drop(faults.collect(self.wrap_for(key, share))),
                }
            }
        }
        faults.or_ok(wrapped)
    }

    fn wrap_for(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<()> {
        let enc = self.source(key.kind).wrap_key(key, bytes).map_err(|failure| {
            Diagnostic::error(Code::Recipients, format!("nothing can be encrypted to {key}: {failure}"))
                .fix("correct that key in .sops.yaml, or what is named for it")
        })?;
        key.fields.insert("enc".to_owned(), enc);
        if key.kind != KeyKind::Age {
            key.fields.insert("created_at".to_owned(), Timestamp::now());
        }
        Ok(())
    }
}

impl KeyGroups {
    /// Whether all who can open a file under `other` can open one under these groups.
    pub fn admits_all_of(&self, other: &Self) -> bool {
        self.threshold <= other.threshold
            && self.uses_shamir() == other.uses_shamir()
            && self.groups.len() >= other.groups.len()
            && self
                .groups
                .iter()
                .zip(&other.groups)
                .all(|(now, before)| Recipient::all_of(now).is_superset(&Recipient::all_of(before)))
    }
}

/// All that decides who can use a key. An AWS policy may depend on the role and on the context.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Recipient<'a> {
    identity: (KeyKind, String),
    role: &'a str,
    profile: &'a str,
    context: &'a BTreeMap<String, String>,
}

impl<'a> Recipient<'a> {
    fn of(key: &'a WrappedKey) -> Self {
        Self {
            identity: key.identity(),
            role: key.field("role"),
            profile: key.field("aws_profile"),
            context: &key.context,
        }
    }

    fn all_of(group: &'a [WrappedKey]) -> BTreeSet<Self> {
        group.iter().map(Self::of).collect()
    }
}
