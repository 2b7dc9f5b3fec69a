//! Describes a plugin's config: whose plugin it is, and where a kustomization lists it.

use std::path::{Path, PathBuf};

use super::sources::FileId;
use crate::krm::{Resource, annotation};
use crate::yaml::{self, Node};

/// The field of a kustomization that lists a config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Listing {
    Generators,
    Transformers,
    Validators,
}

/// The config of a plugin that is not built into kustomize.
#[derive(Debug)]
pub struct Function {
    pub config: Node,
    pub file: FileId,
    /// The folder of the kustomization that lists the config.
    pub folder: PathBuf,
    pub listing: Listing,
    /// What the [guard](super::guard) that follows this transformer needs it to add.
    pub marker: Option<Node>,
    /// How many of the tree's layers the walk had met before this config.
    pub layers_before: usize,
}

impl Function {
    /// Whether this is `config`, as listed by the kustomization in `folder`.
    pub fn is(&self, folder: &Path, config: &Node) -> bool {
        self.folder == folder
            && self.config.api_version() == config.api_version()
            && self.config.id() == config.id()
    }

    pub fn is_decrypt(config: &Node) -> bool {
        config.api_version().starts_with("unsops/")
    }

    pub fn is_ksops(config: &Node) -> bool {
        // `ksops-exec` is the name that KSOPS once gave its exec form.
        matches!(config.kind(), "ksops" | "ksops-exec")
    }

    /// Whether unsops carries out `config`.
    pub fn is_ours(config: &Node) -> bool {
        Self::is_decrypt(config) || Self::is_ksops(config)
    }

    /// Whether `config` is a `Decrypt` that only decrypts, with no resources, generators or patches of its own.
    pub fn is_bare(config: &Node) -> bool {
        let is_bare_field = |key: &str| matches!(key, "apiVersion" | "kind" | "metadata" | "mac");
        Self::is_decrypt(config) && config.entries().iter().all(|entry| is_bare_field(entry.key.text()))
    }

    pub fn is_exec(&self) -> bool {
        Self::runtime(&self.config).is_some_and(|runtime| runtime.get("exec").is_some())
    }

    /// The `exec` or `container` that the config's annotation asks for. A program in the plugin folder has none.
    pub fn runtime(config: &Node) -> Option<Node> {
        let text = annotation::FUNCTIONS.iter().find_map(|name| config.annotation(name))?;
        Some(yaml::parse(text).unwrap_or_default().pop().unwrap_or_else(Node::null))
    }
}
