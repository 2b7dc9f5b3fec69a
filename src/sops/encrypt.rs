//! Encrypts documents as sops does, and keeps as much as it may of the file that they replace.

use std::collections::HashSet;

use super::comments::CommentSealer;
use super::decrypt::matches_mac;
use super::file::EncryptedFile;
use super::keys::KeyGroups;
use super::mac::is_stored_mac;
use super::metadata::{METADATA_KEY, Metadata};
use super::opener::DecryptCache;
use super::reveal::Revealer;
use super::rule::Rule;
use super::seal::{OldTokens, Secrets, cannot_hold};
use super::syntax::{DEFAULT_YAML_INDENT, Syntax};
use super::token::Cipher;
use crate::base::diagnostic::Result;
use crate::base::secret::{SecretBytes, SecretString};
use crate::yaml::Node;

/// How to encrypt a file.
pub struct Settings {
    /// The recipients. Any wrapped data keys in them are ignored.
    pub key_groups: KeyGroups,
    pub rule: Rule,
    pub mac_only_encrypted: bool,
    pub yaml_indent: usize,
}

impl From<&Metadata> for Settings {
    fn from(metadata: &Metadata) -> Self {
        let Metadata { key_groups, rule, mac_only_encrypted, .. } = metadata.clone();
        Self { key_groups, rule, mac_only_encrypted, yaml_indent: DEFAULT_YAML_INDENT }
    }
}

/// The file that is being replaced. Its role decides whether its data key may protect a new secret.
#[derive(Clone, Copy)]
pub enum Earlier<'a> {
    /// A source that is edited in place keeps its data key, as under `sops edit`.
    Source(&'a EncryptedFile),
    /// An output file keeps its data key only while it gains no secret. We cannot know who has seen that key:
    /// `sops updatekeys` removes a recipient and leaves the key as it is.
    Output(&'a EncryptedFile),
}

/// What becomes of the comments in the documents.
#[derive(Clone, Copy)]
pub enum Comments<'a> {
    /// They stay as they are, so none may be secret.
    Kept,
    /// They are encrypted as sops would, and so is any that is not among those that are `readable` already.
    Sealed { readable: &'a HashSet<&'a str> },
}

/// An encrypted file that has been read back and has passed its MAC.
pub struct Encrypted {
    /// Each has its `sops` block.
    pub documents: Vec<Node>,
    /// The documents as sops would print them.
    pub text: SecretString,
}

/// What is kept of an earlier file.
struct Kept<'a> {
    file: &'a EncryptedFile,
    metadata: &'a Metadata,
    data_key: SecretBytes,
    tokens: OldTokens<'a>,
}

/// Encrypts `documents`. If nothing differs from `earlier`, the result is that file's documents.
pub fn encrypt(
    mut documents: Vec<Node>,
    syntax: Syntax,
    settings: &Settings,
    earlier: Option<Earlier<'_>>,
    comments: Comments<'_>,
    cache: &DecryptCache,
) -> Result<Encrypted> {
    let secrets = Secrets::take_from(&mut documents, syntax, &settings.rule, settings.mac_only_encrypted)?;
    let mut kept = match earlier {
        Some(earlier) => keep(earlier, &secrets, settings, cache)?,
        None => None,
    };
    let data_key = match &kept {
        Some(kept) => kept.data_key.clone(),
        None => SecretBytes::random(32)?,
    };
    let cipher = cipher_for(&data_key)?;
    let old_key_groups = kept.as_ref().map(|kept| &kept.metadata.key_groups);
    let key_groups = cache.keyring().wrap(&data_key, &settings.key_groups, old_key_groups)?;
    let metadata = Metadata::new(key_groups, settings.rule.clone(), settings.mac_only_encrypted);

    let digest = secrets.seal(&cipher, kept.as_mut().map(|kept| &mut kept.tokens))?;
    let block = metadata_block(metadata, &digest, &cipher, kept)?;
    for document in &mut documents {
        if let Comments::Sealed { readable } = comments {
            CommentSealer { cipher: &cipher, matcher: settings.rule.matcher(), syntax, readable }
                .seal(document)?;
        }
        // sops puts its block after a document's last comment.
        let mut block = block.clone();
        block.comments_mut().above = std::mem::take(&mut document.comments_mut().below);
        document.set(METADATA_KEY, block);
    }

    // A file that cannot be opened again would lose its secrets, so each is parsed and verified once.
    let text = syntax.print_indented(&documents, settings.yaml_indent);
    if passes_mac(text.expose(), syntax, cipher) != Some(true) {
        return cannot_hold("it would not pass its own MAC")
            .fix("write its dates and numbers in quotes, as strings")
            .refuse();
    }
    Ok(Encrypted { documents, text })
}

/// Returns `None` if the file needs a new data key.
fn keep<'a>(
    earlier: Earlier<'a>,
    secrets: &Secrets<'_>,
    settings: &Settings,
    cache: &DecryptCache,
) -> Result<Option<Kept<'a>>> {
    let (Earlier::Source(file) | Earlier::Output(file)) = earlier;
    let Some(metadata) = file.metadata().next() else { return Ok(None) };
    // Whoever has lost the right to read still knows the old data key.
    if !settings.key_groups.admits_all_of(&metadata.key_groups) {
        return Ok(None);
    }
    let data_key = cache.keyring().data_key(&metadata.key_groups)?.bytes;
    let tokens = OldTokens::of(file, &cipher_for(&data_key)?);
    if matches!(earlier, Earlier::Output(_)) && !secrets.are_all_in(&tokens) {
        return Ok(None);
    }
    Ok(Some(Kept { file, metadata, data_key, tokens }))
}

fn cipher_for(data_key: &SecretBytes) -> Result<Cipher> {
    match Cipher::new(data_key) {
        Some(cipher) => Ok(cipher),
        None => {
            cannot_hold("its data key has the wrong length").fix("delete the file that is there").refuse()
        }
    }
}

/// The earlier file's `sops` block if neither the settings nor the MAC have changed, and otherwise a new one.
fn metadata_block(
    mut metadata: Metadata,
    digest: &str,
    cipher: &Cipher,
    kept: Option<Kept<'_>>,
) -> Result<Node> {
    let mut stored = None;
    if let Some(kept) = kept.filter(|kept| kept.metadata.has_same_settings(&metadata)) {
        stored = kept.file.documents.iter().find_map(|document| document.get(METADATA_KEY));
        if let Some(block) = stored
            && is_stored_mac(digest, kept.metadata, cipher)
        {
            return Ok(block.clone());
        }
    }
    metadata.mac = cipher.seal(digest.as_bytes(), "str", &metadata.last_modified)?;
    Ok(metadata.write(stored.cloned()))
}

/// Returns `None` if `text` does not even parse and decrypt.
fn passes_mac(text: &str, syntax: Syntax, cipher: Cipher) -> Option<bool> {
    let file = EncryptedFile::from_documents("", syntax, syntax.parse(text).ok()?, &|_| false).ok()??;
    let revealer = Revealer::Plaintext(Box::new(cipher));
    Some(matches_mac(&file.documents, syntax, file.metadata().next()?, &revealer))
}
