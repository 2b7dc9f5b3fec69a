//! Describes the result of a trace, which holds names and no value.

use super::unrendered::Unrendered;
use crate::cluster::cluster_suffix;

#[derive(Default)]
pub struct Trace {
    pub files: Vec<File>,
    /// The encrypted files that nothing renders.
    pub unrendered: Vec<Unrendered>,
    /// What the front end calls a unit.
    pub unit_kind: &'static str,
    /// Whether a part of the cluster did not render.
    pub is_partial: bool,
}

pub struct File {
    pub name: String,
    pub values: Vec<Value>,
}

pub struct Value {
    pub key: String,
    pub line: u32,
    pub places: Vec<Place>,
    /// Why it has no place, or may have more.
    pub note: Option<&'static str>,
}

/// A field that a value ends up in.
pub struct Place {
    pub object: Title,
    /// This is empty if the value decides whether the object exists.
    pub field: String,
    pub effect: Effect,
    pub readers: Vec<Reader>,
    /// The objects that hold the name of this one, each with the field that does.
    pub mentions: Vec<(Title, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Value,
    /// The field has a generated name, whose suffix is a hash of the value.
    HashSuffix,
    /// The field differs in any two renders, so there is no telling.
    Generated,
    /// The value decides whether further objects are rendered together with this one.
    Neighbours,
}

pub struct Reader {
    pub object: Title,
    pub field: String,
    pub way: &'static str,
}

/// An object, with what applies it. A part of a name that is secret reads `<secret>`.
#[derive(Clone)]
pub struct Title {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    pub cluster: String,
    pub unit: Option<String>,
    /// The kind and name of the object that has made this one, such as a Helm release.
    pub maker: Option<String>,
}

impl Title {
    /// As in "Secret shop/db".
    pub fn short(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("{} {namespace}{}{}", self.kind, self.name, cluster_suffix(&self.cluster))
    }
}
