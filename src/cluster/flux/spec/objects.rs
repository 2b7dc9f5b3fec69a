//! Holds the objects that others read: Secrets, ConfigMaps and sources.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::reference::Reference;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::base::wording::{all_named, named, wording};
use crate::cluster::Name;
use crate::cluster::flux::fault;
use crate::krm::Resource;
use crate::sops::is_placeholder;
use crate::yaml::{Node, decode_base64};

#[derive(Clone, Default)]
pub struct Objects {
    by_reference: HashMap<Reference, Applied>,
}

#[derive(Clone)]
struct Applied {
    object: Arc<Node>,
    /// The Kustomization that applies the object. A supplied object has none.
    owner: Option<Name>,
}

impl Objects {
    pub fn is_read_by_others(object: &Node) -> bool {
        match object.api_version() {
            "v1" => matches!(object.kind(), "Secret" | "ConfigMap"),
            version => version.starts_with("source.toolkit.fluxcd.io/"),
        }
    }

    /// Of two objects with one name, the first stays.
    pub fn add(&mut self, object: &Arc<Node>, owner: Option<&Name>) {
        let applied = || Applied { object: Arc::clone(object), owner: owner.cloned() };
        self.by_reference.entry(Reference::to(object)).or_insert_with(applied);
    }

    pub fn get(&self, reference: &Reference) -> Option<&Arc<Node>> {
        self.find(reference).map(|applied| &applied.object)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.by_reference.values().map(|applied| &applied.object)
    }

    pub fn owner(&self, reference: &Reference) -> Option<&Name> {
        self.find(reference)?.owner.as_ref()
    }

    /// The fault for an object that is needed and not there.
    pub fn missing(&self, reference: &Reference) -> Diagnostic {
        let is_namesake =
            |other: &&Reference| other.kind == reference.kind && other.name.name == reference.name.name;
        let namespace = |other: &Reference| other.name.namespace.clone();
        let mut namespaces: Vec<String> =
            self.by_reference.keys().filter(is_namesake).map(namespace).collect();
        namespaces.sort();
        let hint = match &namespaces[..] {
            [] => "".into(),
            [only] if only.is_empty() => "; the one of that name has no namespace".into(),
            others => wording("; there is one of that name in {}", [all_named(others, ", ")]),
        };
        fault::error(wording("it needs {}, which no Kustomization has rendered{}", [named(reference), hint]))
            .fix(
                "correct the name; if the object is not in git, as when a person or an operator makes it, \
             give it with `--supply FILE`; if it is in another source, name that with `--source`",
            )
    }

    /// A supplied object without a namespace is found in every namespace.
    fn find(&self, reference: &Reference) -> Option<&Applied> {
        let name = Name { namespace: String::new(), ..reference.name.clone() };
        let anywhere = self.by_reference.get(&Reference { kind: reference.kind.clone(), name });
        let mut candidates = [self.by_reference.get(reference), anywhere].into_iter().flatten();
        candidates.find(|applied| applied.owner.is_none()).or_else(|| self.by_reference.get(reference))
    }
}

/// The values of a ConfigMap or Secret, as the API server gives them out.
pub fn data(object: &Node) -> Result<BTreeMap<&str, SecretBytes>> {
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
            let cause = wording("{} in {} is not base64", [named(key), named(Reference::to(object))]);
            return fault::error(cause).fix("encode the value, or move it under `stringData`").refuse();
        }
    }
    if is_secret {
        for entry in entries("stringData") {
            data.insert(entry.key.text(), entry.node.text().unwrap_or_default().as_bytes().into());
        }
    }
    Ok(data)
}
