//! Reads the manifests that the user names: a file of Kustomizations, and the files of `--supply`.

use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::warnings::Warnings;
use crate::cluster::flux::request::{Job, SuppliedFile};
use crate::cluster::flux::spec::name::Reference;
use crate::cluster::flux::spec::objects::Objects;
use crate::krm::{Resource, resources_in};
use crate::kustomize::plaintext;
use crate::sops::{EncryptedFile, Mode, placeholder_word};
use crate::yaml::{self, Integers, Node};

/// The objects in the file called `name`, which may be encrypted.
pub fn objects(name: &str, bytes: &[u8], job: Job<'_>, warnings: &Warnings) -> Result<Vec<Node>> {
    let read = || {
        let mut documents = match EncryptedFile::parse(name, bytes)? {
            Some(encrypted) => {
                plaintext::manifests(&*job.opener(warnings).open(&Arc::new(encrypted))?, warnings)?
            }
            None => plaintext::parse_manifests(bytes)?,
        };
        documents.iter_mut().try_for_each(|document| yaml::through_json(document, Integers::Exact))?;
        Ok(documents.iter().flat_map(resources_in).cloned().collect())
    };
    read().map_err(|faults: Report| faults.in_file(name))
}

/// Of two supplied objects with one name, the later counts.
pub fn supplied(job: Job<'_>, warnings: &Warnings) -> Result<Objects> {
    let (mut supplied, mut faults) = (Objects::default(), Report::default());
    for SuppliedFile { name, bytes } in job.request.supplied.iter().rev() {
        let Some(mut objects) = faults.collect(objects(name, bytes.expose(), job, warnings)) else {
            continue;
        };
        objects.retain(Objects::is_read_by_others);
        // Redaction leaves out an object whose name is encrypted, and has warned of that.
        if objects.is_empty() && !warnings.report().iter().any(|warning| warning.code == Code::Redacted) {
            let fault =
                Diagnostic::error(Code::Config, "`--supply` names this, and it holds no Secret or ConfigMap");
            faults.add(
                fault
                    .file(name)
                    .fix("give whole manifests, as `kubectl get secret NAME -o yaml` prints them"),
            );
        }
        for mut object in objects.into_iter().rev() {
            if job.request.mode != Mode::Plaintext && object.kind() == "Secret" {
                hide_values(&mut object);
            }
            supplied.add(&Arc::new(object), None);
        }
    }
    faults.or_ok(supplied)
}

/// A supplied Secret is secret even if its file is plain, so it is redacted like an encrypted one.
fn hide_values(secret: &mut Node) {
    let reference = Reference::to(secret);
    for field in ["data", "stringData"] {
        for entry in secret.get_mut(field).and_then(Node::entries_mut).into_iter().flatten() {
            entry.node = Node::string(placeholder_word(&format!("{reference} {}", entry.key.text())));
        }
    }
}
