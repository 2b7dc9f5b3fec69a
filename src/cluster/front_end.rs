//! Says what a front end does, and what it has to work with.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::name::{Name, NamePattern};
use super::unit::{Cluster, Message, Part, Status, Unit};
use crate::base::diagnostic::Result;
use crate::base::environment::Environment;
use crate::base::loader::Loader;
use crate::base::progress::Progress;
use crate::base::warnings::Warnings;
use crate::process::Supervisor;
use crate::render::Renderer;
use crate::sops::{DecryptCache, Mac, Mode, Opener};
use crate::yaml::Node;

/// One way to turn a path into units, such as Flux's.
pub trait FrontEnd: Sync {
    /// What messages call a unit.
    const UNIT: &'static str;
    /// The keys that it may add to any object, such as those of its labels.
    const ADDED_KEYS: &'static [&'static str] = &[];

    /// What all renders of one revision share, such as its pulled charts.
    type Revision<'a>: Sync;
    /// What one render has found out, and needs again to render a single part.
    type Settled: Default + Send + Sync;

    /// Fails only if the request itself is faulty.
    fn prepare<'a>(&'a self, run: Run<'a>) -> Result<Self::Revision<'a>>;

    /// Renders the units, and gets their releases ready. This fails only if not even a unit can be found.
    fn render(
        &self,
        revision: &Self::Revision<'_>,
        run: Run<'_>,
        selection: &Selection,
    ) -> Result<(Cluster, Self::Settled)>;

    /// Renders a part of `unit` that is ready, or renders anew one that may generate values.
    fn render_part(
        &self,
        revision: &Self::Revision<'_>,
        run: Run<'_>,
        settled: &Self::Settled,
        unit: &Unit,
        part: &Part,
    ) -> (Status, Vec<Message>);

    /// Has a change under review send only the logins that its `base` sends, since only that has been reviewed.
    fn limit_logins(_changed: &Self::Revision<'_>, _base: Option<&Self::Settled>) {}

    /// Whether a change under review names a new source, and has not fetched it since its address could hold a secret.
    /// Whatever a redacted render has fetched by then is known to hold none.
    fn has_held_back_a_source(_changed: &Self::Settled) -> bool {
        false
    }

    /// Why the cluster keeps `object` once its `part` no longer has it, if the object itself asks for that.
    fn why_kept(_object: &Node, _part: &Part) -> Option<&'static str> {
        None
    }

    /// Advice for a user who has edited a chart that this front end was not asked to render.
    fn advice_for_chart(&self) -> Option<&'static str> {
        None
    }

    /// Advice for a user who has rendered `object` with this front end, and may want another.
    fn advice_for(_object: &Node) -> Option<&'static str> {
        None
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

/// The units whose objects are wanted. A front end also renders the units that those need.
#[derive(Clone)]
pub enum Selection {
    /// What `--name` says. An empty list stands for all units.
    Matching(Vec<NamePattern>),
    /// Those of these units that exist. An earlier render has shown that they need no other.
    Only(HashSet<Name>),
    /// All units. A front end may put one off if nothing else depends on its objects, it reads no file in the
    /// `edited_folders`, and `must_build` does not name it.
    ForReview { edited_folders: Arc<HashSet<PathBuf>>, must_build: HashSet<Name> },
}

impl Selection {
    pub fn all() -> Self {
        Self::Matching(Vec::new())
    }

    pub fn patterns(&self) -> &[NamePattern] {
        match self {
            Self::Matching(patterns) => patterns,
            Self::Only(_) | Self::ForReview { .. } => &[],
        }
    }

    pub fn includes(&self, name: &Name) -> bool {
        match self {
            Self::Matching(patterns) => {
                patterns.is_empty() || patterns.iter().any(|pattern| pattern.selects(name))
            }
            Self::Only(names) => names.contains(name),
            Self::ForReview { .. } => true,
        }
    }

    pub fn is_all(&self) -> bool {
        !matches!(self, Self::Only(_)) && self.patterns().is_empty()
    }
}
