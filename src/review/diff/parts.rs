//! Pairs the parts of two clusters, and chooses those that have to be compared.
//!
//! A part is left out only on proof: it has the same inputs in both revisions. So only what has changed goes through
//! Helm, and gets a twin.

use std::collections::{HashMap, HashSet};

use super::edits::Edits;
use crate::cluster::{Cluster, Name, Part, PartId, Reference, Status, Unit};
use crate::secrecy::generated;

/// The parts of one cluster, by the names of their unit and their maker.
pub struct Index<'a> {
    pub cluster: &'a Cluster,
    positions: HashMap<(Option<Name>, Option<Reference>), PartId>,
}

impl<'a> Index<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        let parts = cluster.placed_parts();
        let positions =
            parts.map(|(position, unit, part)| ((unit.name.clone(), part.maker_name().cloned()), position));
        Self { cluster, positions: positions.collect() }
    }

    /// The counterpart of `part`, which belongs to a `unit` of the other cluster.
    pub fn part(&self, unit: &Unit, part: &Part) -> Option<&'a Part> {
        Some(self.cluster.part(self.position(unit, part)?)?.1)
    }

    fn position(&self, unit: &Unit, part: &Part) -> Option<PartId> {
        self.positions.get(&(unit.name.clone(), part.maker_name().cloned())).copied()
    }

    pub fn unit(&self, unit: &Unit) -> Option<&'a Unit> {
        self.cluster.units.get(self.positions.get(&(unit.name.clone(), None))?.unit)
    }

    /// The positions of the parts of `other` that this cluster has not rendered, or that may lie behind one of its gaps.
    pub fn behind_gaps(&self, other: &Cluster) -> HashSet<PartId> {
        let has_failed_whole = self.cluster.units.iter().any(|unit| unit.name.is_none() && unit.own.is_gap());
        let (origins, mut behind) = (other.origins(), HashSet::new());
        for (position, unit, part) in other.placed_parts() {
            let is_origin_behind =
                origins.get(&position).map_or(has_failed_whole, |origin| behind.contains(origin));
            if self.part(unit, part).map_or(is_origin_behind, Part::is_gap) {
                behind.insert(position);
            }
        }
        behind
    }
}

/// Deselects the parts that are proven to be the same in both clusters.
pub fn leave_out_unchanged(old: &mut Cluster, new: &mut Cluster, edits: &Edits<'_>) {
    let is_same = |old: &Part, new: &Part| {
        let has_same_result = match (&old.status, &new.status) {
            (Status::Ready, Status::Ready) | (Status::PutOff, Status::PutOff) => true,
            // The inputs do not tell all if a build runs somebody else's function.
            (Status::Rendered(old), Status::Rendered(new)) => generated::are_equal(old, new),
            _ => false,
        };
        has_same_result && old.cluster == new.cluster && edits.are_equal(&old.inputs, &new.inputs)
    };
    let (index, mut unchanged) = (Index::of(old), Vec::new());
    for (position, unit, part) in new.placed_parts() {
        if index.part(unit, part).is_some_and(|old| is_same(old, part)) {
            unchanged.extend(index.position(unit, part).map(|old| (old, position)));
        }
    }
    deselect(old, unchanged.iter().map(|(old, _)| *old));
    deselect(new, unchanged.iter().map(|(_, new)| *new));
}

/// Selects the parts of `new` at `positions` in both clusters, if both have them.
pub fn select_in_both(old: &mut Cluster, new: &mut Cluster, positions: &[PartId]) {
    let index = Index::of(old);
    let in_old = |position: &PartId| {
        new.part(*position).and_then(|(unit, part)| Some((index.position(unit, part)?, *position)))
    };
    for (in_old, in_new) in positions.iter().filter_map(in_old).collect::<Vec<_>>() {
        old.part_mut(in_old).into_iter().chain(new.part_mut(in_new)).for_each(|part| part.is_selected = true);
    }
}

/// Deselects the parts of `old` that would seem to be removed, only because `new` has a gap there.
pub fn leave_out_unrendered(old: &mut Cluster, new: &Cluster) {
    let behind = Index::of(new).behind_gaps(old);
    deselect(old, behind);
}

fn deselect(cluster: &mut Cluster, positions: impl IntoIterator<Item = PartId>) {
    for position in positions {
        if let Some(part) = cluster.part_mut(position) {
            part.is_selected = false;
        }
    }
}
