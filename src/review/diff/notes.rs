//! Says what an added or a removed object means for the cluster, where that is not what a reviewer would expect.
//!
//! Each list here has one item for each selected object, in their order.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::parts::Index;
use crate::cluster::{Cluster, FrontEnd, Name, Part, PartId, Reference};
use crate::krm::Resource;
use crate::yaml::Node;

const NAMESPACE: &str = "Namespace";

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
    let new_makers: HashSet<&Reference> = new.parts().filter_map(Part::maker_name).collect();
    // For each part so far, why the cluster keeps those of its objects that git no longer has.
    let (origins, mut reasons, mut objects) =
        (old.origins(), HashMap::<PartId, Option<String>>::new(), Vec::new());
    for (position, unit, part) in old.placed_parts() {
        let spec_stays = || {
            let Some((id, (_, origin))) = origins.get(&position).and_then(|id| Some((id, old.part(*id)?)))
            else {
                return false;
            };
            let is_unit = |object: &&Arc<Node>| {
                object.kind() == F::UNIT && Some(Name::of(object, &origin.cluster)) == unit.name
            };
            let spec = part
                .maker
                .as_ref()
                .map(|maker| &maker.object)
                .or_else(|| origin.objects().iter().find(is_unit));
            reasons.get(id).is_some_and(Option::is_some)
                || spec.is_some_and(|spec| F::why_kept(spec, origin).is_some())
        };
        let reason = match (&part.maker, new_parts.unit(unit)) {
            (None, Some(current)) => current.pruning.why_removed_objects_stay.map(str::to_owned),
            (None, None) if spec_stays() => Some(format!("its {} stays", F::UNIT)),
            (None, None) => unit.pruning.why_objects_outlive_unit.map(str::to_owned),
            (Some(maker), _) if new_makers.contains(&maker.reference) => None,
            (Some(maker), _) if spec_stays() => Some(format!("its {} stays", maker.reference.kind)),
            (Some(maker), _) => (maker.object.text_at(&["spec", "suspend"]) == Some("true"))
                .then(|| format!("its {} is suspended", maker.reference.kind)),
        };
        for object in part.objects().iter().filter(|_| part.is_selected) {
            let why_kept = F::why_kept(object, part).map(str::to_owned).or(reason.clone());
            objects.push((Reference::to(object, &part.cluster), why_kept));
        }
        reasons.insert(position, reason);
    }

    // Kubernetes deletes all objects of a Namespace with it, whatever they ask for.
    let current = namespaces(new);
    let unprotected = objects.iter().filter(|(object, reason)| object.kind == NAMESPACE && reason.is_none());
    let deleted: HashSet<(&str, &str)> = unprotected
        .map(|(object, _)| (&*object.name.name, &*object.name.cluster))
        .filter(|namespace| !current.contains(namespace))
        .collect();
    let note = |(Reference { name, .. }, reason): &(Reference, Option<String>)| match reason.as_ref()? {
        _ if deleted.contains(&(&*name.namespace, &*name.cluster)) => {
            Some("it is deleted with its Namespace".to_owned())
        }
        reason => Some(format!("it stays in the cluster because {reason}")),
    };
    objects.iter().map(note).collect()
}

/// The name of each Namespace, with that of its cluster.
pub fn namespaces(cluster: &Cluster) -> HashSet<(&str, &str)> {
    let all = cluster.parts().flat_map(|part| {
        let namespaces = part.objects().iter().filter(|object| object.kind() == NAMESPACE);
        namespaces.map(|object| (object.name(), &*part.cluster))
    });
    all.collect()
}
