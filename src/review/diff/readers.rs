//! Tells what reads the secret values that have changed in a Secret or a ConfigMap.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::model::{Entry, Reader, hidden_changed_fields};
use super::parts::Index;
use crate::cluster::{Cluster, Part, PartId, Reference};
use crate::krm::Resource;
use crate::kustomize::generate::without_hash_suffix;
use crate::review::references::restart::Restart;
use crate::review::references::uses::Way;
use crate::review::references::{Readers, entries_of, is_holder};
use crate::secrecy::twin::Object;
use crate::yaml::Node;

/// The parts of `new` that may read a Secret or ConfigMap which differs from the `old` one.
///
/// Such a part may be unchanged itself, but only its twin can tell which of its names are public. A release that has not
/// been rendered is among them if it holds that name.
pub fn parts_with_readers(old: &Cluster, new: &Cluster) -> Vec<PartId> {
    let changed = changed_holders(old, new);
    if changed.is_empty() {
        return Vec::new();
    }
    let mut objects = Vec::new();
    for (position, _, part) in new.placed_parts() {
        objects.extend(part.objects().iter().map(|object| (position, (&*part.cluster, &**object))));
    }
    let readers = Readers::among(objects.iter().map(|(_, object)| *object).collect());
    let mut found = HashSet::new();
    for holder in changed {
        let reading =
            readers.reading(holder, None).into_iter().filter(|(_, found)| found.way != Way::SubstituteFrom);
        found.extend(
            reading
                .map(|(position, _)| *position)
                .chain(readers.mentioning(holder).into_iter().map(|(position, _)| position)),
        );
    }
    let makers: HashSet<Reference> = found
        .iter()
        .map(|position| objects[*position].1)
        .map(|(cluster, object)| Reference::to(object, cluster))
        .collect();
    let made =
        new.placed_parts().filter(|(.., part)| part.maker_name().is_some_and(|maker| makers.contains(maker)));
    found.iter().map(|position| objects[*position].0).chain(made.map(|(position, ..)| position)).collect()
}

/// The Secrets, and the ConfigMaps that may hold a secret, which differ from the `old` ones. Each goes by its position
/// among all objects of `new`.
pub fn changed_holders(old: &Cluster, new: &Cluster) -> Vec<usize> {
    let (old_parts, mut changed, mut start) = (Index::of(old), Vec::new(), 0);
    for (_, unit, part) in new.placed_parts() {
        let earlier = old_parts.part(unit, part).filter(|_| part.is_selected).map_or(&[][..], Part::objects);
        let earlier: HashMap<_, _> =
            earlier.iter().filter(|object| is_holder(object)).map(|object| (stem(object), object)).collect();
        for (position, object) in (start..).zip(part.objects()) {
            let is_changed = earlier.get(&stem(object)).is_some_and(|earlier| !earlier.has_same_data(object));
            if is_changed && (object.kind() == "Secret" || part.inputs.uses_a_secret) {
                changed.push(position);
            }
        }
        start += part.objects().len();
    }
    changed
}

fn stem(object: &Node) -> (&str, &str, &str) {
    (object.kind(), object.id().namespace, without_hash_suffix(object.name()))
}

/// One object of the new revision.
pub struct Compared<'a> {
    pub object: &'a Object,
    pub twin: &'a Node,
    /// What the old revision has in its place.
    pub earlier: Option<&'a Node>,
}

/// What reads the object at `holder` among `all`, for the keys that its `entry` shows as secret and changed.
///
/// `readers` is made from the twins, so that no secret can decide what is listed. `title` gives an object's public name.
pub fn of<'a>(
    entry: &Entry,
    holder: usize,
    all: &[Compared<'a>],
    readers: &Readers<'_>,
    title: impl Fn(&'a Object) -> String,
) -> Vec<Reader> {
    let fields = hidden_changed_fields(&entry.hunks);
    let changed: HashSet<&str> =
        fields.iter().filter_map(|field| Some(field.split_once('.')?.1.trim_matches('"'))).collect();
    let Compared { twin, earlier, .. } = &all[holder];
    let keys: BTreeSet<&str> = [Some(*twin), *earlier]
        .into_iter()
        .flatten()
        .flat_map(entries_of)
        .map(|(key, _)| key)
        .filter(|key| changed.contains(key))
        .collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let mut found = BTreeSet::new();
    // The diff itself shows each object that a variable has changed.
    for (position, read) in readers.reading(holder, None) {
        if read.way != Way::SubstituteFrom && read.key.is_none_or(|key| keys.contains(key)) {
            let Compared { object, earlier, .. } = &all[*position];
            let restart = Restart::of(&object.node, *earlier, &all[holder].object.node, read.way);
            found.insert(Reader { title: title(object), way: Some(read.way), restart });
        }
    }
    let mentions = readers.mentioning(holder).into_iter().map(|(position, _)| Reader {
        title: title(all[position].object),
        way: None,
        restart: None,
    });
    found.into_iter().chain(mentions).collect()
}
