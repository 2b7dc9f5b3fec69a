//! Parses age identities and decrypts with them.
//!
//! Identities that may prompt the user are tried last: first plugins, then keys that have a passphrase.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;
use std::{iter, slice};

use age::armor::ArmoredReader;
use age::{DecryptError, Decryptor, Identity};

use super::prompt::{Prompter, Terminal};
use super::ssh;
use crate::base::files;
use crate::base::secret::SecretBytes;
use crate::sops::keys::{Failure, WrappedKey};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyFormat {
    /// A list of age identities, which may itself be encrypted with a passphrase.
    Age,
    /// One SSH private key.
    Ssh,
}

/// The identities from any number of locations. A location is a variable, a file or a key command.
#[derive(Default)]
pub struct Identities {
    /// The identities that work without a prompt.
    unlocked: Vec<Box<dyn Identity + Send + Sync>>,
    /// For each X25519 recipient, the index of its identity in `unlocked`.
    index_by_recipient: HashMap<String, usize>,
    plugins: Vec<age::plugin::Identity>,
    protected_files: Vec<ProtectedFile>,
    searched_locations: Vec<String>,
}

/// A key file that is encrypted with a passphrase.
struct ProtectedFile {
    location: String,
    format: KeyFormat,
    content: SecretBytes,
    /// A failure is cached too, so that the user is asked for the passphrase only once.
    identities: OnceLock<Result<Identities, Failure>>,
}

impl Identities {
    /// Describes each location that was searched, and what was found there.
    pub fn searched_locations(&self) -> &[String] {
        &self.searched_locations
    }

    pub fn record_search(&mut self, location: &str, outcome: &str) {
        self.searched_locations.push(format!("{location} ({outcome})"));
    }

    pub fn add_file(&mut self, location: &str, format: KeyFormat, path: &Path) {
        // `files::Loader` reads only regular files, but users often pass a key through a pipe.
        match File::open(path).and_then(|file| files::read_capped(file, files::MAX_FILE_BYTES)) {
            Ok(content) => self.add(location, format, content.into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound && path.is_relative() => {
                // The path may be a key that was put in the wrong variable, so only the folder is shown.
                let outcome = format!(
                    "no such file in {}; kustomize runs a function in its kustomization's folder, so use an absolute path",
                    std::path::absolute(".").unwrap_or_default().display()
                );
                self.record_search(location, &outcome)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.record_search(location, "no such file")
            }
            Err(error) => self.record_search(location, &error.kind().to_string()),
        }
    }

    pub fn add(&mut self, location: &str, format: KeyFormat, content: SecretBytes) {
        match format {
            KeyFormat::Age => self.add_age_keys(location, content),
            KeyFormat::Ssh => self.add_ssh_key(location, content),
        }
    }

    fn add_age_keys(&mut self, location: &str, content: SecretBytes) {
        let start = content.expose().trim_ascii_start();
        if start.starts_with(b"age-encryption.org/") || start.starts_with(b"-----BEGIN AGE") {
            self.add_protected_file(location, KeyFormat::Age, content);
        } else {
            let summary = self.add_identity_list(&content);
            self.record_search(location, &summary);
        }
    }

    fn add_ssh_key(&mut self, location: &str, content: SecretBytes) {
        match ssh::parse(content.expose()) {
            Some(age::ssh::Identity::Encrypted(_)) => {
                self.add_protected_file(location, KeyFormat::Ssh, content)
            }
            Some(key @ age::ssh::Identity::Unencrypted(_)) => {
                self.unlocked.push(Box::new(key));
                self.record_search(location, "1 identity");
            }
            _ => self.record_search(location, "not an Ed25519 or RSA key that age can use"),
        }
    }

    fn add_protected_file(&mut self, location: &str, format: KeyFormat, content: SecretBytes) {
        self.record_search(location, "protected by a passphrase");
        self.protected_files.push(ProtectedFile {
            location: location.to_owned(),
            format,
            content,
            identities: OnceLock::new(),
        });
    }

    /// Adds the identities of an unencrypted age key file, and returns a summary such as "2 identities".
    fn add_identity_list(&mut self, content: &SecretBytes) -> String {
        let text = files::decode(content.expose()).unwrap_or_default();
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let mut count = 0;
        let mut has_other_text = false;
        for word in lines.flat_map(str::split_whitespace) {
            if let Ok(identity) = word.parse::<age::x25519::Identity>() {
                self.index_by_recipient.insert(identity.to_public().to_string(), self.unlocked.len());
                self.unlocked.push(Box::new(identity));
            } else if let Ok(identity) = word.parse::<age::pq::Identity>() {
                self.unlocked.push(Box::new(identity));
            } else if let Ok(identity) = word.parse::<age::plugin::Identity>() {
                self.plugins.push(identity);
            } else {
                has_other_text = true;
                continue;
            }
            count += 1;
        }
        let noun = if count == 1 { "identity" } else { "identities" };
        let suffix = if has_other_text { ", and text that is no identity" } else { "" };
        format!("{count} {noun}{suffix}")
    }

    pub fn has_identity_for(&self, recipient: &str) -> bool {
        self.index_by_recipient.contains_key(recipient)
    }

    /// Tries the identities on `key`, and adds whatever goes wrong to `failures`.
    pub fn unwrap_key(
        &self,
        key: &WrappedKey,
        prompter: &Prompter,
        failures: &mut Vec<Failure>,
    ) -> Option<SecretBytes> {
        if let Some(bytes) = self.unwrap_with_unlocked(key, failures) {
            return Some(bytes);
        }
        for identity in &self.plugins {
            if let Some(bytes) = unwrap_with_plugin(identity, key, prompter, failures) {
                return Some(bytes);
            }
        }
        self.unwrap_with_protected_files(key, prompter, failures)
    }

    /// The identity for the key's `recipient` goes first. The others follow, because that field can be wrong.
    fn unwrap_with_unlocked(&self, key: &WrappedKey, failures: &mut Vec<Failure>) -> Option<SecretBytes> {
        let matching =
            self.index_by_recipient.get(&key.recipient()).and_then(|&index| self.unlocked.get(index));
        let identities = matching.into_iter().chain(&self.unlocked);
        unwrap_with(identities.map(|identity| identity.as_ref() as &dyn Identity), key, failures)
    }

    fn unwrap_with_protected_files(
        &self,
        key: &WrappedKey,
        prompter: &Prompter,
        failures: &mut Vec<Failure>,
    ) -> Option<SecretBytes> {
        for file in self.protected_files.iter().filter(|file| file.may_hold_key_of(&key.recipient())) {
            match file.identities.get_or_init(|| file.unlock(prompter)) {
                Ok(identities) => {
                    if let Some(bytes) = identities.unwrap_key(key, prompter, failures) {
                        return Some(bytes);
                    }
                }
                Err(failure) => failures.push(format!("{}: {failure}", file.location)),
            }
        }
        None
    }
}

impl ProtectedFile {
    /// The user is asked to unlock a file only if that could help. An SSH key shows its public half while it is locked.
    fn may_hold_key_of(&self, recipient: &str) -> bool {
        if self.format == KeyFormat::Age {
            return !recipient.starts_with("ssh-");
        }
        #[expect(deprecated, reason = "nothing is encrypted to this recipient")]
        let public_key = ssh::parse(self.content.expose()).map(age::ssh::Recipient::try_from);
        // A recipient may end in a comment.
        matches!(public_key, Some(Ok(key)) if recipient.split_whitespace().take(2).eq(key.to_string().split(' ')))
    }

