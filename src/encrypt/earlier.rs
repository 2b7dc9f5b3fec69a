//! Reads the encrypted files that an earlier run wrote into a folder, so that what has not changed keeps its name.

use std::collections::HashMap;
use std::sync::Arc;

use super::encrypter::Encrypter;
use super::folder::Folder;
use super::names::HIDDEN_STEM;
use crate::base::warnings::Warnings;
use crate::krm::Resource;
use crate::kustomize::generate::{hash_suffix, hash_suffixes_in, without_hash_suffix};
use crate::secrecy::suffix::{Renames, SecretSuffix, secret_suffixes};
use crate::secrecy::twin::Object;
use crate::sops::{Decrypted, EncryptedFile, Mac, Mode, Opener};
use crate::yaml::Node;

#[derive(Default)]
pub struct EarlierFiles {
    pub by_name: HashMap<String, Arc<EncryptedFile>>,
    /// The files whose names do not follow from the render alone, decrypted. Each comes with its name.
    by_identity: HashMap<[String; 4], (String, Arc<Decrypted>)>,
}

impl EarlierFiles {
    /// A file that is damaged has nothing to keep, and is simply written again.
    pub fn read(folder: &Folder, Encrypter { loader, cache, .. }: &Encrypter<'_>) -> Self {
        let opener =
            Opener { cache, mode: Mode::Plaintext, mac: Mac::Ignore, warnings: &Warnings::default() };
        let mut earlier = Self::default();
        for name in &folder.earlier {
            let path = folder.path.join(name);
            let bytes = if path.is_symlink() { Vec::new() } else { loader.read(&path).unwrap_or_default() };
            let Ok(Some(file)) = EncryptedFile::parse(&loader.name(&path), &bytes) else { continue };
            let file = Arc::new(file);
            if (name.starts_with(HIDDEN_STEM) || hash_suffixes_in(name).next().is_some())
                && let Ok(opened) = opener.open(&file)
                && let Some(resource) = opened.documents().first()
            {
                earlier.by_identity.insert(identity(resource), (name.clone(), opened));
            }
            earlier.by_name.insert(name.clone(), file);
        }
        earlier
    }

    /// The name of the file that held `resource`, if that name hid which resource it is.
    pub fn hidden_name_of(&self, resource: &Node) -> Option<&String> {
        self.by_identity
            .get(&identity(resource))
            .map(|(name, _)| name)
            .filter(|name| name.starts_with(HIDDEN_STEM))
    }

    /// Gives each generated name a suffix that tells nothing of its secrets, in the objects and in their twins.
    pub fn use_public_suffixes(&self, objects: &mut [Object], twins: &mut [Object]) {
        let mut renames = Renames::default();
        for name in secret_suffixes(objects, twins) {
            let suffix = self.suffix_for(&name);
            renames.add(name.object, name.object.node.name(), suffix.clone());
            renames.add(name.object, name.twin.name(), suffix);
        }
        renames.apply(objects);
        renames.apply(twins);
    }

    /// The suffix to write in place of a secret one. Like that one, it changes exactly when the values change.
    fn suffix_for(&self, SecretSuffix { object, twin }: &SecretSuffix<'_>) -> String {
        let suffix_of = |resource: &Node| resource.name().rsplit('-').next().unwrap_or_default().to_owned();
        let Some((_, opened)) = self.by_identity.get(&identity(&object.node)) else { return suffix_of(twin) };
        let Some(earlier) = opened.documents().first() else { return suffix_of(twin) };
        let has_same_values = ["data", "binaryData", "type"].into_iter().all(|field| {
            match (earlier.get(field), object.node.get(field)) {
                (Some(old), Some(new)) => old.has_same_data(new),
                (old, new) => old.is_none() && new.is_none(),
            }
        });
        // The earlier name may be the secret one itself, or have no suffix.
        let may_stay =
            earlier.name() != object.node.name() && earlier.name() != without_hash_suffix(earlier.name());
        if has_same_values && may_stay {
            suffix_of(earlier)
        } else if earlier.name() == twin.name() {
            // A value from a plain file has changed, and the twin's name has not. A hash of the earlier ciphertext
            // gives a new name, so that pods restart.
            hash_suffix(&String::from_utf8_lossy(&opened.file().bytes))
        } else {
            suffix_of(twin)
        }
    }
}

fn identity(resource: &Node) -> [String; 4] {
    let id = resource.id();
    [resource.api_version(), id.kind, id.namespace, without_hash_suffix(id.name)].map(str::to_owned)
}
