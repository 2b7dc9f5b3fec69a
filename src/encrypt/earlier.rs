//! Reads the encrypted files that an earlier run wrote into a folder, so that what has not changed keeps its name.

use std::collections::HashMap;
use std::sync::Arc;

use super::encrypter::Encrypter;
use super::folder::Folder;
use super::generated::{EarlierObjects, Generating};
use super::names::HIDDEN_STEM;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::krm::Resource;
use crate::kustomize::generate::{hash_suffix, hash_suffixes_in, without_hash_suffix};
use crate::kustomize::plaintext;
use crate::secrecy::suffix::{EncryptedStrings, Renames, secret_suffixes};
use crate::secrecy::twin::Object;
use crate::sops::{Decrypted, EncryptedFile, Mac, Mode, Opener};
use crate::yaml::{Node, encode_base64};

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
    pub fn use_public_suffixes(
        &self,
        objects: &mut [Object],
        twins: &mut [Object],
        encrypted: &EncryptedStrings,
    ) -> Result<Renames> {
        let mut renames = Renames::default();
        for name in secret_suffixes(objects, twins) {
            let suffix = match self.earlier_suffix(&name.object.node) {
                Some(suffix) => suffix,
                None if encrypted.are_all_values_of(name.twin) => suffix_of(name.twin),
                // Pods must restart when a value changes, and a hash of the values would let anyone test guesses.
                None => hash_suffix(encode_base64(SecretBytes::random(16)?.expose()).expose()),
            };
            renames.add(name.object, name.object.node.name(), suffix.clone());
            renames.add(name.object, name.twin.name(), suffix);
        }
        renames.apply(objects);
        renames.apply(twins);
        Ok(renames)
    }

    /// The suffix that an earlier run gave `resource`, if its values are still the same.
    fn earlier_suffix(&self, resource: &Node) -> Option<String> {
        let (_, opened) = self.by_identity.get(&identity(resource))?;
        let earlier = opened.documents().first()?;
        let has_same_values = ["data", "binaryData", "type"].into_iter().all(|field| {
            match (earlier.get(field), resource.get(field)) {
                (Some(old), Some(new)) => old.has_same_data(new),
                (old, new) => old.is_none() && new.is_none(),
            }
        });
        // The earlier name may be the secret one itself, or have no suffix.
        let may_stay =
            earlier.name() != resource.name() && earlier.name() != without_hash_suffix(earlier.name());
        (has_same_values && may_stay).then(|| suffix_of(earlier))
    }
}

/// The other unit's folder that has the record of `release`, if the release has moved from there to `folder`.
pub fn folder_with_record(
    release: &Generating<'_>,
    folder: &Folder,
    encrypter: &Encrypter<'_>,
) -> Result<Option<Folder>> {
    let has_record =
        |folder: &Folder| folder.earlier.iter().any(|name| name.ends_with(&release.record_file()));
    let Some(output) = encrypter.output.filter(|output| *output != folder.path && !has_record(folder)) else {
        return Ok(None);
    };
    let top = Folder::read(output.to_owned(), encrypter.loader)?;
    let others = top.earlier.iter().filter_map(|name| Folder::read(output.join(name), encrypter.loader).ok());
    Ok(others.into_iter().find(has_record))
}

/// Reads every file of `folder` that an earlier run wrote, plain or encrypted. One that is gone is passed over.
pub fn read_objects(
    folder: &Folder,
    Encrypter { loader, cache, .. }: &Encrypter<'_>,
) -> Result<EarlierObjects> {
    let opener = Opener { cache, mode: Mode::Plaintext, mac: Mac::Ignore, warnings: &Warnings::default() };
    let (mut objects, mut files) = (Vec::new(), Vec::new());
    for path in folder.earlier.iter().map(|name| folder.path.join(name)) {
        if path.is_symlink() || !path.is_file() {
            continue;
        }
        let (name, bytes) = (loader.name(&path), loader.read(&path)?);
        let documents = match EncryptedFile::parse(&name, &bytes)? {
            Some(file) => opener.open(&Arc::new(file))?.documents().to_vec(),
            None => plaintext::parse_manifests(&bytes).map_err(|faults| faults.in_file(&name))?,
        };
        if let Some(node) = documents.into_iter().next() {
            objects.push(Object::from(Arc::new(node)));
            files.push(name);
        }
    }
    Ok(EarlierObjects { objects, files })
}

fn suffix_of(resource: &Node) -> String {
    resource.name().rsplit('-').next().unwrap_or_default().to_owned()
}

fn identity(resource: &Node) -> [String; 4] {
    let id = resource.id();
    [resource.api_version(), id.kind, id.namespace, without_hash_suffix(id.name)].map(str::to_owned)
}
