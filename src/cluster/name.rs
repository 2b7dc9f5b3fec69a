//! Names the units and objects of a cluster.

use std::fmt;
use std::str::FromStr;

use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::krm::Resource;
use crate::yaml::Node;

/// An object's namespace, which may be empty, and its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub namespace: String,
    pub name: String,
    /// The cluster that the object is in. It is empty for the one that the user has named.
    pub cluster: String,
    /// The kind of a unit that only makes other units, as an ApplicationSet does. It may share its name with one of them.
    pub set_kind: Option<&'static str>,
}

impl Name {
    pub fn new(namespace: &str, name: &str, cluster: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            cluster: cluster.to_owned(),
            set_kind: None,
        }
    }

    pub fn of(object: &Node, cluster: &str) -> Self {
        Self::new(object.text_at(&["metadata", "namespace"]).unwrap_or_default(), object.name(), cluster)
    }

    /// The object called `name` in the same namespace and cluster.
    pub fn sibling(&self, name: &str) -> Self {
        Self::new(&self.namespace, name, &self.cluster)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}{}", self.namespace, self.name, cluster_suffix(&self.cluster))
    }
}

/// What follows a name to say which cluster it is in.
pub fn cluster_suffix(cluster: &str) -> String {
    if cluster.is_empty() { String::new() } else { format!("@{cluster}") }
}

/// An object, by its kind and name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub kind: String,
    pub name: Name,
}

impl Reference {
    pub fn new(kind: &str, name: Name) -> Self {
        Self { kind: kind.to_owned(), name }
    }

    pub fn to(object: &Node, cluster: &str) -> Self {
        Self::new(object.kind(), Name::of(object, cluster))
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

/// `[NAMESPACE/]NAME[@CLUSTER]`, as a user writes it. A part that is left out matches any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NamePattern {
    pub namespace: Option<String>,
    pub name: String,
    pub cluster: Option<String>,
}

impl NamePattern {
    /// Whether `--name` asks for the unit called `name`. A set has no objects of its own to ask for.
    pub fn selects(&self, name: &Name) -> bool {
        name.set_kind.is_none() && self.matches(name)
    }

    pub fn matches(&self, name: &Name) -> bool {
        self.name == name.name
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == name.namespace)
            && self.cluster.as_ref().is_none_or(|cluster| *cluster == name.cluster)
    }
}

impl From<&Name> for NamePattern {
    fn from(Name { namespace, name, cluster, .. }: &Name) -> Self {
        Self { namespace: Some(namespace.clone()), name: name.clone(), cluster: Some(cluster.clone()) }
    }
}

impl FromStr for NamePattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (text, cluster) =
            text.split_once('@').map_or((text, None), |(text, cluster)| (text, Some(cluster.to_owned())));
        match text.split('/').collect::<Vec<_>>()[..] {
            [name] if !name.is_empty() => Ok(Self { namespace: None, name: name.to_owned(), cluster }),
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
                Ok(Self { namespace: Some(namespace.to_owned()), name: name.to_owned(), cluster })
            }
            _ => Err("write NAME or NAMESPACE/NAME"),
        }
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.namespace.iter().try_for_each(|namespace| write!(f, "{namespace}/"))?;
        f.write_str(&self.name)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, "@{cluster}"))
    }
}

/// A fault for each `--name` that matches none of `names`. `kind` is what the front end calls a unit.
pub fn unmatched_names(patterns: &[NamePattern], names: &[&Name], kind: &str) -> Report {
    let unmatched = patterns.iter().filter(|pattern| !names.iter().any(|name| pattern.selects(name)));
    let fault = |pattern| {
        let cause =
            format!("`--name` asks for `{pattern}`, and nothing that rendered holds any {kind} of that name");
        Diagnostic::error(Code::Config, cause).fix("`--list` without `--name` shows the names")
    };
    unmatched.map(fault).collect()
}
