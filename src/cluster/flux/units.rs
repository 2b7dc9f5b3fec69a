//! Gathers the objects, messages and inputs of each Kustomization into a unit, once the cluster has settled.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::build::incompatibilities;
use super::inputs::InputFinder;
use super::job::Job;
use super::places::Places;
use super::pruning;
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::{Reconciler, State};
use super::releases::Releases;
use super::revision::Revision;
use super::sources::unmapped;
use crate::base::diagnostic::{Report, Severity};
use crate::base::parallel;
use crate::cluster::{Name, Part, Status, Unit};

pub struct Gatherer<'a> {
    pub job: Job<'a>,
    pub revision: &'a Revision<'a>,
    pub hierarchy: &'a Hierarchy,
    pub reconciler: &'a Reconciler<'a>,
    /// What there is to say about the objects and Kustomizations that each one waits for.
    pub waits: HashMap<Name, Report>,
}

impl Gatherer<'_> {
    /// The units for the members at the positions in `relevant`.
    pub fn units(&self, relevant: &HashSet<usize>) -> Vec<Unit> {
        let members =
            self.hierarchy.members.iter().enumerate().filter(|(position, _)| relevant.contains(position));
        let members: Vec<&Member> = members.map(|(_, member)| member).collect();
        let finder = InputFinder::new(self.job.run.loader, self.revision, self.hierarchy, self.reconciler);
        parallel::map(&members, parallel::cores(), |member| self.unit(member, &finder))
            .into_iter()
            .flatten()
            .collect()
    }

    fn unit(&self, member: &Member, finder: &InputFinder<'_>) -> Option<Unit> {
        let (kustomization, name, reconciler) = (&member.kustomization, member.name(), self.reconciler);
        let is_selected = reconciler.selection.is_named(name);
        let mut messages = self.waits.get(name).cloned().unwrap_or_default();
        messages.add(member.warnings.clone());
        messages.add(reconciler.warnings_of(name));
        if !is_selected {
            messages = messages.into_iter().filter(|message| message.severity != Severity::Warning).collect();
        }
        let (state, mut titles) = (reconciler.state(member, self.hierarchy), Vec::new());
        let inputs = finder.of_unit(member, &state);
        let status = match state {
            State::NotNeeded => return None,
            State::Skipped => {
                let source = kustomization.source()?;
                messages.add(unmapped(&source));
                Status::Skipped(source.to_string())
            }
            State::Waiting(_) => Status::Failed,
            State::Failed(faults) => {
                messages.add(faults);
                Status::Failed
            }
            State::Rendered(output) => {
                let built = reconciler.builds.get(name)?.output.as_ref().ok()?;
                messages.add(built.incompatibilities.clone());
                messages.add(incompatibilities::of_spec(kustomization, &built.encrypted_files));
                titles.clone_from(&output.titles);
                // These faults are judged last, since a root can patch its own spec so that they go away.
                match messages.iter().any(|message| message.severity == Severity::Error) {
                    true => Status::Failed,
                    false => Status::Rendered(output.objects.clone()),
                }
            }
        };
        let messages = self.places().add_to(messages, member);
        let own = Part { is_selected, status, messages, inputs, ..Part::default() };
        let needs = reconciler.selection.needs(member, self.hierarchy, &|name| reconciler.output_of(name));
        let objects_read = needs.into_iter().chain(kustomization.source());
        Some(Unit {
            name: Some(name.clone()),
            path: kustomization.path().to_owned(),
            other_folders: kustomization.spec.iter().flat_map(|spec| spec.components.clone()).collect(),
            depth: member.depth,
            ordinal: member.ordinal,
            is_suspended: kustomization.spec.as_ref().is_ok_and(|spec| spec.suspend),
            pruning: pruning::of_spec(&kustomization.node),
            providers: objects_read
                .filter_map(|object| self.hierarchy.objects.owner(&object).cloned())
                .collect(),
            titles,
            releases: if is_selected { self.releases(member, &own, finder) } else { Vec::new() },
            own,
        })
    }

    /// A part for each HelmRelease among the objects of `own`, if releases are rendered at all.
    fn releases(&self, member: &Member, own: &Part, finder: &InputFinder<'_>) -> Vec<Part> {
        let Some(releases) = self.revision.releases(self.job, self.hierarchy) else { return Vec::new() };
        let mut parts = Vec::new();
        for object in own.objects().iter().filter(|object| Releases::is_one(object)) {
            let mut plan = releases.plan(object);
            finder.complete(&mut plan, object, member);
            parts.push(Part {
                release: Some(Arc::clone(object)),
                is_selected: true,
                status: plan.status,
                messages: self.places().add_to(plan.faults, member),
                inputs: plan.inputs,
                may_generate: true,
                without_generated: None,
            });
        }
        parts
    }

    fn places(&self) -> Places<'_> {
        Places { run: self.job.run, hierarchy: self.hierarchy, inventories: &self.revision.inventories }
    }
}
