//! Uses OpenPGP keys from exported key files, for containers that have no gpg, key ring or HOME.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::OnceLock;

use pgp::composed::{
    ArmorOptions, DecryptionOptions, Deserializable, Message, MessageBuilder, SignedPublicSubKey,
    SignedSecretKey, TheRing,
};
use pgp::crypto::sym::SymmetricKeyAlgorithm;
use pgp::types::{EncryptionKey, Fingerprint, KeyDetails, Password};
use rand::rngs::OsRng;

use super::setting::{SEEMS_A_KEY, is_path};
use super::{Failure, WrappedKey};
use crate::base::files;
use crate::base::secret::SecretBytes;

const ARMOR_START: &str = "-----BEGIN PGP PRIVATE KEY BLOCK-----";
/// A compressed message could expand to any size, but a data key or a share has at most 33 bytes.
const MAX_MESSAGE_BYTES: u64 = 64;

#[derive(Default)]
pub struct KeyFiles {
    secret_keys: OnceLock<Result<Vec<SignedSecretKey>, Failure>>,
}

impl KeyFiles {
    /// `paths` lists the key files, separated as in PATH. Only the first call reads the files.
    pub fn unwrap_key(&self, paths: &OsStr, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        let secret_keys =
            self.secret_keys.get_or_init(|| read_key_files(paths)).as_ref().map_err(Clone::clone)?;
        for secret_key in secret_keys {
            if let Some(bytes) = decrypt(key.enc(), secret_key) {
                return Ok(bytes);
            }
        }
        Err("no key there opens it; export the right one, without a passphrase".to_owned())
    }

    /// Returns `None` if no key in the files has `fingerprint`.
    pub fn wrap_key(
        &self,
        paths: &OsStr,
        fingerprint: &str,
        bytes: &SecretBytes,
    ) -> Result<Option<String>, Failure> {
        let secret_keys =
            self.secret_keys.get_or_init(|| read_key_files(paths)).as_ref().map_err(Clone::clone)?;
        let wanted = fingerprint.trim_end_matches('!').to_lowercase();
        let is_wanted = |own: Fingerprint| format!("{own:x}").ends_with(&wanted);
        for key in secret_keys.iter().map(SignedSecretKey::to_public_key) {
            let may_encrypt = |subkey: &&SignedPublicSubKey| {
                subkey.signatures.iter().any(|signature| {
                    signature.key_flags().encrypt_storage() || signature.key_flags().encrypt_comms()
                })
            };
            let mut subkeys = key.public_subkeys.iter().filter(may_encrypt);
            let message = match subkeys.clone().find(|subkey| is_wanted(subkey.fingerprint())) {
                Some(subkey) => encrypt(bytes, subkey),
                None if !is_wanted(key.fingerprint()) => continue,
                // As in gpg, the newest subkey is taken.
                None => {
                    subkeys.next_back().map_or_else(|| encrypt(bytes, &key), |subkey| encrypt(bytes, subkey))
                }
            };
            return message
                .map(Some)
                .ok_or_else(|| "its key in UNSOPS_PGP_KEY_FILE cannot encrypt".to_owned());
        }
        Ok(None)
    }
}

fn encrypt(bytes: &SecretBytes, key: &impl EncryptionKey) -> Option<String> {
    let mut message = MessageBuilder::from_bytes("", bytes.expose().to_vec())
        .seipd_v1(OsRng, SymmetricKeyAlgorithm::AES256);
    message.encrypt_to_key(OsRng, key).ok()?;
    message.to_armored_string(OsRng, ArmorOptions::default()).ok()
}

fn decrypt(armored_message: &str, key: &SignedSecretKey) -> Option<SecretBytes> {
    let (message, _) = Message::from_string(armored_message).ok()?;
    let no_password = Password::empty();
    // GnuPG 2.5 writes its own kind of authenticated packet, which is not in the OpenPGP standard.
    let decrypt_options = DecryptionOptions::new().enable_gnupg_aead();
    let ring = TheRing {
        secret_keys: vec![key],
        key_passwords: vec![&no_password],
        decrypt_options,
        ..TheRing::default()
    };
    let message = message.decrypt_the_ring(ring, true).ok()?.0.decompress().ok()?;
    files::read_capped(message, MAX_MESSAGE_BYTES).ok().map(SecretBytes::from)
}

fn read_key_files(paths: &OsStr) -> Result<Vec<SignedSecretKey>, Failure> {
    let mut keys = Vec::new();
    for path in std::env::split_paths(paths) {
        keys.extend(read_key_file(&path)?);
    }
    Ok(keys)
}

fn read_key_file(path: &Path) -> Result<Vec<SignedSecretKey>, Failure> {
    if !is_path(path) {
        return Err(format!("it {SEEMS_A_KEY}; write the key to a file, and name that file"));
    }
    let text = std::fs::read_to_string(path)
        .map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
    let not_a_key = || format!("{} is not the output of `gpg --export-secret-keys --armor`", path.display());
    if !text.contains(ARMOR_START) {
        return Err(not_a_key());
    }
    // The parser reads one armored block, but a file may hold several exports, one after the other.
    let mut keys = Vec::new();
    for (start, _) in text.match_indices(ARMOR_START) {
        let (parsed_keys, _) = SignedSecretKey::from_string_many(&text[start..]).map_err(|_| not_a_key())?;
        keys.extend(parsed_keys.filter_map(Result::ok));
    }
    Ok(keys)
}
