//! Adds the labels and annotations that Flux's controllers put on every object.

use super::kustomization::CommonMetadata;
use crate::base::diagnostic::Report;
use crate::base::wording::{named, wording};
use crate::cluster::Name;
use crate::cluster::flux::fault;
use crate::yaml::{Entry, Node, Scalar};

/// Labels `object` with the Kustomization or HelmRelease that applies it. `group` is that owner's API group.
pub fn add_owner(object: &mut Node, group: &str, owner: &Name) {
    let labels = object.slot("metadata").slot("labels");
    labels.set(&format!("{group}/name"), Node::string(&*owner.name));
    labels.set(&format!("{group}/namespace"), Node::string(&*owner.namespace));
}

pub fn add_common(object: &mut Node, common: &CommonMetadata) {
    for (field, pairs) in [("labels", &common.labels), ("annotations", &common.annotations)] {
        for (key, value) in pairs {
            object.slot("metadata").slot(field).set(key, Node::string(value.expose()));
        }
    }
}

/// kustomize-controller reads the map under `field` as strings before it adds to it. If that fails, it starts from an
/// empty one.
pub fn read_as_strings(object: &mut Node, field: &str) -> Report {
    let map = object.slot("metadata").slot(field);
    let mut warnings = Report::default();
    let is_string =
        |entry: &&Entry| entry.node.is_null() || entry.node.as_scalar().is_some_and(Scalar::is_string);
    if let Some(entry) = map.entries().iter().find(|entry| !is_string(entry)) {
        let cause =
            wording("the value of {} is not a string, so Flux drops all of these", [named(entry.key.text())]);
        let fix = "put it in quotes; if a variable gives it, put the quotes in that variable's value";
        warnings.add(fault::warning(cause).field(format!("metadata.{field}")).fix(fix));
        *map = Node::empty_map();
    }
    for value in map.children_mut().filter(|value| value.is_null()) {
        *value = Node::string("");
    }
    warnings
}
