//! Encrypts documents as sops does, and keeps as much as it may of the file that they replace.

use std::sync::Arc;

use super::decrypt::decrypt;
use super::file::EncryptedFile;
use super::keys::KeyGroups;
use super::mac::MacHasher;
use super::metadata::{METADATA_KEY, Metadata};
use super::opener::DecryptCache;
use super::reveal::Revealer;
use super::rule::Rule;
use super::seal::{OldTokens, Sealer};
use super::syntax::Syntax;
use super::token::Cipher;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::yaml::Node;

/// How to encrypt a file.
pub struct Settings {
    /// The recipients. Any wrapped data keys in them are ignored.
    pub key_groups: KeyGroups,
    pub rule: Rule,
    pub mac_only_encrypted: bool,
}

impl From<&Metadata> for Settings {
    fn from(metadata: &Metadata) -> Self {
        let Metadata { key_groups, rule, mac_only_encrypted, .. } = metadata.clone();
        Self { key_groups, rule, mac_only_encrypted }
    }
}

/// Returns `documents`, each with its `sops` block. Their comments stay as they are, so none may be secret.
///
/// If nothing differs from `earlier`, the result is that file's documents.
pub fn encrypt(
    mut documents: Vec<Node>,
    syntax: Syntax,
    settings: &Settings,
    earlier: Option<&Arc<EncryptedFile>>,
    cache: &DecryptCache,
) -> Result<Vec<Node>> {
    let keyring = cache.keyring();
    // Whoever has lost the right to read still knows the old data key, so that key is not used again.
    let earlier = earlier.and_then(|file| Some((file, file.metadata().next()?)));
    let earlier = earlier.filter(|(_, metadata)| settings.key_groups.admits_all_of(&metadata.key_groups));
    let data_key = match earlier {
        Some((_, metadata)) => keyring.data_key(&metadata.key_groups)?.bytes,
        None => SecretBytes::random(32)?,
    };
    let cipher = Cipher::new(&data_key).ok_or_else(|| {
        cannot_hold("its data key has the wrong length").fix("delete the file that is there")
    })?;
    let key_groups =
        keyring.wrap(&data_key, &settings.key_groups, earlier.map(|(_, metadata)| &metadata.key_groups))?;
    let mut metadata = Metadata::new(key_groups, settings.rule.clone(), settings.mac_only_encrypted);

    let old_tokens = earlier.map(|(file, _)| OldTokens::of(file, &cipher)).unwrap_or_default();
    let mut sealer = Sealer::new(&cipher, syntax, &metadata, old_tokens);
    documents.iter_mut().enumerate().try_for_each(|(index, document)| sealer.seal(index, document))?;
    let digest = sealer.hasher.digest();

    let unchanged = earlier.filter(|(_, old)| old.has_same_settings(&metadata));
    let stored =
        unchanged.and_then(|(file, _)| file.documents.iter().find_map(|document| document.get(METADATA_KEY)));
    let block = match (stored, unchanged) {
        (Some(stored), Some((_, old))) if MacHasher::is_stored(&digest, old, &cipher) => stored.clone(),
        _ => {
            metadata.mac = cipher.seal(digest.as_bytes(), "str", &metadata.last_modified)?;
            metadata.write(stored.cloned())
        }
    };
    for document in &mut documents {
        // sops puts its block after a document's last comment.
        let mut block = block.clone();
        block.comments_mut().above = std::mem::take(&mut document.comments_mut().below);
        document.set(METADATA_KEY, block);
    }
    check_by_reading(&documents, syntax, cipher)?;
    Ok(documents)
}

/// A file that cannot be opened again would lose its secrets, so each is printed, parsed and verified once.
fn check_by_reading(documents: &[Node], syntax: Syntax, cipher: Cipher) -> Result<()> {
    let read = || {
        let file = EncryptedFile::from_documents(
            "",
            syntax,
            syntax.parse(syntax.print(documents).expose()).ok()?,
            &|_| false,
        );
        let file = file.ok()??;
        decrypt(&file.documents, syntax, file.metadata().next()?, &Revealer::Plaintext(Box::new(cipher))).ok()
    };
    match read() {
        Some(plaintext) if plaintext.matches_mac => Ok(()),
        _ => cannot_hold("it would not pass its own MAC")
            .fix("write its dates and numbers in quotes, as strings")
            .refuse(),
    }
}

pub(super) fn cannot_hold(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("sops's format cannot hold this: {cause}"))
}
