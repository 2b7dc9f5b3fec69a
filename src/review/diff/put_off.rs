//! Finds the units whose builds were put off, and that the comparison needs after all.

use super::notes::namespaces;
use super::parts::Index;
use super::readers::changed_holders;
use crate::cluster::{Cluster, Name, Part};

/// The units that must be built. The parts that are proven to be unchanged have been deselected by now.
pub fn units_to_build(old: &Cluster, new: &Cluster) -> Vec<Name> {
    // Any unit may read a Secret that has changed, or still apply a Namespace that another has dropped.
    let needs_all = !changed_holders(old, new).is_empty() || !namespaces(old).is_subset(&namespaces(new));
    let mut names = Vec::new();
    for (cluster, other) in [(old, Index::of(new)), (new, Index::of(old))] {
        for unit in cluster.units.iter().filter(|unit| unit.is_put_off()) {
            // Only its build tells whether a gap of the other revision is in this one too.
            if needs_all || unit.own.is_selected || other.part(unit, &unit.own).is_some_and(Part::is_gap) {
                names.extend(unit.name.clone());
            }
        }
    }
    names
}
