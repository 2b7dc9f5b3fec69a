//! Renders a cluster as Flux would: every Kustomization below a path, and on request every HelmRelease.
//!
//! Each folder is one step. A Kustomization is read ([`spec`]), its source is found ([`sources`]), kustomize runs
//! ([`build`]), and variables are put in ([`post_build`]). The output may hold further Kustomizations, and the variables
//! of others, so [`reconcile`] repeats those steps until nothing changes. The [`releases`] come last.

mod build;
mod changes;
mod fault;
mod job;
mod post_build;
mod reconcile;
mod releases;
mod rendering;
mod revision;
mod sources;
mod spec;
mod units;

pub use job::{Flux, HelmOptions, Strictness, SuppliedFile};

use self::job::Job;
use self::rendering::Rendering;
use self::revision::Revision;
use super::{Cluster, FrontEnd, NamePattern, Run, Scope, Selection};
use crate::base::diagnostic::Result;

impl FrontEnd for Flux {
    const UNIT: &'static str = spec::kustomization::KIND;
    const ADDED_KEYS: &'static [&'static str] = &[
        "kustomize.toolkit.fluxcd.io/name",
        "kustomize.toolkit.fluxcd.io/namespace",
        "helm.toolkit.fluxcd.io/name",
        "helm.toolkit.fluxcd.io/namespace",
    ];

    type Revision<'a> = Revision<'a>;

    fn prepare<'a>(&'a self, run: Run<'a>) -> Result<Revision<'a>> {
        Revision::new(self, run)
    }

    fn render(&self, revision: &Revision<'_>, run: Run<'_>, scope: &Scope) -> Result<Cluster> {
        let helm = self.helm.as_ref().filter(|_| scope.needs_charts);
        Rendering::start(Job { flux: self, run, helm }, revision, scope.selection.clone())?.finish()
    }

    fn compare(
        &self,
        base: Option<&Revision<'_>>,
        changed: Option<&Revision<'_>>,
        names: &[NamePattern],
    ) -> Selection {
        Selection::Only(changes::choose(self, base, changed, names))
    }
}
