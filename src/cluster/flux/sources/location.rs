//! Describes all that a source's artifact is made from, once each part of it is on this machine.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::yaml::{Digest, Node};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Folder(SourceFolder),
    /// What an ArtifactGenerator copies together. The `sources` go by their aliases.
    Generated {
        sources: BTreeMap<String, Location>,
        copies: Vec<CopyOperation>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFolder {
    pub root: PathBuf,
    /// The commit or digest of what has been fetched. The user's own folders have none.
    pub revision: Option<String>,
    /// Whether it is a commit of the user's own repository, in place of the working tree.
    pub is_other_ref: bool,
    /// The source's `spec.ignore`. If this is `None`, not even the default patterns leave anything out.
    pub ignore: Option<String>,
    /// The source's `spec.sparseCheckout`.
    pub sparse: Vec<String>,
    pub lacks_submodules: bool,
    pub includes: Vec<Include>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Include {
    pub source: Location,
    pub from_path: String,
    pub to_path: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct CopyOperation {
    /// `@ALIAS/PATTERN`.
    pub from: String,
    /// `@artifact/PATH`.
    pub to: String,
    #[serde(default)]
    pub exclude: Vec<String>,
    #[serde(default)]
    pub strategy: Strategy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub enum Strategy {
    #[default]
    Overwrite,
    Merge,
    Extract,
}

impl Location {
    /// A digest of the fetched revisions, and of where files are copied to. A diff compares the user's own files by itself.
    pub fn digest(&self) -> Digest {
        self.outline().digest()
    }

    fn outline(&self) -> Node {
        match self {
            Self::Folder(SourceFolder { revision, includes, .. }) => {
                let included = includes.iter().flat_map(|Include { source, from_path, to_path }| {
                    [source.outline(), Node::string(&**from_path), Node::string(&**to_path)]
                });
                Node::list(revision.iter().map(|revision| Node::string(&**revision)).chain(included))
            }
            Self::Generated { sources, copies } => {
                Node::list(sources.values().map(Self::outline).chain([Node::string(format!("{copies:?}"))]))
            }
        }
    }
}
