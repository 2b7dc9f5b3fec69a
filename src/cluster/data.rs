//! Reads the values of Secrets and ConfigMaps.

use std::collections::BTreeMap;

use super::name::Reference;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::base::wording::{named, wording};
use crate::krm::Resource;
use crate::sops::is_placeholder;
use crate::yaml::{Node, decode_base64};

/// The values of a ConfigMap or Secret, as the API server gives them out.
pub fn data_of(object: &Node) -> Result<BTreeMap<&str, SecretBytes>> {
    let entries = |field| object.get(field).map(Node::entries).unwrap_or_default();
    let is_secret = object.kind() == "Secret";
    let mut data = BTreeMap::new();
    for entry in entries("data") {
        let (key, text) = (entry.key.text(), entry.node.text().unwrap_or_default());
        // A placeholder is valid base64, but only as it stands can it be recognised again.
        if !is_secret || is_placeholder(text) {
            data.insert(key, text.as_bytes().into());
        } else if let Some(bytes) = decode_base64(text) {
            data.insert(key, bytes);
        } else {
            let cause = wording("{} in {} is not base64", [named(key), named(Reference::to(object, ""))]);
            return Diagnostic::worded(Code::Syntax, cause)
                .fix("encode the value, or move it under `stringData`")
                .refuse();
        }
    }
    if is_secret {
        for entry in entries("stringData") {
            data.insert(entry.key.text(), entry.node.text().unwrap_or_default().as_bytes().into());
        }
    }
    Ok(data)
}
