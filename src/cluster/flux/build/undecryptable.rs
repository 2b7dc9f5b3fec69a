//! Finds the encrypted objects that Flux cannot decrypt once kustomize has changed them.
//!
//! Flux builds with such an object's ciphertext, and decrypts afterwards. sops then fails on any value that is in clear
//! where the file's rule calls for a token.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Report};
use crate::base::secret::SecretString;
use crate::base::warnings::Warnings;
use crate::cluster::flux::fault;
use crate::krm::{Resource, resources_in};
use crate::kustomize::plaintext;
use crate::kustomize::tree::{EncryptedFiles, Role, Tree};
use crate::sops::{EncryptedFile, Opener};
use crate::yaml::{self, Integers, Node, Options, Value};

/// An encrypted resource or patch, in plaintext.
struct Manifest<'a> {
    node: Node,
    file: &'a EncryptedFile,
}

pub fn faults(tree: &Tree, encrypted: &EncryptedFiles, output: &SecretString, opener: Opener<'_>) -> Report {
    // The render has opened these files and has given their warnings.
    let opener = Opener { warnings: &Warnings::default(), ..opener };
    let with_role = |role| {
        let files = tree.files.all().iter().filter(|file| file.has_role(role));
        files
            .filter_map(|file| encrypted.get(file.id))
            .flat_map(|file| manifests(file, opener))
            .collect::<Vec<_>>()
    };
    let (bases, mut faults) = (with_role(Role::Resource), Report::default());
    if bases.is_empty() {
        return faults;
    }
    let patches = with_role(Role::Patch);
    let rendered = yaml::parse_with(output.expose(), Options::AS_GO_READS).unwrap_or_default();
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for object in &rendered {
        by_name.entry((object.kind(), object.name())).or_default().push(object);
    }
    for base in &bases {
        let (kind, name) = (base.node.kind(), base.node.name());
        let is_renamed = |object: &&Node| object.kind() == kind && object.name().contains(name);
        let candidates = match by_name.get(&(kind, name)) {
            Some(namesakes) => namesakes.clone(),
            None => rendered.iter().filter(is_renamed).collect(),
        };
        let is_broken = |object: &&Node| {
            let is_selected =
                |added: Node| base.file.metadata().any(|metadata| metadata.rule.selects_any(&added));
            added_to(&base.node, object).is_some_and(is_selected)
        };
        // It is not certain which candidate came from the base, so one that is whole clears it.
        if !candidates.is_empty() && candidates.iter().all(is_broken) {
            let patch = patches.iter().find(|patch| patch.node.kind() == kind && patch.node.name() == name);
            faults.add(describe(base, patch));
        }
    }
    faults
}

fn manifests<'a>(file: &'a Arc<EncryptedFile>, opener: Opener<'_>) -> Vec<Manifest<'a>> {
    let opened = opener.open(file).and_then(|opened| plaintext::manifests(&opened, opener.warnings));
    let mut documents = opened.unwrap_or_default();
    documents.retain_mut(|document| yaml::through_json(document, Integers::Exact).is_ok());
    documents.iter().flat_map(resources_in).map(|node| Manifest { node: node.clone(), file }).collect()
}

/// The parts of `object` that `base` does not have.
fn added_to(base: &Node, object: &Node) -> Option<Node> {
    match (&base.value, &object.value) {
        (Value::Map(_), Value::Map(entries)) => {
            let in_base: HashMap<_, _> = base.keyed_children().collect();
            let added = entries.iter().filter_map(|entry| match in_base.get(&Some(entry.key.text())) {
                Some(in_base) => Some((entry.key.text(), added_to(in_base, &entry.node)?)),
                None => Some((entry.key.text(), entry.node.clone())),
            });
            Some(Node::map(added))
        }
        (Value::List(in_base), Value::List(items)) if in_base.len() == items.len() => {
            Some(Node::list(in_base.iter().zip(items).filter_map(|(in_base, item)| added_to(in_base, item))))
        }
        _ if base.text().is_some() && base.text() == object.text() => None,
        _ => Some(object.clone()),
    }
}

fn describe(base: &Manifest<'_>, patch: Option<&Manifest<'_>>) -> Diagnostic {
    match patch {
        Some(patch) => fault::error("this patch and its base are both encrypted, and Flux cannot decrypt what they give together")
            .file(&patch.file.name)
            .fix(format!("keep all of the object's secrets in one file: this one, or {}", base.file.name)),
        None => fault::error("the build changes a field that this file's rule encrypts, so Flux cannot decrypt the result")
            .file(&base.file.name)
            .fix("make that change in this file with `sops edit`, or encrypt less, as with `--encrypted-regex '^(data|stringData)$'`"),
    }
}
