//! Reads the manifests that the user names: a file of units, and the files of `--supply`.

use std::path::Path;
use std::slice;
use std::sync::Arc;

use super::name::Reference;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::krm::{Resource, resources_in};
use crate::kustomize::{plaintext, redact};
use crate::sops::{EncryptedFile, Mode, Opener, placeholder_word};
use crate::yaml::{self, Integers, Node};

#[derive(Clone, Debug)]
pub struct SuppliedFile {
    /// What messages call the file.
    pub name: String,
    pub bytes: SecretBytes,
}

pub struct Manifests {
    pub objects: Vec<Node>,
    /// Whether redaction has left out an object, because its kind or name is encrypted.
    pub is_incomplete: bool,
}

/// What a front end wants from the files of `--supply`.
pub struct Wanted {
    pub is_read: fn(&Node) -> bool,
    /// Whether the value under a key of a Secret only names something, and so needs no placeholder.
    pub is_public: fn(&Node, &str) -> bool,
}

#[derive(Default)]
pub struct SuppliedObjects {
    /// The last object comes first, since it outranks the others.
    pub objects: Vec<Arc<Node>>,
    /// The names of the files that redaction has left an object out of.
    pub left_out: Vec<String>,
}

impl SuppliedFile {
    /// `files` as the revision that `loader` reads has them.
    pub fn in_revision(files: &[Self], loader: &Loader) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for file in files {
            match loader.if_tracked(Path::new(&file.name)) {
                None => found.push(file.clone()),
                Some(path) if path.exists() => {
                    found.push(Self { name: file.name.clone(), bytes: loader.read(&path)?.into() });
                }
                // The file is new, so the base revision lacks its objects.
                Some(_) => {}
            }
        }
        Ok(found)
    }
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
        // `argocd appset generate` prints several objects as a bare list.
        let items = documents.iter().flat_map(|document| {
            if document.is_list() { document.items() } else { slice::from_ref(document) }
        });
        Ok(Self {
            objects: items.flat_map(resources_in).cloned().collect(),
            is_incomplete: opener.mode != Mode::Plaintext
                && encrypted.is_some_and(|file| redact::leaves_out_any(&file)),
        })
    }
}

impl SuppliedObjects {
    pub fn read(files: &[SuppliedFile], wanted: &Wanted, opener: Opener<'_>) -> Result<Self> {
        let (mut supplied, mut faults) = (Self::default(), Report::default());
        for SuppliedFile { name, bytes } in files.iter().rev() {
            let read = Manifests::read(name, bytes.expose(), opener).map_err(|faults| faults.in_file(name));
            let Some(Manifests { mut objects, is_incomplete }) = faults.collect(read) else { continue };
            supplied.left_out.extend(is_incomplete.then(|| name.clone()));
            objects.retain(wanted.is_read);
            if objects.is_empty() && !is_incomplete {
                let cause = "`--supply` names this, and it holds no Secret or ConfigMap";
                let fix = "give whole manifests, as `kubectl get secret NAME -o yaml` prints them";
                faults.add(Diagnostic::error(Code::Config, cause).file(name).fix(fix));
            }
            for mut object in objects.into_iter().rev() {
                if opener.mode != Mode::Plaintext && object.kind() == "Secret" {
                    hide_values(&mut object, wanted);
                }
                supplied.objects.push(Arc::new(object));
            }
        }
        faults.or_ok(supplied)
    }
}

/// A supplied Secret is secret even if its file is plain, so it is redacted like an encrypted one.
fn hide_values(secret: &mut Node, wanted: &Wanted) {
    let (original, reference) = (secret.clone(), Reference::to(secret, ""));
    for field in ["data", "stringData"] {
        let entries = secret.get_mut(field).and_then(Node::entries_mut).into_iter().flatten();
        for entry in entries.filter(|entry| !(wanted.is_public)(&original, entry.key.text())) {
            entry.node = Node::string(placeholder_word(&format!("{reference} {}", entry.key.text())));
        }
    }
}
