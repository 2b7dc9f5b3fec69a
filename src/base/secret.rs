//! Holds plaintext and keys in types that are wiped when dropped and cannot be printed by accident.

use std::fmt;
use std::hash::{Hash, Hasher};

use zeroize::Zeroizing;

use super::diagnostic::{Code, Diagnostic, Report};

/// Text that may be plaintext. It has no `Display`, and its `Debug` is masked.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct SecretString(Zeroizing<String>);

/// Bytes that may be plaintext or a key. They have no `Display`, and their `Debug` is masked.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct SecretBytes(Zeroizing<Vec<u8>>);

impl SecretString {
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn into_bytes(mut self) -> SecretBytes {
        std::mem::take(&mut *self.0).into_bytes().into()
    }
}

impl SecretBytes {
    pub fn random(length: usize) -> Result<Self, Report> {
        let mut bytes = Self::from(vec![0; length]);
        getrandom::fill(&mut bytes.0).map_err(|error| {
            Diagnostic::error(Code::System, format!("the system gives no random numbers: {error}"))
                .fix("run this elsewhere")
        })?;
        Ok(bytes)
    }

    pub fn expose(&self) -> &[u8] {
        &self.0
    }

    /// Converts the bytes to text without copying them. Bytes that are not UTF-8 come back as the error.
    pub fn into_string(mut self) -> Result<SecretString, Self> {
        String::from_utf8(std::mem::take(&mut *self.0))
            .map(SecretString::from)
            .map_err(|error| error.into_bytes().into())
    }
}

impl Hash for SecretBytes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.expose().hash(state);
    }
}

impl From<String> for SecretString {
    fn from(text: String) -> Self {
        Self(Zeroizing::new(text))
    }
}

impl From<&str> for SecretString {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Vec<u8>> for SecretBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl From<&[u8]> for SecretBytes {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl<'de> serde::Deserialize<'de> for SecretString {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

impl fmt::Debug for SecretString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretString(***)")
    }
}

impl fmt::Debug for SecretBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretBytes(***)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_output_is_masked() {
        let text = SecretString::from("hunter2");
        assert_eq!(format!("{text:?}"), "SecretString(***)");
        assert_eq!(format!("{:?}", text.into_bytes()), "SecretBytes(***)");
    }
}
