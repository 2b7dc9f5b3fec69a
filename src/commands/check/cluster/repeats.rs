//! Finds the objects that two units apply. They take turns at it, and either may prune it.

use std::collections::hash_map::{Entry, HashMap};

use super::Finding;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::cluster::{Cluster, Name, Reference};
use crate::krm::Resource;

/// `unit_kind` is what the front end calls a unit.
pub fn check<'a>(cluster: &'a Cluster, unit_kind: &str) -> Vec<Finding<'a>> {
    let (mut owners, mut findings) = (HashMap::<_, Option<&Name>>::new(), Vec::new());
    for (position, unit, part) in cluster.placed_parts() {
        for object in part.objects().iter().filter(|object| !object.name().is_empty()) {
            match owners.entry((object.gvk().group, Reference::to(object, &part.cluster))) {
                Entry::Vacant(slot) => _ = slot.insert(unit.name.as_ref()),
                Entry::Occupied(first) => {
                    if let Some(other) =
                        first.get().filter(|other| part.is_selected && Some(*other) != unit.name.as_ref())
                    {
                        let cause = format!(
                            "{unit_kind} {other} applies this too, so the two overwrite each other, and either may delete it"
                        );
                        let diagnostic =
                            Diagnostic::warning(Code::AppliedTwice, cause).fix("apply it in one place only");
                        findings.push(Finding { diagnostic, part: position, object: Some(object) });
                    }
                }
            }
        }
    }
    findings
}
