//! Gathers the objects, messages and inputs of each Kustomization into a unit, once the cluster has settled.

use std::collections::{HashMap, HashSet};

use super::build::incompatibilities;
use super::inputs::InputFinder;
use super::job::Job;
use super::places::Places;
use super::pruning;
use super::reconcile::hierarchy::{Hierarchy, Member, PlacedMaker};
use super::reconcile::{Reconciler, State};
use super::releases;
use super::revision::Revision;
use super::spec::kinds::{FLUX_INSTANCE, HELM_RELEASE};
use crate::base::diagnostic::{Report, Severity};
use crate::base::parallel;
use crate::cluster::{Name, Part, Status, Unit};

/// The Kustomizations that become units.
pub struct Relevant {
    pub positions: HashSet<usize>,
    /// Whether something is missing that any Kustomization or maker with a fault may hold.
    pub owner_is_unknown: bool,
}

pub struct Gatherer<'a> {
    pub job: Job<'a>,
    pub revision: &'a Revision<'a>,
    pub hierarchy: &'a Hierarchy,
    pub reconciler: &'a Reconciler<'a>,
    /// What there is to say about the objects and Kustomizations that each one waits for.
    pub waits: HashMap<Name, Report>,
}

impl Gatherer<'_> {
    pub fn units(&self, relevant: &Relevant) -> Vec<Unit> {
        let members = self
            .hierarchy
            .members
            .iter()
            .enumerate()
            .filter(|(position, _)| relevant.positions.contains(position));
        let members: Vec<&Member> = members.map(|(_, member)| member).collect();
        let finder = InputFinder::new(self.job.run.loader, self.revision, self.hierarchy, self.reconciler);
        parallel::map(&members, parallel::cores(), |member| self.unit(member, &finder, relevant))
            .into_iter()
            .flatten()
            .collect()
    }

    fn unit(&self, member: &Member, finder: &InputFinder<'_>, relevant: &Relevant) -> Option<Unit> {
        let (kustomization, name, reconciler) = (&member.kustomization, member.name(), self.reconciler);
        let is_selected = reconciler.selection.is_named(name);
        let mut messages = self.waits.get(name).cloned().unwrap_or_default();
        messages.add(member.warnings.clone());
        messages.add(reconciler.warnings_of(name));
        if !is_selected {
            messages = without_warnings(messages);
        }
        let (state, mut titles) = (reconciler.state(member, self.hierarchy), Vec::new());
        let inputs = finder.of_unit(member, &state);
        let status = match state {
            State::NotNeeded => return None,
            State::Skipped => {
                messages.add(member.absence()?.faults());
                Status::Skipped(kustomization.source()?.to_string())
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
                messages.add(incompatibilities::of_source(kustomization, &self.hierarchy.objects));
                titles.clone_from(&output.titles);
                // These faults are judged last, since a root can patch its own spec so that they go away.
                match messages.iter().any(|message| message.severity == Severity::Error) {
                    true => Status::Failed,
                    false if built.put_off.is_some() => Status::PutOff,
                    false => Status::Rendered(output.applied.objects.clone()),
                }
            }
        };
        let messages = self.places().add_to(messages, member);
        let (made_by, cluster) = (member.made_by.clone(), kustomization.target_cluster());
        let own = Part { made_by, cluster, is_selected, status, messages, inputs, ..Part::default() };
        let needs = reconciler.selection.needs(member, self.hierarchy, &reconciler.outputs);
        let of_source = member.source.iter().flat_map(|source| &source.objects_read);
        let originals: Vec<_> =
            needs.iter().filter_map(|need| self.hierarchy.objects.original_of(&need.reference)).collect();
        let objects_read = needs.iter().map(|need| &need.reference).chain(of_source).chain(&originals);
        let makers = member.makers.iter().filter(|_| !own.is_gap());
        let made = makers.filter_map(|placed| self.part(member, placed, finder));
        Some(Unit {
            name: Some(name.clone()),
            path: kustomization.path().to_owned(),
            other_folders: kustomization.spec.iter().flat_map(|spec| spec.components.clone()).collect(),
            depth: member.depth,
            ordinal: member.ordinal,
            is_suspended: kustomization.spec.as_ref().is_ok_and(|spec| spec.suspend),
            pruning: pruning::of_spec(&kustomization.node),
            providers: objects_read
                .filter_map(|object| self.hierarchy.objects.owner(object).cloned())
                .collect(),
            depends_on: kustomization
                .spec
                .iter()
                .flat_map(|spec| &spec.depends_on)
                .map(|other| other.resolve(name).name)
                .collect(),
            titles,
            made: made.filter(|part| is_selected || !part.is_gap() || relevant.owner_is_unknown).collect(),
            own,
        })
    }

    /// The part of a maker. Below a Kustomization that is not selected, only one that has run has a part.
    fn part(
        &self,
        member: &Member,
        PlacedMaker { maker, made_by }: &PlacedMaker,
        finder: &InputFinder<'_>,
    ) -> Option<Part> {
        let is_selected = self.reconciler.selection.is_named(member.name());
        let made = self.reconciler.outputs.of_maker(member.name(), maker);
        let mut part =
            Part { maker: Some(maker.clone()), made_by: made_by.clone(), is_selected, ..Part::default() };
        let mut messages = Report::default();
        match &*maker.reference.kind {
            HELM_RELEASE if is_selected || made.is_some() => {
                let mut plan = self.revision.releases(self.job, self.hierarchy)?.plan(maker);
                finder.complete(&mut plan, maker, member);
                (part.status, part.inputs, messages) = (plan.status, plan.inputs, plan.faults);
                (part.cluster, part.may_generate) = (releases::cluster_of(maker), true);
            }
            // The root that an instance makes is a unit, and its other objects are not rendered.
            FLUX_INSTANCE if made?.output.is_ok() => return None,
            _ => {
                (part.cluster, part.inputs) =
                    (maker.reference.name.cluster.clone(), finder.of_set(maker, made?, member))
            }
        }
        if let Some(made) = made {
            messages.add(made.warnings.clone());
            let applied = made.output.as_ref().map_err(|faults| messages.add(faults.clone()));
            part.status = applied.map_or(Status::Failed, |applied| Status::Rendered(applied.objects.clone()));
        }
        part.messages =
            self.places().add_to(if is_selected { messages } else { without_warnings(messages) }, member);
        Some(part)
    }

    fn places(&self) -> Places<'_> {
        Places { run: self.job.run, hierarchy: self.hierarchy, inventories: &self.revision.inventories }
    }
}

fn without_warnings(messages: Report) -> Report {
    messages.into_iter().filter(|message| message.severity != Severity::Warning).collect()
}
