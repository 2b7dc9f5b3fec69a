//! Chooses the Kustomizations that may differ between two revisions.
//!
//! A Kustomization gives the same objects in both if its spec, its files and its variables are the same. Variables
//! come from other Kustomizations, so each round of rendering can bring up more that may differ.

use std::collections::HashSet;

use super::job::{Flux, Job};
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::Inventories;
use super::releases::Logins;
use super::rendering::Rendering;
use super::revision::Revision;
use super::spec::reference::Reference;
use crate::base::parallel;
use crate::cluster::{Name, NamePattern, Selection};

/// One revision, as far as it has been rendered.
struct Side<'a> {
    hierarchy: Hierarchy,
    inventories: &'a Inventories<'a>,
}

/// Also limits the logins of `changed` to those of `base`, since only the base revision has been reviewed.
pub fn choose(
    flux: &Flux,
    base: Option<&Revision<'_>>,
    changed: Option<&Revision<'_>>,
    names: &[NamePattern],
) -> HashSet<Name> {
    let (mut chosen, mut trusted_logins) = (HashSet::new(), Logins::default());
    let mut renderings = Vec::new();
    for revision in base.into_iter().chain(changed) {
        let job = Job { flux, run: revision.run, helm: flux.helm.as_ref() };
        renderings.push(Rendering::start(job, revision, Selection::Only(HashSet::new())).ok());
    }
    // A revision that fails here fails again in its render, which reports the fault.
    while let Some(sides) = settle(&mut renderings, &chosen) {
        let mut next = next_to_render(&sides, &chosen, names, flux.helm.is_some());
        if let [old, new] = &sides[..]
            && flux.helm.is_some()
        {
            trusted_logins = Logins::of(&old.hierarchy.objects);
            // The base revision may have the same login in a Kustomization that it had no reason to render.
            next.extend(
                trusted_logins.owners_of_others(&new.hierarchy.objects).filter(|name| !chosen.contains(name)),
            );
        }
        if next.is_empty() {
            break;
        }
        chosen.extend(next);
    }
    if let Some(changed) = changed {
        changed.trusted_logins.get_or_init(|| trusted_logins);
    }
    chosen
}

/// Renders the `chosen` Kustomizations of each revision, side by side.
fn settle<'a>(renderings: &mut [Option<Rendering<'a>>], chosen: &HashSet<Name>) -> Option<Vec<Side<'a>>> {
    let sides = parallel::map_owned(renderings.iter_mut().collect(), |rendering| {
        let rendering = rendering.as_mut()?;
        rendering.reconciler.selection.restrict_to(chosen.clone());
        Some(Side { hierarchy: rendering.settle().ok()?, inventories: &rendering.revision.inventories })
    });
    sides.into_iter().collect()
}

fn next_to_render(
    sides: &[Side<'_>],
    chosen: &HashSet<Name>,
    names: &[NamePattern],
    runs_helm: bool,
) -> Vec<Name> {
    let differing = match sides {
        [old, new] => differing_objects(&old.hierarchy, &new.hierarchy, chosen),
        _ => HashSet::new(),
    };
    let mut next = Vec::new();
    for side in sides {
        let others: Vec<&Member> =
            side.hierarchy.members.iter().filter(|member| !chosen.contains(member.name())).collect();
        let due = parallel::map(&others, parallel::cores(), |member| {
            let inventory = side.inventories.of_member(member);
            let is_due = member.parent.is_none()
                || inventory.is_none_or(|inventory| inventory.contents.may_hold_children())
                || names.iter().any(|pattern| pattern.matches(member.name()))
                || (names.is_empty() && is_unchanged(member, sides, &differing, runs_helm) != Some(true));
            is_due.then(|| member.name().clone())
        });
        next.extend(due.into_iter().flatten());
    }
    next
}

/// `None` if either revision lacks the Kustomization or its files.
fn is_unchanged(
    member: &Member,
    sides: &[Side<'_>],
    differing: &HashSet<Reference>,
    runs_helm: bool,
) -> Option<bool> {
    let [old, new] = sides else { return None };
    let (old_member, new_member) = (old.member(member.name())?, new.member(member.name())?);
    let (old_files, new_files) =
        (old.inventories.of_member(old_member)?, new.inventories.of_member(new_member)?);
    Some(
        old_member.kustomization.has_same_spec(&new_member.kustomization)
            && old_files.contents.has_same_files(&new_files.contents)
            && !member.kustomization.inputs().any(|(input, _)| differing.contains(&input))
            && !(runs_helm && new_files.contents.may_have_changed_release(&member.kustomization, differing)),
    )
}

/// The Secrets, ConfigMaps and sources that differ.
///
/// An unchanged Kustomization may have been rendered in one revision only, for its variables. Its objects are no
/// difference.
fn differing_objects(old: &Hierarchy, new: &Hierarchy, chosen: &HashSet<Name>) -> HashSet<Reference> {
    let mut differing = HashSet::new();
    for (objects, others) in [(&old.objects, &new.objects), (&new.objects, &old.objects)] {
        for object in objects.all() {
            let reference = Reference::to(object);
            let differs = match others.get(&reference) {
                Some(counterpart) => !counterpart.has_same_data(object),
                None => objects.owner(&reference).is_none_or(|owner| chosen.contains(owner)),
            };
            if differs {
                differing.insert(reference);
            }
        }
    }
    differing
}

impl Side<'_> {
    fn member(&self, name: &Name) -> Option<&Member> {
        self.hierarchy.members.get(self.hierarchy.position(name)?)
    }
}
