//! Finds ciphertext in a resource: in any string, and inside base64.

use std::collections::HashSet;

use super::tree::{EncryptedFiles, Role, SourceFile, Tree};
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::secret::SecretBytes;
use crate::krm::{Resource, resources_in};
use crate::sops::{Decrypted, METADATA_KEY, ciphertext_in, mentions_token};
use crate::yaml::{self, Node, Step, decode_base64};

/// The base64 of the shortest token is longer than this.
const MIN_BASE64: usize = 40;

/// The bytes that a string carries.
pub struct Payload {
    pub bytes: SecretBytes,
    pub encoding: Encoding,
}

#[derive(Clone, Copy)]
pub enum Encoding {
    None,
    Base64,
}

/// The bytes that `text` carries, if they mention a token.
pub fn payload(text: &str) -> Option<Payload> {
    if mentions_token(text.as_bytes()) {
        return Some(Payload { bytes: text.as_bytes().into(), encoding: Encoding::None });
    }
    // Looking at the start spares decoding most strings.
    let start = text.as_bytes().get(..MIN_BASE64)?;
    if !start.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)) {
        return None;
    }
    let bytes = decode_base64(text)?;
    mentions_token(bytes.expose()).then_some(Payload { bytes, encoding: Encoding::Base64 })
}

/// A quick test of kustomize's output, before it is parsed. If it returns false, there is no ciphertext.
pub fn may_hold_ciphertext(output: &[u8]) -> bool {
    /// `ENC[AES256` as it is, in a string that go-yaml has escaped whole, and in base64 at each offset, also from UTF-16.
    const SIGNS: [&str; 8] = [
        "ENC[AES256",
        r"\x45\x4E\x43\x5B",
        "RU5DW0FFUzI1",
        "Q1tBRVMy",
        "TkNbQUVTMjU2",
        "RQBOAEMAWwBB",
        "AE4AQwBbAEEA",
        "TgBDAFsAQQBF",
    ];
    let mut unwrapped = output.to_vec();
    unwrapped.retain(|byte| !matches!(byte, b' ' | b'\n'));
    SIGNS.iter().any(|sign| memchr::memmem::find(&unwrapped, sign.as_bytes()).is_some())
}

/// The tokens in `bytes`, whole or cut off, even where the bytes around them are not text.
pub fn tokens_in(bytes: &[u8]) -> Vec<String> {
    let text = files::decode(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes));
    ciphertext_in(&text).map(|(_, token)| token.to_owned()).collect()
}

/// Every token in or below `node`.
pub fn tokens_below(node: &Node) -> Vec<String> {
    match node.as_scalar() {
        Some(scalar) => {
            payload(scalar.text()).map(|payload| tokens_in(payload.bytes.expose())).unwrap_or_default()
        }
        None => node.children().flat_map(tokens_below).collect(),
    }
}

/// The fields of `node` that hold ciphertext.
pub fn encrypted_fields(node: &Node) -> Vec<(Vec<Step<'_>>, &Node)> {
    let mut fields = Vec::new();
    node.visit(&mut |path, node| {
        if node.as_scalar().is_some() && !tokens_below(node).is_empty() {
            fields.push((path.to_vec(), node));
        }
    });
    fields
}

/// The text in a file's plaintext that has the shape of a token. It is a value like any other, not ciphertext.
pub fn lookalikes_in(source: &Decrypted) -> Vec<String> {
    let mut found = Vec::new();
    for (document, opted_out) in source.documents().iter().zip(&source.file().opted_out) {
        if *opted_out {
            continue;
        }
        found.extend(tokens_below(document));
        document.visit(&mut |_, node| {
            for comment in node.above().iter().chain(node.below()) {
                found.extend(tokens_in(comment.expose().as_bytes()));
            }
        });
    }
    found
}

/// The tokens in rendered resources that opt out.
///
/// The annotation can come from a patch or a generator's options, so only the tokens show which source documents
/// are meant to stay encrypted.
#[derive(Default)]
pub struct OptedOut(HashSet<String>);

impl OptedOut {
    pub fn of(rendered: &[Node]) -> Self {
        let resources =
            rendered.iter().flat_map(resources_in).filter(|resource| resource.has_opt_out_annotation());
        Self(resources.flat_map(tokens_below).collect())
    }

    /// The encrypted files of `tree`, without the documents that opt out.
    pub fn other_files(&self, tree: &Tree) -> Result<EncryptedFiles> {
        if self.0.is_empty() {
            return EncryptedFiles::find(tree);
        }
        EncryptedFiles::find_except(tree, &|document| self.includes(document))
    }

    /// The files whose ciphertext `kustomize build` would print, since no `Decrypt` comes after them.
    pub fn left_encrypted<'t>(&self, tree: &'t Tree) -> Result<Vec<&'t SourceFile>> {
        Ok(tree.left_encrypted(&self.other_files(tree)?, &|file| self.embeds_ciphertext(file)))
    }

    /// Whether `file` is a chart's encrypted file, or a plain manifest with an encrypted file in one of its values.
    fn embeds_ciphertext(&self, file: &SourceFile) -> bool {
        if !(file.is_manifest() || file.has_role(Role::Chart)) || !may_hold_ciphertext(&file.bytes) {
            return false;
        }
        let documents = files::text(&file.bytes).and_then(|text| yaml::parse(&text));
        let Ok(documents) = documents else { return file.has_role(Role::Chart) };
        let mut resources = documents.iter().flat_map(resources_in);
        resources.any(|resource| {
            !resource.is_opted_out() && !self.includes(resource) && !tokens_below(resource).is_empty()
        })
    }

    pub fn includes(&self, document: &Node) -> bool {
        // The MAC is left out of the comparison, since all documents of a file share it.
        let values = document.keyed_children().filter(|(key, _)| *key != Some(METADATA_KEY));
        values.flat_map(|(_, value)| tokens_below(value)).any(|token| self.0.contains(&token))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Layout, emit, encode_wrapped_base64};

    #[test]
    fn the_quick_test_sees_a_token_in_every_wrapping() {
        let seen = |text: &str| {
            may_hold_ciphertext(
                emit(&Node::map([("key", Node::string(text))]), Layout::Kustomize).expose().as_bytes(),
            )
        };
        for padding in 0..70 {
            let text = format!("\u{feff}{}ENC[AES256_GCM,data:AAAA", "x".repeat(padding));
            let wide = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
            assert!(seen(&text) && seen(&text[3..]));
            for bytes in [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
                assert!(seen(encode_wrapped_base64(&bytes).expose()), "{padding}");
            }
        }
        assert!(!seen("plain"));
    }
}
