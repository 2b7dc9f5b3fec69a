//! Renders a cluster once, from its roots to its units.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::job::Job;
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::Inventories;
use super::reconcile::roots::Roots;
use super::reconcile::supplied::Supplied;
use super::reconcile::{Reconciler, State, waiting};
use super::revision::Revision;
use super::spec::kustomization::KIND;
use super::spec::reference::Reference;
use super::units::Gatherer;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};
use crate::cluster::{Cluster, Name, Selection, no_such_name};

/// A render that is under way.
pub struct Rendering<'a> {
    job: Job<'a>,
    pub revision: &'a Revision<'a>,
    pub reconciler: Reconciler<'a>,
    /// The messages about the files and names that the user gave.
    warnings: Warnings,
}

impl<'a> Rendering<'a> {
    pub fn start(job: Job<'a>, revision: &'a Revision<'a>, selection: Selection) -> Result<Self> {
        let warnings = Warnings::verbose();
        let (roots, supplied) = Report::both(
            Roots::read(&revision.sources.checkout, job, &warnings),
            Supplied::read(&revision.supplied, job.run.opener(&warnings)),
        )?;
        Ok(Self {
            job,
            revision,
            reconciler: Reconciler::new(job, revision, roots, supplied, selection),
            warnings,
        })
    }

    pub fn settle(&mut self) -> Result<Hierarchy> {
        let hierarchy = self.reconciler.settle()?;
        if !self.reconciler.is_incomplete() {
            return Ok(hierarchy);
        }
        // A missing object may be one that redaction left out, and without a key there is no telling.
        self.reconciler = self.reconciler.without_waiting();
        self.reconciler.settle()
    }

    pub fn finish(mut self) -> Result<Cluster> {
        let hierarchy = &self.settle()?;
        let Self { job, revision, reconciler, warnings } = &self;
        let mut waits = if reconciler.is_incomplete() {
            missing_input_warnings(hierarchy)
        } else {
            waiting::faults(reconciler, hierarchy, &revision.inventories)
        };
        for (name, warning) in waiting::depends_on_cycles(hierarchy) {
            waits.entry(name).or_default().add(warning);
        }
        for pattern in reconciler.selection.unmatched(hierarchy) {
            warnings.add(no_such_name(pattern, KIND));
        }
        let gatherer = Gatherer { job: *job, revision, hierarchy, reconciler, waits };
        let specs = hierarchy.members.iter().map(|member| Arc::new(member.kustomization.node.clone()));
        Ok(Cluster {
            units: gatherer.units(&relevant(hierarchy, reconciler, &revision.inventories)),
            messages: warnings.report(),
            inputs: specs.chain(hierarchy.objects.all().cloned()).collect(),
            has_supplied_secrets: !revision.supplied.is_empty(),
        })
    }
}

/// The positions of the Kustomizations that are needed, and of the unrendered ones that may hold what is missing.
/// The others were rendered only to look for an object, so their faults are dropped.
fn relevant(
    hierarchy: &Hierarchy,
    reconciler: &Reconciler<'_>,
    inventories: &Inventories<'_>,
) -> HashSet<usize> {
    let mut relevant = reconciler.selection.needed(hierarchy, &|name| reconciler.output_of(name));
    let awaited = |position: &usize| match reconciler.state(&hierarchy.members[*position], hierarchy) {
        State::Waiting(objects) => objects,
        _ => Vec::new(),
    };
    let mut missing: Vec<Reference> = relevant.iter().flat_map(awaited).collect();
    let mut owner_is_unknown = !reconciler.selection.unmatched(hierarchy).is_empty();
    let lacks_input = |position: &usize| {
        hierarchy.members[*position]
            .kustomization
            .inputs()
            .any(|(input, _)| hierarchy.objects.get(&input).is_none())
    };
    let lacks_optional_object = missing.is_empty() && relevant.iter().any(lacks_input);
    if missing.is_empty() && !owner_is_unknown && !lacks_optional_object {
        return relevant;
    }
    let is_unrendered = |member: &&Member| {
        !matches!(reconciler.state(member, hierarchy), State::NotNeeded | State::Rendered(_))
    };
    let unrendered: Vec<&Member> = hierarchy.members.iter().filter(is_unrendered).collect();
    let holders = inventories.holders(unrendered.clone());
    while let Some(object) = missing.pop() {
        let names = holders.get(&object.title());
        owner_is_unknown |= names.is_none();
        for position in names.into_iter().flatten().filter_map(|name| hierarchy.position(name)) {
            if relevant.insert(position) {
                missing.extend(awaited(&position));
            }
        }
    }
    for member in unrendered {
        let may_hide_it = matches!(reconciler.state(member, hierarchy), State::Failed(_))
            && !inventories.of_member(member).is_some_and(|inventory| inventory.is_exact());
        if owner_is_unknown || (lacks_optional_object && may_hide_it) {
            relevant.extend(hierarchy.position(member.name()));
        }
    }
    // The tree needs each Kustomization's parent.
    for position in (0..hierarchy.members.len()).rev() {
        if relevant.contains(&position) {
            relevant.extend(hierarchy.members[position].parent);
        }
    }
    relevant
}

/// The warnings for the Kustomizations that were rendered without a required object.
fn missing_input_warnings(hierarchy: &Hierarchy) -> HashMap<Name, Report> {
    let warnings_of = |member: &Member| {
        let missing = member
            .kustomization
            .inputs()
            .filter(|(input, entry)| !entry.optional && hierarchy.objects.get(input).is_none());
        let warnings = missing.map(|(input, _)| {
            let cause =
                wording("it is rendered without {}, which redaction may have left out", [named(input)]);
            Diagnostic::worded(Code::Redacted, cause)
                .severity(Severity::Warning)
                .fix("give a made-up one with `--supply FILE`")
        });
        (member.name().clone(), warnings.collect())
    };
    hierarchy.members.iter().map(warnings_of).collect()
}
