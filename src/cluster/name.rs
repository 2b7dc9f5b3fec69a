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
}

impl Name {
    pub fn of(object: &Node) -> Self {
        let namespace = object.text_at(&["metadata", "namespace"]).unwrap_or_default();
        Self { namespace: namespace.to_owned(), name: object.name().to_owned() }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// `NAME` or `NAMESPACE/NAME`, as a user writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NamePattern {
    pub namespace: Option<String>,
    pub name: String,
}

impl NamePattern {
    pub fn matches(&self, name: &Name) -> bool {
        self.name == name.name && self.namespace.as_ref().is_none_or(|namespace| *namespace == name.namespace)
    }
}

impl From<&Name> for NamePattern {
    fn from(name: &Name) -> Self {
        Self { namespace: Some(name.namespace.clone()), name: name.name.clone() }
    }
}

impl FromStr for NamePattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [name] if !name.is_empty() => Ok(Self { namespace: None, name: name.to_owned() }),
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
                Ok(Self { namespace: Some(namespace.to_owned()), name: name.to_owned() })
            }
            _ => Err("write NAME or NAMESPACE/NAME"),
        }
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// A fault for each `--name` that matches none of `names`. `kind` is what the front end calls a unit.
pub fn unmatched_names(patterns: &[NamePattern], names: &[&Name], kind: &str) -> Report {
    let unmatched = patterns.iter().filter(|pattern| !names.iter().any(|name| pattern.matches(name)));
    let fault = |pattern| {
        let cause =
            format!("`--name` asks for `{pattern}`, and nothing that rendered holds a {kind} of that name");
        Diagnostic::error(Code::Config, cause).fix("`--list` without `--name` shows the names")
    };
    unmatched.map(fault).collect()
}
