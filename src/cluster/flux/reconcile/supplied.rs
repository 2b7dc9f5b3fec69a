//! Reads the manifests that the user names: a file of Kustomizations, and the files of `--supply`.

use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::cluster::Reference;
use crate::cluster::flux::job::SuppliedFile;
use crate::cluster::flux::spec::kinds;
use crate::cluster::flux::spec::objects::Objects;
use crate::krm::{Resource, resources_in};
use crate::kustomize::{plaintext, redact};
use crate::sops::{EncryptedFile, Mode, Opener, placeholder_word};
use crate::yaml::{self, Integers, Node};

pub struct Manifests {
    pub objects: Vec<Node>,
    /// Whether redaction has left out an object, because its kind or name is encrypted.
    pub is_incomplete: bool,
}

#[derive(Clone, Default)]
pub struct Supplied {
    pub objects: Objects,
    /// The names of the files that redaction has left an object out of.
    pub left_out: Vec<String>,
}

impl Manifests {
    /// Reads the file called `name`, which may be encrypted.
    pub fn read(name: &str, bytes: &[u8], opener: Opener<'_>) -> Result<Self> {
        let encrypted = EncryptedFile::parse(name, bytes)?.map(Arc::new);
        let mut documents = match &encrypted {
            Some(encrypted) => plaintext::manifests(&*opener.open(encrypted)?, opener.warnings)?,
            None => plaintext::parse_manifests(bytes)?,
        };
        documents.iter_mut().try_for_each(|document| yaml::through_json(document, Integers::Exact))?;
        Ok(Self {
            objects: documents.iter().flat_map(resources_in).cloned().collect(),
            is_incomplete: opener.mode != Mode::Plaintext
                && encrypted.is_some_and(|file| redact::leaves_out_any(&file)),
        })
    }
}

impl Supplied {
    /// Of two supplied objects with one name, the later counts.
    pub fn read(files: &[SuppliedFile], opener: Opener<'_>) -> Result<Self> {
        let (mut supplied, mut faults) = (Self::default(), Report::default());
        for SuppliedFile { name, bytes } in files.iter().rev() {
            let read = Manifests::read(name, bytes.expose(), opener).map_err(|faults| faults.in_file(name));
            let Some(Manifests { mut objects, is_incomplete }) = faults.collect(read) else { continue };
            supplied.left_out.extend(is_incomplete.then(|| name.clone()));
            objects.retain(kinds::is_read_by_others);
            if objects.is_empty() && !is_incomplete {
                let fault = Diagnostic::error(
                    Code::Config,
                    "`--supply` names this, and it holds no Secret or ConfigMap",
                );
                faults.add(
                    fault
                        .file(name)
                        .fix("give whole manifests, as `kubectl get secret NAME -o yaml` prints them"),
                );
            }
            for mut object in objects.into_iter().rev() {
                if opener.mode != Mode::Plaintext && object.kind() == "Secret" {
                    hide_values(&mut object);
                }
                supplied.objects.add(&Arc::new(object), "", None);
            }
        }
        faults.or_ok(supplied)
    }
}

/// A supplied Secret is secret even if its file is plain, so it is redacted like an encrypted one.
fn hide_values(secret: &mut Node) {
    let reference = Reference::to(secret, "");
    for field in ["data", "stringData"] {
        for entry in secret.get_mut(field).and_then(Node::entries_mut).into_iter().flatten() {
            entry.node = Node::string(placeholder_word(&format!("{reference} {}", entry.key.text())));
        }
    }
}
