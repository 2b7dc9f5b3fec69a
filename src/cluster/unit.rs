//! Describes what a front end has rendered. Any part of it may have come from a secret.

use std::sync::Arc;

use super::name::Name;
use crate::base::diagnostic::{Diagnostic, Report, Severity};
use crate::yaml::Node;

#[derive(Default)]
pub struct Cluster {
    /// Each unit is followed by those that it applies.
    pub units: Vec<Unit>,
    /// The messages that belong to no unit. They hold no secret.
    pub messages: Report,
    /// What the units were rendered from, apart from files: their specs, and the objects that they can read.
    pub inputs: Vec<Arc<Node>>,
    /// Whether the render has read secrets that needed no key, such as those of `--supply`.
    pub has_supplied_secrets: bool,
}

#[derive(Default)]
pub struct Unit {
    /// The only unit of a plain build has no name.
    pub name: Option<Name>,
    pub path: String,
    /// The other folders that its spec has it read, as Flux's `components` do.
    pub other_folders: Vec<String>,
    /// How many units stand above it.
    pub depth: usize,
    /// Its position among all the units that its parent applies, rendered or not.
    pub ordinal: usize,
    pub is_suspended: bool,
    /// Whether the user asked for it. Otherwise it is here because a selected unit needs it.
    pub is_selected: bool,
    pub status: Status,
    /// `Kind/name` of each object before variables were put in. Messages call objects by these.
    pub titles: Vec<String>,
    pub messages: Vec<Message>,
    pub failed_releases: usize,
    pub skipped_releases: Vec<Skipped>,
}

#[derive(Default)]
pub enum Status {
    /// The unit's own objects, followed by those of its Helm releases.
    Rendered(Vec<Arc<Node>>),
    /// The unit's source, which is named here, has no local copy.
    Skipped(String),
    #[default]
    Failed,
}

pub struct Message {
    pub diagnostic: Diagnostic,
    /// The best guess at where the cause is written, for a diagnostic that names no file.
    pub place: Option<Place>,
    pub is_about_a_chart: bool,
}

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

/// A Helm release whose chart lies in a source that has no local copy.
pub struct Skipped {
    pub release: String,
    pub source: String,
}

impl Unit {
    /// Whether it has rendered, with all its Helm releases.
    pub fn is_whole(&self) -> bool {
        self.failed_releases == 0 && matches!(self.status, Status::Rendered(_))
    }

    pub fn has_faults(&self) -> bool {
        self.messages.iter().any(|message| message.diagnostic.severity == Severity::Error)
    }

    pub fn objects(&self) -> &[Arc<Node>] {
        if let Status::Rendered(objects) = &self.status { objects } else { &[] }
    }
}

/// The position of each unit's parent.
pub(super) fn parents(units: &[Unit]) -> Vec<Option<usize>> {
    let (mut parents, mut ancestors) = (Vec::new(), Vec::new());
    for (position, unit) in units.iter().enumerate() {
        ancestors.truncate(unit.depth);
        parents.push(ancestors.last().copied());
        ancestors.push(position);
    }
    parents
}
