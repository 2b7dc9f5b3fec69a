//! Renders two revisions of a cluster side by side, and of each only the Kustomizations that may differ.
//!
//! A Kustomization gives the same objects in both if its spec, its files and its variables are the same. Variables
//! come from other Kustomizations, so each round of rendering can bring up more that may differ.

use std::collections::HashSet;

use super::cluster::{Rendering, Shared, no_such_name};
use super::outcome::Outcome;
use super::reconcile::Builds;
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::Inventories;
use super::releases::Charts;
use super::render::{knows_secrets, outcome};
use super::request::Job;
use super::sources::Sources;
use super::spec::name::{Name, NamePattern, Reference};
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel;
use crate::sops::Mode;

/// The requests of both jobs must name no Kustomization.
pub struct Revision<'a> {
    pub real: Job<'a>,
    pub twin: Job<'a>,
}

/// What is known of one revision after a round.
struct Known<'a> {
    hierarchy: Hierarchy,
    inventories: &'a Inventories<'a>,
}

/// Returns an outcome for each revision, with its twin. A revision that lacks the cluster is left out of `revisions`.
///
/// With `names`, those Kustomizations are rendered whether they differ or not, and no others are marked as named.
pub fn render_changes(revisions: &[Revision<'_>], names: &[NamePattern]) -> Result<Vec<Result<Outcome>>> {
    let sources: Vec<Sources<'_>> =
        revisions.iter().map(|own| Sources::new(own.real.request, own.real.tools)).collect::<Result<_>>()?;
    let jobs = || revisions.iter().map(|revision| revision.real).zip(&sources);
    let caches: Vec<_> = jobs()
        .map(|(job, sources)| (Inventories::new(sources, job), Charts::new(sources, job.tools)))
        .collect();
    let mut renderings = Vec::new();
    for ((job, sources), (inventories, charts)) in jobs().zip(&caches) {
        renderings.push(Rendering::start(job, Shared { sources, inventories, charts }, Builds::new()));
    }

    let mut chosen = HashSet::new();
    loop {
        let known;
        (renderings, known) = parallel::map_owned(renderings, |rendering| match settle(rendering, &chosen) {
            Ok((rendering, known)) => (Ok(rendering), Some(known)),
            Err(faults) => (Err(faults), None),
        })
        .into_iter()
        .unzip::<_, _, Vec<_>, Vec<_>>();
        let Some(known) = known.into_iter().collect::<Option<Vec<_>>>() else { break };
        let next = next_to_render(
            &known,
            &chosen,
            names,
            revisions.iter().any(|own| own.real.request.helm.is_some()),
        );
        if next.is_empty() {
            break;
        }
        chosen.extend(next);
    }

    let is_unmatched = |pattern: &&NamePattern| !chosen.iter().any(|name| pattern.matches(name));
    let unmatched: Report = names.iter().filter(is_unmatched).map(no_such_name).collect();
    let mut outcomes =
        parallel::map_owned(renderings.into_iter().zip(revisions).collect(), |(rendering, revision)| {
            finish(rendering?, revision, &chosen)
        });
    for outcome in outcomes.iter_mut().flatten() {
        outcome.faults.add(unmatched.clone());
        for entry in &mut outcome.entries {
            entry.is_named &= names.is_empty() || names.iter().any(|pattern| pattern.matches(&entry.name));
        }
    }
    Ok(outcomes)
}

fn settle<'a>(
    rendering: Result<Rendering<'a>>,
    chosen: &HashSet<Name>,
) -> Result<(Rendering<'a>, Known<'a>)> {
    let mut rendering = rendering?.of_only(chosen);
    let known = Known { hierarchy: rendering.settle()?, inventories: rendering.shared.inventories };
    Ok((rendering, known))
}

fn finish<'a>(rendering: Rendering<'a>, revision: &Revision<'a>, chosen: &HashSet<Name>) -> Result<Outcome> {
    let (shared, cluster) = (rendering.shared, rendering.finish()?);
    if revision.real.request.mode == Mode::Plaintext && !knows_secrets(revision.real) {
        return Ok(outcome(cluster, None, revision.real, shared.inventories).with_itself_as_twin());
    }
    let twin = Rendering::start(revision.twin, shared, cluster.builds_for_twin());
    let twin = twin.and_then(|twin| twin.of_only(chosen).finish()).ok();
    Ok(outcome(cluster, twin, revision.real, shared.inventories))
}

/// The Kustomizations that have to be rendered next.
fn next_to_render(
    known: &[Known<'_>],
    chosen: &HashSet<Name>,
    names: &[NamePattern],
    runs_helm: bool,
) -> Vec<Name> {
    let differing = match known {
        [old, new] => differing_objects(&old.hierarchy, &new.hierarchy, chosen),
        _ => HashSet::new(),
    };
    let may_differ = |member: &Member| {
        let [old, new] = known else { return true };
        let (Some(old_member), Some(new_member)) = (old.member(member.name()), new.member(member.name()))
        else {
            return true;
        };
        let (Some(old), Some(new)) =
            (old.inventories.of_member(old_member), new.inventories.of_member(new_member))
        else {
            return true;
        };
        !old_member.kustomization.has_same_spec(&new_member.kustomization)
            || !old.contents.has_same_files(&new.contents)
            || member.kustomization.inputs().any(|(input, _)| differing.contains(&input))
            || (runs_helm && new.contents.may_have_changed_release(&member.kustomization, &differing))
    };
    let mut next = Vec::new();
    for own in known {
        let others: Vec<&Member> =
            own.hierarchy.members.iter().filter(|member| !chosen.contains(member.name())).collect();
        let verdicts = parallel::map(&others, parallel::cores(), |member| {
            member.parent.is_none()
                || own
                    .inventories
                    .of_member(member)
                    .is_none_or(|inventory| inventory.contents.may_hold_children())
                || if names.is_empty() {
                    may_differ(member)
                } else {
                    names.iter().any(|pattern| pattern.matches(member.name()))
                }
        });
        next.extend(
            others
                .iter()
                .zip(verdicts)
                .filter(|(_, is_due)| *is_due)
                .map(|(member, _)| member.name().clone()),
        );
    }
    next
}

/// The Secrets, ConfigMaps and sources that differ.
///
/// An unchanged Kustomization may have been rendered in one revision only, for its variables. Its objects are no
/// difference.
fn differing_objects(old: &Hierarchy, new: &Hierarchy, chosen: &HashSet<Name>) -> HashSet<Reference> {
    let mut differing = HashSet::new();
    for (own, other) in [(&old.objects, &new.objects), (&new.objects, &old.objects)] {
        for object in own.all() {
            let reference = Reference::to(object);
            let differs = match other.get(&reference) {
                Some(counterpart) => !counterpart.has_same_data(object),
                None => own.owner(&reference).is_none_or(|owner| chosen.contains(owner)),
            };
            if differs {
                differing.insert(reference);
            }
        }
    }
    differing
}

impl Known<'_> {
    fn member(&self, name: &Name) -> Option<&Member> {
        self.hierarchy.members.get(self.hierarchy.position(name)?)
    }
}
