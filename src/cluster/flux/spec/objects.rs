//! Holds the objects that others read, such as Secrets, ConfigMaps and sources.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{all_named, named, wording};
use crate::cluster::flux::fault;
use crate::cluster::operators::{Namespaces, reflected_from};
use crate::cluster::{Name, Reference, cluster_suffix};
use crate::krm::Resource;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Objects {
    by_reference: HashMap<Reference, Owned>,
    /// The keys of `by_reference` for each kind, in the order in which they were added.
    by_kind: HashMap<String, Vec<Reference>>,
    hidden: HashSet<Reference>,
    /// By their names without a namespace. Each has its one namespace, or else all those that it is in.
    foreseen: HashMap<Reference, Vec<(String, Namespaces, Foreseen)>>,
}

/// An object that an operator will make.
#[derive(Clone)]
pub struct Foreseen {
    pub object: Arc<Node>,
    pub owner: Option<Name>,
    /// Whether this render may read it. Only a redacted one may read made-up values.
    pub is_readable: bool,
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
        if let Entry::Vacant(vacant) = self.by_reference.entry(Reference::to(object, cluster)) {
            self.by_kind.entry(vacant.key().kind.clone()).or_default().push(vacant.key().clone());
            vacant.insert(Owned { object: Arc::clone(object), owner: owner.cloned() });
        }
    }

    /// Adds an object that an operator will make in the cluster, in the namespace of `name`, or else in `namespaces`.
    /// It outranks none that is in git.
    pub fn add_foreseen(&mut self, name: &Name, namespaces: Namespaces, foreseen: Foreseen) {
        let key = Reference::new(foreseen.object.kind(), Name::new("", &name.name, &name.cluster));
        self.foreseen.entry(key).or_default().push((name.namespace.clone(), namespaces, foreseen));
    }

    /// Hides an object that is in git only as an empty one, for an operator to fill.
    pub fn hide(&mut self, reference: &Reference) {
        self.hidden.insert(reference.clone());
    }

    /// Whether an operator will make this object, even if a render cannot know its values.
    pub fn will_exist(&self, reference: &Reference) -> bool {
        self.find_foreseen(reference).is_some()
    }

    pub fn get(&self, reference: &Reference) -> Option<&Arc<Node>> {
        self.find(reference).map(|(object, _)| object)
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

    /// The object that a reflector fills this one from, if it does.
    pub fn original_of(&self, copy: &Reference) -> Option<Reference> {
        let (namespace, name) = reflected_from(&self.by_reference.get(copy)?.object)?;
        Some(Reference::new(&copy.kind, Name::new(namespace, name, &copy.name.cluster)))
    }

    pub fn owner(&self, reference: &Reference) -> Option<&Name> {
        self.find(reference)?.1
    }

    /// The fault for an object that is needed and not there.
    pub fn missing(&self, reference: &Reference) -> Diagnostic {
        if self.will_exist(reference) {
            return fault::error(wording("it needs {}, which an operator makes in the cluster", [named(reference)]))
                .fix("give it with `--supply FILE`, or render with `--redact`, which has placeholders for a Secret");
        }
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

    /// The object, with its owner. A supplied object is found in every cluster, and in every namespace if it has none.
    fn find(&self, reference: &Reference) -> Option<(&Arc<Node>, Option<&Name>)> {
        let Reference { kind, name } = reference;
        let supplied_in = |namespace: &str| {
            let found = self.by_reference.get(&Reference::new(kind, Name::new(namespace, &name.name, "")));
            found.filter(|owned| owned.owner.is_none())
        };
        let rendered = || self.by_reference.get(reference).filter(|_| !self.hidden.contains(reference));
        match supplied_in(&name.namespace).or_else(|| supplied_in("")).or_else(rendered) {
            Some(Owned { object, owner }) => Some((object, owner.as_ref())),
            None => {
                let foreseen = self.find_foreseen(reference).filter(|foreseen| foreseen.is_readable)?;
                Some((&foreseen.object, foreseen.owner.as_ref()))
            }
        }
    }

    fn find_foreseen(&self, Reference { kind, name }: &Reference) -> Option<&Foreseen> {
        let mut candidates =
            self.foreseen.get(&Reference::new(kind, Name::new("", &name.name, &name.cluster)))?.iter();
        let found = candidates.find(|(namespace, namespaces, _)| match &**namespace {
            "" => namespaces.contains(&name.namespace),
            one => one == name.namespace,
        });
        found.map(|(.., foreseen)| foreseen)
    }
}
