//! Renders a cluster once, from its roots to its units.

use std::collections::HashMap;
use std::sync::Arc;

use super::job::Job;
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::Inventories;
use super::reconcile::roots::Roots;
use super::reconcile::supplied::Supplied;
use super::reconcile::{Reconciler, State, waiting};
use super::revision::Revision;
use super::sources::location::Location;
use super::units::{Gatherer, Relevant};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};
use crate::cluster::{Cluster, Name, Reference, Selection};

const OTHER_REF: &str = "A source names another ref of this repository, so this change does not reach its Kustomizations. \
                         If the change is for that ref, add `--source NAMESPACE/NAME=.`.";

/// Returns the units, and the cluster as it has settled.
pub fn run(job: Job<'_>, revision: &Revision<'_>, selection: Selection) -> Result<(Cluster, Hierarchy)> {
    // These are the messages about the files that the user has named.
    let warnings = Warnings::verbose();
    let (roots, supplied) = Report::both(
        Roots::read(&revision.sources.checkout, job, &warnings),
        Supplied::read(&revision.supplied, job.run.opener(&warnings)),
    )?;
    let supplied_objects = supplied.objects.all().cloned().collect();
    let mut reconciler = Reconciler::new(job, revision, roots, supplied, selection);
    let mut hierarchy = reconciler.settle()?;
    let mut waits = if reconciler.left_out_files().is_empty() {
        waiting::faults(&reconciler, &hierarchy, &revision.inventories)
    } else {
        // A missing object may be one that redaction left out, and without a key there is no telling.
        reconciler = reconciler.without_waiting();
        hierarchy = reconciler.settle()?;
        missing_input_warnings(&hierarchy)
    };
    for (name, fault) in waiting::depends_on_cycles(&hierarchy) {
        waits.entry(name).or_default().add(fault);
    }
    let gatherer = Gatherer { job, revision, hierarchy: &hierarchy, reconciler: &reconciler, waits };
    let specs = hierarchy.members.iter().map(|member| Arc::new(member.kustomization.node.clone()));
    let is_from_other_ref =
        |member: &Member| matches!(member.location(), Some(Location::Folder(folder)) if folder.is_other_ref);
    let cluster = Cluster {
        units: gatherer.units(&relevant(&hierarchy, &reconciler, &revision.inventories)),
        warnings: warnings.report(),
        settings: specs.chain(hierarchy.objects.all().cloned()).collect(),
        advice_on_edits: hierarchy.members.iter().any(is_from_other_ref).then_some(OTHER_REF),
        supplied: supplied_objects,
    };
    Ok((cluster, hierarchy))
}

/// The positions of the Kustomizations that are needed, and of the unrendered ones that may hold what is missing.
/// The others were rendered only to look for an object, so their faults are dropped.
fn relevant(hierarchy: &Hierarchy, reconciler: &Reconciler<'_>, inventories: &Inventories<'_>) -> Relevant {
    let mut relevant = reconciler.selection.needed(hierarchy, &reconciler.outputs);
    let awaited = |position: &usize| match reconciler.state(&hierarchy.members[*position], hierarchy) {
        State::Waiting(objects) => objects,
        _ => Vec::new(),
    };
    let mut missing: Vec<Reference> = relevant.iter().flat_map(awaited).collect();
    let mut owner_is_unknown = reconciler.selection.lacks_a_name(hierarchy);
    let lacks_input = |position: &usize| {
        hierarchy.members[*position]
            .kustomization
            .inputs()
            .any(|(input, _)| hierarchy.objects.get(&input).is_none())
    };
    let lacks_optional_object = missing.is_empty() && relevant.iter().any(lacks_input);
    if missing.is_empty() && !owner_is_unknown && !lacks_optional_object {
        return Relevant { positions: relevant, owner_is_unknown };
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
    for (position, member) in hierarchy.members.iter().enumerate().filter(|_| owner_is_unknown) {
        let mut made = member
            .makers
            .iter()
            .filter_map(|placed| reconciler.outputs.of_maker(member.name(), &placed.maker));
        if made.any(|made| made.output.is_err()) {
            relevant.insert(position);
        }
    }
    // The tree needs each Kustomization's parent.
    for position in (0..hierarchy.members.len()).rev() {
        if relevant.contains(&position) {
            relevant.extend(hierarchy.members[position].parent);
        }
    }
    Relevant { positions: relevant, owner_is_unknown }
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
