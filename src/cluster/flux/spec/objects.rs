//! Holds the objects that others read, such as Secrets, ConfigMaps and sources.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::foreseen::{self, HAS_ANY_KEY, Namespaces};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::base::wording::{all_named, named, wording};
use crate::cluster::flux::fault;
use crate::cluster::{Name, Reference, cluster_suffix};
use crate::krm::Resource;
use crate::sops::{is_placeholder, placeholder_word};
use crate::yaml::{Node, decode_base64};

const SECRET: &str = "Secret";

#[derive(Clone, Default)]
pub struct Objects {
    by_reference: HashMap<Reference, Owned>,
    /// The keys of `by_reference` for each kind, in the order in which they were added.
    by_kind: HashMap<String, Vec<Reference>>,
    /// The made-up Secrets that operators copy to many namespaces, by their names without a namespace.
    spread: HashMap<Name, Vec<(Namespaces, Owned)>>,
}

#[derive(Clone)]
struct Owned {
    object: Arc<Node>,
    /// The Kustomization that applies the object or its maker. A supplied object has none.
    owner: Option<Name>,
}

impl Objects {
    /// Of two objects with one name, the first stays.
    pub fn add(&mut self, object: &Arc<Node>, cluster: &str, owner: Option<&Name>) {
        self.insert(
            Reference::to(object, cluster),
            Owned { object: Arc::clone(object), owner: owner.cloned() },
        );
    }

    /// Adds the Secrets that operators will make, with placeholders. One that is in git stays as it is.
    pub fn add_foreseen_secrets(&mut self) {
        for kind in ["ExternalSecret", "SealedSecret", "ClusterExternalSecret"] {
            for (Reference { name, .. }, Owned { object, owner }) in self.all_owned(kind) {
                let Some(secret) = foreseen::secret_of(&object) else { continue };
                let (name, secret) = (name.sibling(secret.name()), Owned { object: Arc::new(secret), owner });
                if kind == "ClusterExternalSecret" {
                    self.spread
                        .entry(anywhere(&name))
                        .or_default()
                        .push((foreseen::namespaces_of(&object), secret));
                } else {
                    self.insert(Reference::new(SECRET, name), secret);
                }
            }
        }
        for (reference, Owned { object, owner }) in self.all_owned(SECRET) {
            let copy_of =
                |original| Owned { object: Arc::new(foreseen::copy_of(object.name(), original)), owner };
            if let Some(namespaces) = foreseen::reflected_to(&object) {
                self.spread
                    .entry(anywhere(&reference.name))
                    .or_default()
                    .push((namespaces, copy_of(Some(&object))));
            } else if let Some((namespace, name)) = foreseen::reflected_from(&object) {
                let original =
                    self.get(&Reference::new(SECRET, Name::new(namespace, name, &reference.name.cluster)));
                let filled = copy_of(original.map(|original| &**original));
                self.by_reference.insert(reference, filled);
            }
        }
    }

    pub fn get(&self, reference: &Reference) -> Option<&Arc<Node>> {
        self.find(reference).map(|owned| &owned.object)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.by_reference.values().map(|owned| &owned.object)
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = (&Reference, &Arc<Node>)> + use<'_> {
        let references = self.by_kind.get(kind).into_iter().flatten();
        references.map(|reference| (reference, &self.by_reference[reference].object))
    }

    /// The objects of `kind` in the same namespace and cluster as `holder`.
    pub fn beside<'a>(
        &'a self,
        kind: &str,
        holder: &'a Name,
    ) -> impl Iterator<Item = (&'a Reference, &'a Arc<Node>)> + use<'a> {
        self.of_kind(kind).filter(|(other, _)| {
            other.name.namespace == holder.namespace && other.name.cluster == holder.cluster
        })
    }

    /// A list of copies of these objects, with null for each that is missing.
    pub fn listed(&self, references: &[Reference]) -> Node {
        Node::list(
            references
                .iter()
                .map(|reference| self.get(reference).map_or_else(Node::null, |object| (**object).clone())),
        )
    }

    pub fn owner(&self, reference: &Reference) -> Option<&Name> {
        self.find(reference)?.owner.as_ref()
    }

    /// The fault for an object that is needed and not there.
    pub fn missing(&self, reference: &Reference) -> Diagnostic {
        let namesakes =
            self.of_kind(&reference.kind).filter(|(other, _)| other.name.name == reference.name.name);
        let place =
            |Name { namespace, cluster, .. }: &Name| format!("{namespace}{}", cluster_suffix(cluster));
        let mut namespaces: Vec<String> = namesakes.map(|(other, _)| place(&other.name)).collect();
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

    fn insert(&mut self, reference: Reference, owned: Owned) {
        if let Entry::Vacant(vacant) = self.by_reference.entry(reference) {
            self.by_kind.entry(vacant.key().kind.clone()).or_default().push(vacant.key().clone());
            vacant.insert(owned);
        }
    }

    fn all_owned(&self, kind: &str) -> Vec<(Reference, Owned)> {
        self.of_kind(kind)
            .map(|(reference, _)| (reference.clone(), self.by_reference[reference].clone()))
            .collect()
    }

    /// A supplied object is found in every cluster, and in every namespace if it has none.
    fn find(&self, reference: &Reference) -> Option<&Owned> {
        let Reference { kind, name } = reference;
        let supplied_in = |namespace: &str| {
            let found = self.by_reference.get(&Reference::new(kind, Name::new(namespace, &name.name, "")));
            found.filter(|owned| owned.owner.is_none())
        };
        let spread = || {
            let mut candidates = self.spread.get(&anywhere(name)).filter(|_| kind == SECRET)?.iter();
            let reaches =
                |namespaces: &Namespaces| namespaces.iter().all(|pattern| pattern.is_match(&name.namespace));
            candidates.find(|(namespaces, _)| reaches(namespaces)).map(|(_, secret)| secret)
        };
        supplied_in(&name.namespace)
            .or_else(|| supplied_in(""))
            .or_else(|| self.by_reference.get(reference))
            .or_else(spread)
    }
}

fn anywhere(name: &Name) -> Name {
    Name::new("", &name.name, &name.cluster)
}

/// A made-up copy of the Secret called `name`, which nothing in git describes.
pub fn unknown_secret(name: &str) -> Node {
    foreseen::copy_of(name, None)
}

/// The placeholder for `key`, if `object` is a made-up Secret whose keys only the cluster knows.
pub fn guess(object: &Node, key: &str) -> Option<SecretBytes> {
    object
        .annotation(HAS_ANY_KEY)
        .map(|_| placeholder_word(&format!("{} {key}", object.name())).into_bytes().into())
}

/// Has the made-up `copy` answer for any key, if its `original` does.
pub fn copy_guesses(original: &Node, copy: &mut Node) {
    if original.annotation(HAS_ANY_KEY).is_some() {
        copy.annotate(HAS_ANY_KEY, "true");
    }
}

/// The values of a ConfigMap or Secret, as the API server gives them out.
pub fn data(object: &Node) -> Result<BTreeMap<&str, SecretBytes>> {
    let entries = |field| object.get(field).map(Node::entries).unwrap_or_default();
    let is_secret = object.kind() == SECRET;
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
