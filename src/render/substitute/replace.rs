//! Replaces known ciphertext in one resource, and drops the metadata that sops added to it.
//!
//! Each function says whether it changed anything.

use std::collections::HashSet;

use super::env_metadata::{ENV_FIELDS, env_metadata};
use super::index::Index;
use crate::base::secret::SecretBytes;
use crate::krm::Resource;
use crate::kustomize::redact;
use crate::kustomize::scan::{self, Encoding};
use crate::sops::{METADATA_KEY, Mode, Token, ciphertext_in};
use crate::yaml::{Entry, Form, Node, Scalar, Value, encode_base64, encode_wrapped_base64};

pub fn in_resource(resource: &mut Node, index: &Index<'_>, mode: Mode) -> bool {
    let had_block = index.metadata_block(resource).is_some();
    if had_block {
        resource.remove(METADATA_KEY);
    }
    let mut had_env_metadata = false;
    for field in ENV_FIELDS {
        had_env_metadata |= drop_env_metadata(resource, field, index);
    }
    let mut had_values =
        resource.kind() == "ConfigMap" && move_files_between_data_and_binary_data(resource, index);
    had_values |= in_node(resource, "", index);
    if had_block || had_values {
        redact::annotate_substituted(mode, resource);
    }
    had_block || had_env_metadata || had_values
}

fn drop_env_metadata(resource: &mut Node, field: &str, index: &Index<'_>) -> bool {
    let keys: HashSet<String> =
        env_metadata(resource, field, index).into_iter().map(|(key, _)| key).collect();
    if keys.is_empty() {
        return false;
    }
    if let Some(entries) = resource.slot(field).entries_mut() {
        entries.retain(|entry| !keys.contains(entry.key.text()));
    }
    // kustomize gives an empty Secret an empty `data`, but an empty ConfigMap none.
    if resource.kind() == "ConfigMap" {
        drop_if_empty(resource, field);
    }
    true
}

fn drop_if_empty(resource: &mut Node, field: &str) {
    if resource.get(field).is_some_and(|map| map.entries().is_empty()) {
        resource.remove(field);
    }
}

/// A generator puts a UTF-8 file under `data` and any other under `binaryData`, but it saw only the ciphertext.
fn move_files_between_data_and_binary_data(config_map: &mut Node, index: &Index<'_>) -> bool {
    let mut moves = Vec::new();
    for (from, to) in [("data", "binaryData"), ("binaryData", "data")] {
        for entry in config_map.get(from).map_or(&[][..], Node::entries) {
            if let Some(content) = misplaced_content(entry, from, index) {
                moves.push((from, to, entry.key.clone(), content));
            }
        }
    }
    for (from, to, key, content) in &moves {
        config_map.slot(from).remove(key.text());
        drop_if_empty(config_map, from);
        config_map.slot(to).set(key.text(), Node::string(content.text()));
    }
    !moves.is_empty()
}

/// The plaintext of the file in `entry`, if that plaintext does not belong under `field`.
fn misplaced_content(entry: &Entry, field: &str, index: &Index<'_>) -> Option<Scalar> {
    let stored = scan::payload(entry.node.text()?)?.bytes;
    let content = Scalar::from_bytes(index.embedded(stored.expose(), entry.key.text())?);
    let is_misplaced = match content.form {
        Form::Binary => field == "data",
        _ => field == "binaryData" && str::from_utf8(stored.expose()).is_err(),
    };
    is_misplaced.then_some(content)
}

/// `key` is the nearest map key above `node`.
fn in_node(node: &mut Node, key: &str, index: &Index<'_>) -> bool {
    let mut is_changed = false;
    match &mut node.value {
        Value::Scalar(scalar) => {
            if let Some(plaintext) = plaintext_of(scalar.text(), key, index) {
                *scalar = plaintext;
                is_changed = true;
            }
        }
        Value::Map(entries) => {
            for entry in entries {
                is_changed |= in_node(&mut entry.node, entry.key.text(), index);
            }
        }
        Value::List(items) => {
            // In a list, sops stores an encrypted comment as one more item.
            let is_comment = |item: &mut Node| {
                item.text()
                    .and_then(Token::parse)
                    .is_some_and(|token| token.is_comment() && index.has_value(token.text))
            };
            is_changed = items.extract_if(.., is_comment).count() > 0;
            for item in items {
                is_changed |= in_node(item, key, index);
            }
        }
    }
    is_changed
}

/// What `text` becomes, if it is a token, an encrypted file, or longer text with tokens in it.
fn plaintext_of(text: &str, key: &str, index: &Index<'_>) -> Option<Scalar> {
    if text.starts_with("ENC[")
        && let Some(value) = index.value(text)
    {
        return Some(value);
    }
    let payload = scan::payload(text)?;
    let plaintext = match index.embedded(payload.bytes.expose(), key) {
        Some(content) => content,
        None => replace_inside_text(str::from_utf8(payload.bytes.expose()).ok()?, index)?,
    };
    Some(match payload.encoding {
        Encoding::None => Scalar::from_bytes(plaintext),
        // A generator cuts long base64 into lines, and the base64 of a token is always long.
        Encoding::Base64 if text.contains('\n') => Scalar::string(encode_wrapped_base64(plaintext.expose())),
        Encoding::Base64 => Scalar::string(encode_base64(plaintext.expose())),
    })
}

fn replace_inside_text(text: &str, index: &Index<'_>) -> Option<SecretBytes> {
    let (mut replaced, mut copied_to) = (Vec::new(), 0);
    for (start, token) in ciphertext_in(text) {
        if let Some(value) = index.value(token) {
            replaced.extend_from_slice(&text.as_bytes()[copied_to..start]);
            replaced.extend_from_slice(value.to_bytes().expose());
            copied_to = start + token.len();
        }
    }
    replaced.extend_from_slice(&text.as_bytes()[copied_to..]);
    (copied_to > 0).then(|| replaced.into())
}
