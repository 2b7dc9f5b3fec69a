//! Renders a cluster as Flux would: every Kustomization below a path, and on request every HelmRelease.
//!
//! Each folder is one step. A Kustomization is read ([`spec`]), its source is found ([`sources`]), kustomize runs
//! ([`build`]), and variables are put in ([`post_build`]). The output may hold further Kustomizations, and the variables
//! of others, so [`reconcile`] repeats those steps until nothing changes. It also runs Flux Operator's [`makers`], and those
//! [`releases`] that may make what others need. The other releases come last.

mod build;
mod cluster_folders;
mod fault;
mod inputs;
mod job;
mod makers;
mod places;
mod post_build;
mod pruning;
mod reconcile;
mod releases;
mod rendering;
mod revision;
mod sources;
mod spec;
mod units;

pub use job::{HelmOptions, Settings, Strictness};
#[cfg(any(test, feature = "_fuzzing"))]
pub use post_build::envsubst;

use self::job::Job;
use self::places::Places;
use self::reconcile::hierarchy::Hierarchy;
use self::revision::{Revision, Shared};
use self::sources::locator::Absence;
use self::sources::trust::Trusted;
use self::spec::kustomization::Kustomization;
use super::{Cluster, FrontEnd, Message, Part, Run, Selection, Status, Unit};
use crate::base::diagnostic::Result;
use crate::yaml::Node;

/// Whether `object` is a Flux Kustomization.
pub fn is_unit(object: &Node) -> bool {
    Kustomization::is_one(object)
}

pub struct Flux {
    settings: Settings,
    shared: Shared,
}

impl Flux {
    pub fn new(settings: Settings) -> Self {
        Self { settings, shared: Shared::default() }
    }
}

impl FrontEnd for Flux {
    const UNIT: &'static str = spec::kustomization::KIND;
    const ADDED_KEYS: &'static [&'static str] = &[
        "kustomize.toolkit.fluxcd.io/name",
        "kustomize.toolkit.fluxcd.io/namespace",
        "helm.toolkit.fluxcd.io/name",
        "helm.toolkit.fluxcd.io/namespace",
        "resourceset.fluxcd.controlplane.io/name",
        "resourceset.fluxcd.controlplane.io/namespace",
    ];

    type Revision<'a> = Revision<'a>;
    type Settled = Hierarchy;

    fn prepare<'a>(&'a self, run: Run<'a>) -> Result<Revision<'a>> {
        Revision::new(&self.settings, &self.shared, run)
    }

    fn render(
        &self,
        revision: &Revision<'_>,
        run: Run<'_>,
        selection: &Selection,
    ) -> Result<(Cluster, Hierarchy)> {
        let rendered = rendering::run(Job { flux: &self.settings, run }, revision, selection.clone());
        match &rendered {
            Ok((cluster, _)) if cluster.units.first().is_some_and(|root| root.own.is_gap()) => {
                cluster_folders::refuse_top_folder(&revision.sources.checkout, run).and(rendered)
            }
            _ => rendered,
        }
    }

    fn render_part(
        &self,
        revision: &Revision<'_>,
        run: Run<'_>,
        hierarchy: &Hierarchy,
        unit: &Unit,
        part: &Part,
    ) -> (Status, Vec<Message>) {
        let job = Job { flux: &self.settings, run };
        let member = unit.name.as_ref().and_then(|name| hierarchy.member(name));
        let (Some(releases), Some(member), Some(release)) =
            (revision.releases(job, hierarchy), member, &part.maker)
        else {
            return Default::default();
        };
        let (status, messages) = releases.render(release);
        (status, Places { run, hierarchy, inventories: &revision.inventories }.add_to(messages, member))
    }

    fn limit_logins(changed: &Revision<'_>, base: Option<&Hierarchy>) {
        changed
            .sources
            .trusted
            .get_or_init(|| base.map(|base| Trusted::of(&base.objects)).unwrap_or_default());
    }

    fn has_held_back_a_source(changed: &Hierarchy) -> bool {
        changed.members.iter().any(|member| matches!(member.absence(), Some(Absence::Unfetched(_))))
    }

    fn advice_for_chart(&self) -> Option<&'static str> {
        self.settings
            .helm
            .is_none()
            .then_some("A chart's files have changed. `--helm` compares what its releases apply, too.")
    }

    fn why_kept(object: &Node, part: &Part) -> Option<&'static str> {
        pruning::why_kept(object, part.maker_name().map(|maker| &*maker.kind))
    }
}