    fn unlock(&self, prompter: &Prompter) -> Result<Identities, Failure> {
        let mut identities = Identities::default();
        let content = self.content.expose();
        if let Some(age::ssh::Identity::Encrypted(key)) = ssh::parse(content) {
            let key = prompter.unlock(&self.location, |passphrase| key.decrypt(passphrase).ok())?;
            identities.unlocked.push(Box::new(age::ssh::Identity::from(key)));
        } else {
            let list = prompter.unlock(&self.location, |passphrase| {
                let identity = age::scrypt::Identity::new(passphrase);
                decrypt(content.trim_ascii_start(), iter::once(&identity as &dyn Identity)).ok()
            })?;
            identities.add_identity_list(&list);
        }
        Ok(identities)
    }
}

fn unwrap_with_plugin(
    identity: &age::plugin::Identity,
    key: &WrappedKey,
    prompter: &Prompter,
    failures: &mut Vec<Failure>,
) -> Option<SecretBytes> {
    let name = identity.plugin();
    let Ok(plugin) = age::plugin::IdentityPluginV1::new(name, slice::from_ref(identity), Terminal) else {
        failures.push(format!("`age-plugin-{name}` is not on PATH"));
        return None;
    };
    let _guard = prompter.lock_for_plugin();
    unwrap_with(iter::once(&plugin as &dyn Identity), key, failures)
}

fn unwrap_with<'a>(
    identities: impl Iterator<Item = &'a dyn Identity>,
    key: &WrappedKey,
    failures: &mut Vec<Failure>,
) -> Option<SecretBytes> {
    match decrypt(key.enc().trim().as_bytes(), identities) {
        Ok(bytes) => return Some(bytes),
        Err(DecryptError::NoMatchingKeys) => {}
        Err(DecryptError::Plugin(_)) => failures.push("an age plugin refused it".to_owned()),
        Err(_) => failures.push("its `enc` is damaged, or an age plugin failed".to_owned()),
    }
    None
}

fn decrypt<'a>(
    ciphertext: &[u8],
    identities: impl Iterator<Item = &'a dyn Identity>,
) -> Result<SecretBytes, DecryptError> {
    let decryptor = Decryptor::new_buffered(ArmoredReader::new(ciphertext))?;
    let mut plaintext = Vec::new();
    decryptor.decrypt(identities)?.read_to_end(&mut plaintext)?;
    Ok(plaintext.into())
}
