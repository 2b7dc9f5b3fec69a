//! Finds, parses and decrypts tokens.
//!
//! A token is what sops writes in place of an encrypted value: `ENC[AES256_GCM,data:…,iv:…,tag:…,type:…]`.

use std::sync::LazyLock;

use aes_gcm::AesGcm;
use aes_gcm::aead::consts::{U12, U16, U32};
use aes_gcm::aead::{AeadInOut, KeyInit, Nonce, Tag};
use aes_gcm::aes::Aes256;
use base64::Engine;
use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem::{self, Finder};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::yaml::Node;

const PREFIX: &str = "ENC[AES256_GCM,data:";

/// A parsed token. Its `data`, `iv` and `tag` are still in base64.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// The whole token, from `ENC[` to `]`.
    pub text: &'a str,
    data: &'a str,
    iv: &'a str,
    tag: &'a str,
    /// The token's `type`, such as `str`, `int` or `comment`.
    pub kind: &'a str,
}

impl<'a> Token<'a> {
    /// Parses the token that `text` starts with. Like sops, this ignores whatever follows the token.
    pub fn parse(text: &'a str) -> Option<Self> {
        let rest = text.strip_prefix(PREFIX)?;
        let (data, rest) = split_field(rest, ",iv:")?;
        let (iv, rest) = split_field(rest, ",tag:")?;
        let (tag, rest) = split_field(rest, ",type:")?;
        let (kind, rest) = split_field(rest, "]")?;
        Some(Self { text: &text[..text.len() - rest.len()], data, iv, tag, kind })
    }

    /// Whether the fields have lengths that encryption can produce: whole base64 for the data, a nonce of
    /// 12, 16 or 32 bytes, and a tag of 16 bytes.
    pub fn is_well_formed(&self) -> bool {
        self.data.len().is_multiple_of(4) && matches!(self.iv.len(), 16 | 24 | 44) && self.tag.len() == 24
    }

    pub fn is_comment(&self) -> bool {
        self.kind == "comment"
    }
}

/// In a list, sops stores an encrypted comment as one more item.
pub fn is_encrypted_comment(item: &Node) -> bool {
    item.text().and_then(Token::parse).is_some_and(|token| token.is_comment())
}

/// Splits `text` into the non-empty field that it starts with, and what follows that field's `terminator`.
#[inline]
fn split_field<'a>(text: &'a str, terminator: &str) -> Option<(&'a str, &'a str)> {
    let (field, rest) = text.split_at(text.bytes().position(|byte| !is_base64(byte))?);
    if field.is_empty() {
        return None;
    }
    Some((field, rest.strip_prefix(terminator)?))
}

fn is_base64(byte: u8) -> bool {
    // Ciphertext is random, so the processor would mispredict range checks on it. A table needs no branch.
    const ALPHABET: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 128 {
            table[byte as usize] = u8::is_ascii_alphanumeric(&byte) || matches!(byte, b'+' | b'/' | b'=');
            byte += 1;
        }
        table
    };
    ALPHABET[usize::from(byte)]
}

/// Whether `bytes` contain the start of a token, in UTF-8 or UTF-16. This is much cheaper than parsing.
pub fn mentions_token(bytes: &[u8]) -> bool {
    // Nearly every string passes through here, and building a finder costs more than one short search.
    static UTF8_FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("ENC[AES256_GCM,"));
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_utf16 {
        memmem::find(bytes, b"E\0N\0C\0[\0A\0E\0S").is_some()
    } else {
        UTF8_FINDER.find(bytes).is_some()
    }
}

/// Finds each whole or damaged token in `text`, and yields its offset and its text.
///
/// Prose that only mentions a token, such as `ENC[AES256_GCM,data:...]`, is skipped.
pub fn ciphertext_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // A search for one byte needs no setup, and `[` is the rarest byte of the prefix.
    memchr::memchr_iter(b'[', text.as_bytes()).filter_map(|bracket| {
        let start = bracket.checked_sub("ENC".len())?;
        if !text.as_bytes()[start..].starts_with(PREFIX.as_bytes()) {
            return None;
        }
        let ciphertext = match Token::parse(&text[start..]) {
            Some(token) => token.text,
            None => damaged_token(&text[start..])?,
        };
        Some((start, ciphertext))
    })
}

