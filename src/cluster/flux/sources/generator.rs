//! Reads an ArtifactGenerator, and tells which ExternalArtifacts it makes.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use regex::{Regex, regex};
use serde::Deserialize;

use super::artifact::Artifact;
use super::location::CopyOperation;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::loader::Loader;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::reference::WrittenReference;
use crate::cluster::{Name, Reference};
use crate::yaml::Node;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ArtifactGenerator {
    sources: Vec<AliasedSource>,
    artifacts: Vec<PlannedArtifact>,
    /// `@ALIAS/PATH`, where each `{NAME}` in the path stands for any folder. Each match gives all the artifacts once.
    path_pattern: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AliasedSource {
    alias: String,
    kind: String,
    name: String,
    namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlannedArtifact {
    name: String,
    copy: Vec<CopyOperation>,
}

/// What each artifact copies, by the artifact's name.
pub type Plans = HashMap<String, Vec<CopyOperation>>;

impl ArtifactGenerator {
    /// Whether the generator `object`, which need not be valid, can make an artifact called `name`.
    pub fn may_make(object: &Node, name: &str) -> bool {
        let artifacts =
            object.get("spec").iter().flat_map(|spec| spec.items_at("artifacts")).collect::<Vec<_>>();
        let mut names = artifacts.iter().filter_map(|artifact| artifact.text_at(&["name"]));
        names.any(|written| {
            written == name
                || (written.contains('{') && matcher(written).is_ok_and(|pattern| pattern.is_match(name)))
        })
    }

    /// The source that `text` names by its `@ALIAS/`, with that alias. `holder` is the generator's own name.
    pub fn source_in<'t>(&self, text: &'t str, holder: &Name) -> Result<(&'t str, Reference)> {
        let (alias, _) = split_alias(text)?;
        let source = self.sources.iter().find(|source| source.alias == alias);
        let AliasedSource { kind, name, namespace, .. } =
            source.ok_or_else(|| refusal("{} has an alias that `sources` does not list", text))?;
        Ok((
            alias,
            WrittenReference { kind: kind.clone(), name: name.clone(), namespace: namespace.clone() }
                .resolve(holder),
        ))
    }

    pub fn path_pattern(&self) -> Option<&str> {
        Some(&*self.path_pattern).filter(|pattern| !pattern.is_empty())
    }

    /// `searched` is the artifact that the path pattern names, if there is one.
    pub fn plans(&self, searched: Option<&Artifact>, loader: &Loader) -> Result<Plans> {
        let Some(searched) = searched else {
            return Ok(self
                .artifacts
                .iter()
                .map(|artifact| (artifact.name.clone(), artifact.copy.clone()))
                .collect());
        };
        let pattern = matcher(split_alias(&self.path_pattern)?.1)?;
        let files = searched.files_below(&searched.root, loader)?;
        let inside = files.iter().filter_map(|file| file.strip_prefix(&searched.root).ok());
        let folders: BTreeSet<&str> =
            inside.flat_map(|file| file.ancestors().skip(1)).filter_map(Path::to_str).collect();
        let mut plans = Plans::new();
        for captures in folders.into_iter().filter_map(|folder| pattern.captures(folder)) {
            let fill = |text: &str| {
                let names = pattern.capture_names().flatten();
                names
                    .fold(text.to_owned(), |text, name| text.replace(&format!("{{{name}}}"), &captures[name]))
            };
            for PlannedArtifact { name, copy } in &self.artifacts {
                let filled = |copy: &CopyOperation| CopyOperation {
                    from: fill(&copy.from),
                    to: fill(&copy.to),
                    ..copy.clone()
                };
                if plans.insert(fill(name).to_lowercase(), copy.iter().map(filled).collect()).is_some() {
                    return refusal("{} gives two folders the same name", name).refuse();
                }
            }
        }
        Ok(plans)
    }
}

/// An expression for `text`, in which each `{NAME}` captures one step of a path.
fn matcher(text: &str) -> Result<Regex> {
    let escaped = regex::escape(text);
    let pattern = regex!(r"\\\{(\w+)\\\}").replace_all(&escaped, "(?P<$1>[^/]+)");
    Regex::new(&format!("^{pattern}$"))
        .map_err(|_| refusal("{} has a repeated or malformed `{NAME}`", text).into())
}

/// The alias in `@ALIAS/PATTERN`, and the pattern.
pub fn split_alias(text: &str) -> Result<(&str, &str)> {
    let parts = text.strip_prefix('@').and_then(|rest| rest.split_once('/'));
    parts.ok_or_else(|| refusal("{} does not start with `@ALIAS/`", text).into())
}

/// A fault of an ArtifactGenerator. `cause` has one place for `text`.
pub fn refusal(cause: &'static str, text: &str) -> Diagnostic {
    let cause = wording("in the ArtifactGenerator of its source, {}", [wording(cause, [named(text)])]);
    fault::error(cause).fix("correct that entry")
}
