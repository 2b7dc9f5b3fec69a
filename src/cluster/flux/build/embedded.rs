//! Opens the encrypted files that are still inside objects after the build.
//!
//! Flux decrypts such a file only under a Secret's `data`, into the format that its key names. kustomize has run by
//! then, so a hash suffix comes from the ciphertext. Anywhere else, the cluster would get the file encrypted.

use std::sync::Arc;

use crate::base::diagnostic::{Report, Result};
use crate::base::secret::SecretString;
use crate::cluster::flux::fault;
use crate::krm::Resource;
use crate::kustomize::{plaintext, redact, scan};
use crate::sops::{EncryptedFile, Opener};
use crate::yaml::{self, Layout, Node, Options, Step, encode_base64, field_name};

/// Returns kustomize's `output` with those files decrypted, and what messages call each of them.
pub fn open_all(output: SecretString, opener: Opener<'_>) -> Result<(SecretString, Vec<String>)> {
    if !scan::may_hold_ciphertext(output.expose().as_bytes()) {
        return Ok((output, Vec::new()));
    }
    let (mut text, mut names, mut faults) = (String::new(), Vec::new(), Report::default());
    for document in yaml::split_documents(output.expose()) {
        let mut object = yaml::parse_with(document, Options::AS_GO_READS)?.pop().unwrap_or_else(Node::null);
        let opened = faults.collect(open_in(&mut object, opener)).unwrap_or_default();
        if opened.is_empty() {
            text += document;
        } else {
            text += "---\n";
            text += yaml::emit(&object, Layout::Kustomize).expose();
        }
        names.extend(opened);
    }
    faults.or_ok((text.into(), names))
}

fn open_in(object: &mut Node, opener: Opener<'_>) -> Result<Vec<String>> {
    if object.is_opted_out() {
        return Ok(Vec::new());
    }
    let (mut under_data, mut faults) = (Vec::new(), Report::default());
    for (path, node) in scan::encrypted_fields(object) {
        let name = format!("{}: {}", object.title().unwrap_or_default(), field_name(&path));
        let bytes = node.text().and_then(scan::payload).map(|payload| payload.bytes).unwrap_or_default();
        // The renderer has refused any other ciphertext, so what is no file here only looks like a token.
        let Ok(Some(file)) = EncryptedFile::parse(&name, bytes.expose()) else { continue };
        match path[..] {
            [Step::Key("data"), Step::Key(key)] if object.kind() == "Secret" => {
                under_data.push((key.to_owned(), Arc::new(file)));
            }
            _ => faults.add(
                fault::error("this holds an encrypted file, and Flux decrypts one only under a Secret's `data`")
                    .resource(object.title())
                    .fix(
                        "put the file in a `secretGenerator`; if the cluster is meant to get ciphertext, annotate \
                         the object with `kustomize.toolkit.fluxcd.io/decrypt: disabled`",
                    ),
            ),
        }
    }
    for (key, file) in &under_data {
        let opened = opener.open(file);
        let bytes = opened.and_then(|source| plaintext::embedded_by_flux(&source, key, opener.warnings));
        if let Some(bytes) = faults.collect(bytes) {
            object.slot("data").set(key, Node::string(encode_base64(bytes.expose())));
            redact::annotate_substituted(opener.mode, object);
        }
    }
    faults.or_ok(under_data.into_iter().map(|(_, file)| file.name.clone()).collect())
}
