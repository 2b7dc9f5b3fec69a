//! Finds the units whose builds were put off, and that the comparison needs after all.

use std::collections::HashSet;

use super::readers::changed_holders;
use crate::cluster::{Cluster, Name, Part};
use crate::krm::Resource;

/// The parts that are proven to be unchanged must have been deselected.
pub fn due_units(old: &Cluster, new: &Cluster) -> Vec<Name> {
    // Any unit may read a Secret that has changed, or still apply a Namespace that another has dropped.
    let needs_all = !changed_holders(old, new).is_empty() || !namespaces(old).is_subset(&namespaces(new));
    let units = old.units.iter().chain(&new.units);
    let due = units.filter(|unit| unit.is_put_off() && (needs_all || unit.own.is_selected));
    due.filter_map(|unit| unit.name.clone()).collect()
}

fn namespaces(cluster: &Cluster) -> HashSet<&str> {
    let objects = cluster.parts().flat_map(Part::objects);
    objects.filter(|object| object.kind() == "Namespace").map(|object| object.name()).collect()
}
