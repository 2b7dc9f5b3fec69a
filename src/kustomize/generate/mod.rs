//! Generates Secrets and ConfigMaps from files, as kustomize's generators and KSOPS do.

mod behavior;
mod godotenv;
mod kustomize;
mod secret_from;
mod suffix;

pub use behavior::absorb;
pub use kustomize::{Behavior, Generator, GeneratorOptions, Kind, env_value};
pub use secret_from::SecretFrom;
pub use suffix::{
    has_hash_of_its_values, hash_suffix, hash_suffixes_in, is_hash_suffix, without_hash_suffix,
};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;

/// Gives a generator the plaintext of its files.
pub trait Inputs {
    /// The content of the file at `path`. The extension of `key` can decide the format it is printed in.
    fn file(&self, path: &str, key: &str) -> SecretBytes;
    /// The content of the file at `path`, which the generator will read as dotenv.
    fn env(&self, path: &str) -> Result<SecretBytes>;
    /// Whether `key` can be seen in the file at `path` as it is stored. Any other key may be part of a secret.
    fn shows_key(&self, path: &str, key: &str) -> bool;
}

/// Splits `key=path`. Without a key, the file's name is the key.
pub fn key_and_path(source: &str) -> Result<(&str, &str)> {
    match source.split_once('=') {
        None => Ok((source.rsplit('/').next().unwrap_or(source), source)),
        Some((key, path)) if !key.is_empty() && !path.is_empty() && !path.contains('=') => Ok((key, path)),
        Some(_) => Diagnostic::error(Code::Generator, "an entry of `files` is neither `path` nor `key=path`")
            .fix("use one `=` at most")
            .refuse(),
    }
}
