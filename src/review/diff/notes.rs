//! Says what an added or a removed object means for the cluster, where that is not what a reviewer would expect.
//!
//! Each list here has one item for each selected object, in their order.

use std::collections::HashSet;

use super::parts::Index;
use crate::cluster::{Cluster, FrontEnd, Name, Part};
use crate::krm::Resource;
use crate::yaml::Node;

/// For each object of `new`, what to say if it is added.
pub fn if_added(old: &Cluster, new: &Cluster) -> Vec<Option<String>> {
    let (behind, mut notes) = (Index::of(old).behind_gaps(new), Vec::new());
    for (position, _, part) in new.placed_parts().filter(|(.., part)| part.is_selected) {
        let note = behind.contains(&position).then(|| "it did not render in the base revision".to_owned());
        notes.extend(part.objects().iter().map(|_| note.clone()));
    }
    notes
}

/// For each object of `old`, what to say if it is removed.
pub fn if_removed<F: FrontEnd>(old: &Cluster, new: &Cluster) -> Vec<Option<String>> {
    let new_parts = Index::of(new);
    let new_releases: HashSet<Name> = new.parts().filter_map(Part::release_name).collect();
    // For each unit so far, why it keeps the objects that git no longer has.
    let (mut reasons, mut objects) = (Vec::<Option<String>>::new(), Vec::new());
    for (unit, parent) in old.units.iter().zip(old.parents()) {
        let stays = |parent: &usize| {
            let own = &old.units[*parent].own;
            let is_spec = |object: &Node| object.kind() == F::UNIT && Some(Name::of(object)) == unit.name;
            reasons[*parent].is_some()
                || own.objects().iter().any(|object| is_spec(object) && F::why_kept(object, own).is_some())
        };
        let reason = match new_parts.unit(unit) {
            Some(current) => current.pruning.why_removed_objects_stay.map(str::to_owned),
            None if parent.as_ref().is_some_and(stays) => Some(format!("its {} stays", F::UNIT)),
            None => unit.pruning.why_objects_outlive_unit.map(str::to_owned),
        };
        for part in unit.parts().filter(|part| part.is_selected) {
            let of_part = match &part.release {
                None => reason.clone(),
                Some(release) if new_releases.contains(&Name::of(release)) => None,
                Some(release) if reason.is_some() || F::why_kept(release, &unit.own).is_some() => {
                    Some(format!("its {} stays", release.kind()))
                }
                Some(release) if release.text_at(&["spec", "suspend"]) == Some("true") => {
                    Some(format!("its {} is suspended", release.kind()))
                }
                Some(_) => None,
            };
            let with_reason =
                |object| (object, F::why_kept(object, part).map(str::to_owned).or(of_part.clone()));
            objects.extend(part.objects().iter().map(|object| with_reason(&**object)));
        }
        reasons.push(reason);
    }

    // Kubernetes deletes all objects of a Namespace with it, whatever they ask for.
    let is_namespace = |object: &Node| object.kind() == "Namespace";
    let current = new.parts().flat_map(Part::objects).filter(|object| is_namespace(object));
    let current: HashSet<&str> = current.map(|object| object.name()).collect();
    let unprotected = objects.iter().filter(|(object, reason)| is_namespace(object) && reason.is_none());
    let deleted: HashSet<&str> =
        unprotected.map(|(object, _)| object.name()).filter(|name| !current.contains(name)).collect();
    let note = |(object, reason): &(&Node, Option<String>)| match reason.as_ref()? {
        _ if deleted.contains(&*Name::of(object).namespace) => {
            Some("it is deleted with its Namespace".to_owned())
        }
        reason => Some(format!("it stays in the cluster because {reason}")),
    };
    objects.iter().map(note).collect()
}
