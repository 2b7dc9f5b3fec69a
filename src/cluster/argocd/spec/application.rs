//! Reads an Application's spec.

use std::collections::HashSet;

use regex::regex;
use serde::Deserialize;

use super::definition::Definition;
use super::fields;
use super::source::Source;
use crate::base::diagnostic::Result;
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::secrecy::pieces::holds_placeholder;
use crate::yaml::{self, Node};

pub struct Application {
    pub name: String,
    /// What Argo CD calls it in the objects' tracking and in its variables.
    pub instance_name: String,
    pub project: String,
    pub destination: Destination,
    pub sources: Vec<Source>,
    /// Whether it has `source`, and not `sources`.
    pub is_single: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Destination {
    pub server: String,
    pub name: String,
    pub namespace: String,
}

impl Application {
    /// `home` is the namespace that Argo CD runs in.
    pub fn read(definition: &Definition, home: &str) -> Result<Self> {
        let (name, spec) = (&definition.name, definition.spec());
        fields::check(spec, "spec", &fields::APPLICATION)?;
        check_name(&name.name)?;
        let destination = Destination::of(definition)?;
        if destination.server.is_empty() == destination.name.is_empty() {
            let cause = "it needs either a `server` or a `name`";
            return fault::error(cause).field("spec.destination").fix("set exactly one of them").refuse();
        }
        // Argo CD drops the empty option blocks of a single source, but not those in a list.
        let is_single = spec.items_at("sources").is_empty();
        let read = |source: &Node| {
            Source::read(if is_single { Source::without_empty_options(source) } else { source.clone() })
        };
        let sources: Vec<Source> = definition.sources().iter().map(read).collect::<Result<_>>()?;
        check_sources(&sources)?;
        Ok(Self {
            name: name.name.clone(),
            instance_name: instance_name(definition, home),
            project: spec
                .text_at(&["project"])
                .filter(|project| !project.is_empty())
                .unwrap_or("default")
                .to_owned(),
            destination,
            sources,
            is_single,
        })
    }

    /// The source that lends its files under `$name`.
    pub fn source_with_ref(&self, name: &str) -> Option<&Source> {
        self.sources.iter().find(|source| self.sources.len() > 1 && !name.is_empty() && source.r#ref == name)
    }
}

impl Destination {
    pub fn of(definition: &Definition) -> Result<Self> {
        Ok(definition
            .spec()
            .get("destination")
            .map(yaml::deserialize_lenient)
            .transpose()?
            .unwrap_or_default())
    }
}

pub fn instance_name(Definition { name, .. }: &Definition, home: &str) -> String {
    if name.namespace == home { name.name.clone() } else { format!("{}_{}", name.namespace, name.name) }
}

fn check_sources(sources: &[Source]) -> Result<()> {
    if sources.is_empty() {
        return fault::error("it has no source").field("spec").fix("add `source` or `sources`").refuse();
    }
    let mut refs = HashSet::new();
    for source in sources {
        let has_content = !source.path.is_empty() || !source.chart.is_empty() || source.is_oci_artifact();
        if source.repo_url.is_empty() || !(has_content || (sources.len() > 1 && !source.r#ref.is_empty())) {
            let fix = "give it a `repoURL`, and a `path` or a `chart`; the top folder is `.`";
            return fault::error("a source does not say where its files are").fix(fix).refuse();
        }
        if !source.chart.is_empty() && source.target_revision.is_empty() {
            return fault::error("a source names a `chart` and no version of it")
                .fix("add `targetRevision`")
                .refuse();
        }
        let name = &source.r#ref;
        let is_valid = name.is_empty() || (regex!(r"^[\w-]+$").is_match(name) && refs.insert(name));
        if !is_valid {
            return fault::error(wording("the `ref` {} is repeated or malformed", [named(name)]))
                .fix("give each source a name of its own, made of letters, digits, `_` and `-`")
                .refuse();
        }
    }
    Ok(())
}

/// A template with a mistyped parameter gives such a name, and the API server refuses it.
fn check_name(name: &str) -> Result<()> {
    if regex!("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$").is_match(name) || holds_placeholder(name) {
        return Ok(());
    }
    fault::error("this is not a valid name")
        .field("metadata.name")
        .fix("use only lower-case letters, digits, `-` and `.`; in a set, check the names of the parameters")
        .refuse()
}
