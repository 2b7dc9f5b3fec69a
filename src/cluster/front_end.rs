//! Says what a front end does, and what it has to work with.

use std::collections::HashSet;
use std::path::Path;

use super::name::{Name, NamePattern};
use super::unit::Cluster;
use crate::base::diagnostic::Result;
use crate::base::environment::Environment;
use crate::base::loader::Loader;
use crate::base::progress::Progress;
use crate::base::warnings::Warnings;
use crate::process::Supervisor;
use crate::render::Renderer;
use crate::sops::{DecryptCache, Mac, Mode, Opener};

/// One way to turn a path into units, such as Flux's.
pub trait FrontEnd: Sync {
    /// What messages call a unit.
    const UNIT: &'static str;
    /// The keys that it may add to any object, such as those of its labels.
    const ADDED_KEYS: &'static [&'static str] = &[];

    /// What all renders of one revision share, such as its pulled charts.
    type Revision<'a>: Sync;

    fn prepare<'a>(&'a self, run: Run<'a>) -> Result<Self::Revision<'a>>;

    /// Fails only if the request itself is faulty. The faults of single units are in the cluster.
    fn render(&self, revision: &Self::Revision<'_>, run: Run<'_>, scope: &Scope) -> Result<Cluster>;

    /// Gets two revisions ready to be compared, and returns the units to render for that. Either may be missing.
    ///
    /// With `names`, those units are chosen whether they differ or not.
    fn compare(
        &self,
        _base: Option<&Self::Revision<'_>>,
        _changed: Option<&Self::Revision<'_>>,
        _names: &[NamePattern],
    ) -> Selection {
        Selection::all()
    }
}

/// One render of one revision: the real one, or its twin.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub environment: &'a Environment,
    pub supervisor: &'a Supervisor,
    /// Counts the builds and releases.
    pub progress: &'a Progress,
    pub loader: &'a Loader,
    /// What the user has named, in this revision.
    pub path: &'a Path,
    pub cache: &'a DecryptCache,
    /// Opens files through `cache`.
    pub renderer: &'a Renderer<'a>,
    pub mode: Mode,
    pub mac: Option<Mac>,
    /// Whether messages are shown whole, though they may hold plaintext.
    pub unmask: bool,
    pub is_twin: bool,
    /// Whether Secrets whose files are not encrypted get placeholders too.
    pub hides_plain_secrets: bool,
}

impl<'a> Run<'a> {
    pub fn opener(&self, warnings: &'a Warnings) -> Opener<'a> {
        Opener { cache: self.cache, mode: self.mode, mac: Mac::in_force(self.mac, None), warnings }
    }
}

/// How much of a cluster is rendered.
pub struct Scope {
    pub selection: Selection,
    /// If this is false, a front end may leave out what only Helm can give.
    pub needs_charts: bool,
}

/// The units whose objects are wanted. A front end also renders the units that those need.
#[derive(Clone)]
pub enum Selection {
    /// What `--name` says. It is a fault if a pattern matches nothing. An empty list stands for all units.
    Matching(Vec<NamePattern>),
    /// Those of these units that exist.
    Only(HashSet<Name>),
}

impl Selection {
    pub fn all() -> Self {
        Self::Matching(Vec::new())
    }

    pub fn patterns(&self) -> &[NamePattern] {
        match self {
            Self::Matching(patterns) => patterns,
            Self::Only(_) => &[],
        }
    }

    pub fn includes(&self, name: &Name) -> bool {
        match self {
            Self::Matching(patterns) => {
                patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(name))
            }
            Self::Only(names) => names.contains(name),
        }
    }

    pub fn is_all(&self) -> bool {
        matches!(self, Self::Matching(patterns) if patterns.is_empty())
    }
}
