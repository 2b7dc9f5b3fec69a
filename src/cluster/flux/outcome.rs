//! Describes a rendered cluster to the commands.

use std::sync::Arc;

use super::spec::name::{Name, Reference};
use crate::base::diagnostic::Report;
use crate::secrecy::twin::Object;
use crate::yaml::Node;

pub struct Outcome {
    /// Each Kustomization is followed by those that it applies.
    pub entries: Vec<Entry>,
    /// The entries of the twin, as far as that was rendered.
    pub twin: Vec<Entry>,
    /// What did not render, and why. Like the warnings, these hold no secret.
    pub faults: Report,
    /// The warnings, the notes, and the lines of `--verbose`.
    pub warnings: Report,
}

impl Outcome {
    /// A render that has read no secret is the same with placeholders.
    pub(super) fn with_itself_as_twin(self) -> Self {
        Self { twin: self.entries.clone(), ..self }
    }
}

/// One Kustomization. Any part of it may have come from a secret.
#[derive(Clone)]
pub struct Entry {
    pub name: Name,
    pub path: String,
    /// How many Kustomizations stand above it.
    pub depth: usize,
    pub is_suspended: bool,
    /// Whether the user asked for it. Otherwise it is here because one that was asked for needs it.
    pub is_named: bool,
    pub failed_releases: usize,
    pub status: Status,
}

impl Entry {
    /// Whether it has rendered, with all its HelmReleases.
    pub fn is_whole(&self) -> bool {
        self.failed_releases == 0 && matches!(self.status, Status::Rendered(_))
    }

    pub fn objects(&self) -> Vec<Object> {
        let Status::Rendered(nodes) = &self.status else { return Vec::new() };
        nodes
            .iter()
            .map(|node| Object { owner: Some(self.name.to_string()), node: Arc::clone(node) })
            .collect()
    }
}

#[derive(Clone)]
pub enum Status {
    /// Its own objects, followed by those of its HelmReleases.
    Rendered(Vec<Arc<Node>>),
    /// This source of it is not on this machine.
    Skipped(Reference),
    Failed,
}
