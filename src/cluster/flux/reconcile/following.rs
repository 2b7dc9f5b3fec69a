//! Runs the makers among the objects so far, so that what they make is rendered and read like any other object.
//!
//! Flux Operator's makers are cheap, and always run. A release runs here only if its chart or values could make
//! something that another object needs. All others wait until the cluster has settled, and a diff may not need them at all.

use std::sync::Arc;

use super::hierarchy::{Hierarchy, Member};
use super::{FETCHES_AT_ONCE, MAX_RENDERS, Reconciler};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::parallel;
use crate::cluster::Maker;
use crate::cluster::flux::makers::{self, Made};
use crate::cluster::flux::releases;
use crate::cluster::flux::spec::kinds::{FLUX_INSTANCE, HELM_RELEASE};

impl Reconciler<'_> {
    /// Runs each ResourceSet and FluxInstance that is out of date, and returns whether there was any.
    pub(super) fn run_operator(&mut self, hierarchy: &Hierarchy) -> Result<bool> {
        let all = hierarchy
            .members
            .iter()
            .flat_map(|member| member.makers.iter().map(move |placed| (member, &placed.maker)));
        let due: Vec<_> = all.filter(|(_, maker)| maker.reference.kind != HELM_RELEASE).collect();
        let made = parallel::map(&due, parallel::cores(), |(member, maker)| {
            Some(makers::run(
                maker,
                self.outputs.of_maker(member.name(), maker),
                &hierarchy.objects,
                self.job,
            ))
        });
        self.store(&due, made)
    }

    /// Renders each release that may make something that is needed, and returns whether that has changed anything.
    pub(super) fn follow_releases(&mut self, hierarchy: &Hierarchy) -> Result<bool> {
        let Some(releases) = self.revision.releases(self.job, hierarchy).filter(|_| !self.is_exploring)
        else {
            return Ok(false);
        };
        let mut missing = self.selection.missing(hierarchy, &self.outputs);
        let is_stuck = self.selection.lacks_a_name(hierarchy) || missing.iter().any(|need| !need.is_optional);
        // Only these kinds are searched for by their namespace. A chart that names any of Flux's own is always rendered.
        missing.retain(|need| matches!(&*need.reference.kind, "Secret" | "ConfigMap"));
        // Under `--name`, it takes long to pull every other Kustomization's charts. So that is the last resort.
        let may_help = |member: &&Member| {
            let points_at_missing =
                |release| missing.iter().any(|need| releases::points_at(release, &need.reference));
            member
                .releases()
                .any(|release| is_stuck || points_at_missing(release) || releases::sets_gates(release))
        };
        let helpers = hierarchy.members.iter().filter(may_help).map(|member| member.name().clone());
        if self.selection.search(helpers.collect()) {
            return Ok(true);
        }

        let members =
            hierarchy.members.iter().filter(|member| self.selection.reads_releases_of(member.name()));
        let all: Vec<_> =
            members.flat_map(|member| member.releases().map(move |release| (member, release))).collect();
        let is_due = parallel::map(&all, FETCHES_AT_ONCE, |(member, release)| {
            self.outputs.of_maker(member.name(), release).is_some()
                || releases.may_make_any(release, &missing)
        });
        let due: Vec<_> =
            all.into_iter().zip(is_due).filter(|(_, is_due)| *is_due).map(|(release, _)| release).collect();
        let made = parallel::map(&due, parallel::cores(), |(member, release)| {
            releases.follow(release, self.outputs.of_maker(member.name(), release))
        });
        self.store(&due, made)
    }

    fn store(&mut self, makers: &[(&Member, &Maker)], made: Vec<Option<Arc<Made>>>) -> Result<bool> {
        let mut has_changed = false;
        for ((member, maker), made) in makers.iter().zip(made) {
            if !self.outputs.set_made(member.name(), maker, made.clone()) {
                continue;
            }
            has_changed = true;
            if let Some(Ok(applied)) = made.as_ref().map(|made| &made.output) {
                self.roots.adopt(applied, maker.reference.kind == FLUX_INSTANCE);
            }
            let count = self.makings.entry((member.name().clone(), maker.reference.clone())).or_default();
            *count += 1;
            if *count > MAX_RENDERS {
                let cause = format!(
                    "a {} gives other objects each time, so the cluster never settles",
                    maker.reference.kind
                );
                return Diagnostic::error(Code::Limit, cause)
                    .fix("do not have it read what it makes itself")
                    .refuse();
            }
        }
        Ok(has_changed)
    }
}
