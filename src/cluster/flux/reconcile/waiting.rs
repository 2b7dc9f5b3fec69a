//! Explains why Kustomizations wait for ever: for an object that is nowhere, for one that failed, or in a cycle.

use std::collections::{HashMap, HashSet, VecDeque};

use super::hierarchy::{Hierarchy, Member};
use super::inventory::Inventories;
use super::{Reconciler, State};
use crate::base::diagnostic::{Diagnostic, Report};
use crate::base::wording::{Wording, all_named, named, wording};
use crate::cluster::flux::fault;
use crate::cluster::{Name, Reference};

/// The faults of each Kustomization that lacks an object for its variables.
pub fn faults(
    reconciler: &Reconciler<'_>,
    hierarchy: &Hierarchy,
    inventories: &Inventories<'_>,
) -> HashMap<Name, Report> {
    let (mut waiting, mut unrendered) = (Vec::new(), Vec::new());
    for member in &hierarchy.members {
        match reconciler.state(member, hierarchy) {
            State::Waiting(awaited) => waiting.push((member, awaited)),
            State::Failed(_) => {}
            State::NotNeeded | State::Skipped | State::Rendered(_) => continue,
        }
        unrendered.push(member);
    }
    if waiting.is_empty() {
        return HashMap::new();
    }
    // Only rendering tells for sure who would give an object, so a copy goes on without the missing variables.
    let explored = reconciler.exploring().settle();
    let explored = explored.as_ref().unwrap_or(hierarchy);
    let holders = inventories.holders(unrendered);
    let mut in_named_cycle = HashSet::new();
    let mut explain = |member: &Member, object: &Reference| {
        let (Some(position), Some(owner)) = (explored.position(member.name()), explored.owner(object)) else {
            return match holders
                .get(&object.title())
                .into_iter()
                .flatten()
                .find(|holder| *holder != member.name())
            {
                Some(holder) => not_rendered(object, holder),
                None => hierarchy.objects.missing(object),
            };
        };
        let awaits = |position: usize| {
            let member = &explored.members[position];
            let required = member.kustomization.inputs().filter(|(_, entry)| !entry.optional);
            required.filter_map(|(input, _)| explored.owner(&input)).chain(member.parent).collect()
        };
        match path(owner, position, awaits) {
            Some(steps) if !in_named_cycle.contains(&position) => {
                let cause = wording(
                    "it needs {}, and that closes a cycle, in which each waits for the next: {}",
                    [named(object), chain(position, &steps, explored)],
                );
                in_named_cycle.extend(steps);
                fault::error(cause).fix(
                    "move the object to a Kustomization outside the cycle; \
                     if it is applied by hand before Flux starts, give its file with `--supply FILE`",
                )
            }
            _ => not_rendered(object, explored.members[owner].name()),
        }
    };
    let faults_of = |(member, awaited): (&Member, Vec<Reference>)| {
        (member.name().clone(), awaited.iter().map(|object| explain(member, object)).collect())
    };
    waiting.into_iter().map(faults_of).collect()
}

/// A fault for the first member of each cycle of `dependsOn`.
pub fn depends_on_cycles(hierarchy: &Hierarchy) -> HashMap<Name, Diagnostic> {
    let dependencies = |position: usize| {
        let kustomization = &hierarchy.members[position].kustomization;
        let written = kustomization.spec.iter().flat_map(|spec| &spec.depends_on);
        written
            .filter_map(|other| hierarchy.position(&other.resolve(&kustomization.name).name))
            .collect::<Vec<_>>()
    };
    let (mut faults, mut in_named_cycle) = (HashMap::new(), HashSet::new());
    for (position, member) in hierarchy.members.iter().enumerate() {
        if !in_named_cycle.contains(&position)
            && let Some(steps) =
                dependencies(position).into_iter().find_map(|first| path(first, position, dependencies))
        {
            let cause = wording(
                "this is a cycle, so Flux applies none of them: {}",
                [chain(position, &steps, hierarchy)],
            );
            let fault = fault::error(cause).field("spec.dependsOn").fix("remove one of the dependencies");
            faults.insert(member.name().clone(), fault);
            in_named_cycle.extend(steps);
        }
    }
    faults
}

fn not_rendered(object: &Reference, owner: &Name) -> Diagnostic {
    fault::error(wording("it needs {} from {}, which did not render", [named(object), named(owner)]))
        .fix("mend that Kustomization first, or give the object with `--supply FILE`")
}

/// The shortest way from `start` to `end`, with both.
fn path(start: usize, end: usize, next: impl Fn(usize) -> Vec<usize>) -> Option<Vec<usize>> {
    let (mut came_from, mut open) = (HashMap::from([(start, None)]), VecDeque::from([start]));
    while !came_from.contains_key(&end) {
        let position = open.pop_front()?;
        for further in next(position) {
            came_from.entry(further).or_insert_with(|| {
                open.push_back(further);
                Some(position)
            });
        }
    }
    let mut steps: Vec<usize> = std::iter::successors(Some(end), |step| came_from[step]).collect();
    steps.reverse();
    Some(steps)
}

fn chain(first: usize, steps: &[usize], hierarchy: &Hierarchy) -> Wording {
    all_named([&first].into_iter().chain(steps).map(|position| hierarchy.members[*position].name()), " -> ")
}
