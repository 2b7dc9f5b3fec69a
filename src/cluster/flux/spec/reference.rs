//! Reads the references by which Flux's objects point to one another.

use std::fmt;

use serde::Deserialize;

use crate::cluster::Name;
use crate::krm::Resource;
use crate::yaml::Node;

/// The name that `flux bootstrap` gives both the first Kustomization and its source.
pub fn flux_system() -> Name {
    Name { namespace: "flux-system".to_owned(), name: "flux-system".to_owned() }
}

/// An object, by its kind and name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub kind: String,
    pub name: Name,
}

impl Reference {
    pub fn to(object: &Node) -> Self {
        Self { kind: object.kind().to_owned(), name: Name::of(object) }
    }

    /// `Kind/name`, as messages and inventories write it.
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name.name)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// A reference as a spec writes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WrittenReference {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}

impl WrittenReference {
    /// Without a namespace of its own, a reference stays in that of the object that holds it.
    pub fn resolve(&self, holder: &Name) -> Reference {
        let namespace = if self.namespace.is_empty() { &holder.namespace } else { &self.namespace };
        Reference {
            kind: self.kind.clone(),
            name: Name { namespace: namespace.clone(), name: self.name.clone() },
        }
    }
}