/// What is left of a token at the start of `text`, which begins with [`PREFIX`] but does not parse.
///
/// Returns `None` if the text looks more like prose than like ciphertext.
fn damaged_token(text: &str) -> Option<&str> {
    // An example with shortened fields stays within this length, and a real token does not.
    const MAX_EXAMPLE_BYTES: usize = 80;
    let is_token_byte = |&byte: &u8| is_base64(byte) || byte == b',' || byte == b':';
    let body_length = text.bytes().skip(PREFIX.len()).take_while(is_token_byte).count();
    let (token, rest) = text.split_at(PREFIX.len() + body_length);
    let is_cut_off = body_length > 0 && (rest.is_empty() || rest.starts_with(['\n', '\r']));
    let is_nearly_whole = token.contains(",tag:") && token.len() > MAX_EXAMPLE_BYTES;
    (is_cut_off || is_nearly_whole).then_some(token)
}

/// AES-256-GCM under one data key.
pub struct Cipher {
    aes: Aes256,
    /// The cipher for 32-byte nonces, which sops writes. Shorter nonces come only from other tools and
    /// are rare, so their ciphers are built when needed.
    gcm: AesGcm<Aes256, U32>,
}

impl Cipher {
    /// Returns `None` unless the key is 32 bytes long.
    pub fn new(data_key: &SecretBytes) -> Option<Self> {
        let aes = Aes256::new_from_slice(data_key.expose()).ok()?;
        Some(Self { gcm: aes.clone().into(), aes })
    }

    /// Encrypts `plaintext` into a token of type `kind`, with a random nonce.
    pub fn seal(&self, plaintext: &[u8], kind: &str, additional_data: &str) -> Result<String> {
        let (nonce, mut data) = (SecretBytes::random(32)?, plaintext.to_vec());
        let tag = Nonce::<AesGcm<Aes256, U32>>::try_from(nonce.expose()).ok().and_then(|nonce| {
            self.gcm
                .encrypt_inout_detached(&nonce, additional_data.as_bytes(), data.as_mut_slice().into())
                .ok()
        });
        let tag = tag.ok_or_else(|| {
            Diagnostic::error(Code::Limit, "a value is too long to encrypt").fix("split it")
        })?;
        let [data, nonce, tag] =
            [&data, nonce.expose(), &tag].map(|field| Base64Display::new(field, &BASE64_STANDARD));
        Ok(format!("{PREFIX}{data},iv:{nonce},tag:{tag},type:{kind}]"))
    }

    /// Decrypts `token`. Returns `None` if it was changed, or made with another key or other additional data.
    pub fn open(&self, token: &Token<'_>, additional_data: &str) -> Option<SecretBytes> {
        let decode = |field| BASE64_STANDARD.decode(field).ok();
        let ciphertext =
            Ciphertext { data: decode(token.data)?, nonce: decode(token.iv)?, tag: decode(token.tag)? };
        match ciphertext.nonce.len() {
            12 => ciphertext.decrypt(&AesGcm::<Aes256, U12>::from(self.aes.clone()), additional_data),
            16 => ciphertext.decrypt(&AesGcm::<Aes256, U16>::from(self.aes.clone()), additional_data),
            _ => ciphertext.decrypt(&self.gcm, additional_data),
        }
    }
}

/// The fields of a token, decoded from base64.
struct Ciphertext {
    data: Vec<u8>,
    nonce: Vec<u8>,
    tag: Vec<u8>,
}

impl Ciphertext {
    fn decrypt<A: AeadInOut>(mut self, cipher: &A, additional_data: &str) -> Option<SecretBytes> {
        let nonce = Nonce::<A>::try_from(self.nonce.as_slice()).ok()?;
        let tag = Tag::<A>::try_from(self.tag.as_slice()).ok()?;
        let buffer = self.data.as_mut_slice().into();
        cipher.decrypt_inout_detached(&nonce, additional_data.as_bytes(), buffer, &tag).ok()?;
        Some(self.data.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_and_cut_tokens_are_ciphertext_but_prose_is_not() {
        let token = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
        let found = |text: &str| ciphertext_in(text).map(|(at, text)| (at, text.len())).collect::<Vec<_>>();
        assert_eq!(found(&format!("é={token}!")), [(3, token.len())]);
        assert_eq!(found(&token[..30]), [(0, 30)]);
        assert_eq!(found("grep 'ENC[AES256_GCM,data:' or ENC[AES256_GCM,data:...,iv:...]"), []);
    }
}
