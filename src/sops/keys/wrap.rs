//! Wraps a data key for each master key of a file.

use std::collections::HashMap;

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
        let mut wanted = wanted.clone();
        if let Some(earlier) = earlier {
            wanted = wanted.with_versions_of(earlier);
            if wanted.identities() == earlier.identities() && wanted.threshold == earlier.threshold {
                return Ok(earlier.clone());
            }
        }
        let (shares, kept) = if wanted.uses_shamir() {
            (shamir::split(data_key, wanted.groups.len(), wanted.threshold)?, HashMap::new())
        } else {
            let keys = earlier.into_iter().flat_map(KeyGroups::keys);
            (vec![data_key.clone()], keys.map(|key| (key.identity(), key)).collect())
        };
        let mut faults = Report::default();
        for (group, share) in wanted.groups.iter_mut().zip(&shares) {
            for key in group {
                match kept.get(&key.identity()).map(|old| (*old).clone()) {
                    Some(old) => *key = old,
                    None => drop(faults.collect(self.wrap_for(key, share))),
                }
            }
        }
        faults.or_ok(wanted)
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
