//! Tells when Flux leaves an object in the cluster though git no longer has it.

use super::spec::kinds::HELM_RELEASE;
use crate::cluster::Pruning;
use crate::krm::Resource;
use crate::yaml::Node;

const PRUNE_IS_OFF: &str = "its Kustomization has `prune: false`";

/// The labels and annotations by which an object keeps kustomize-controller from deleting it.
const MARKS: [(&str, &str, &str); 3] = [
    ("kustomize.toolkit.fluxcd.io/prune", "disabled", "of `kustomize.toolkit.fluxcd.io/prune: disabled`"),
    (
        "kustomize.toolkit.fluxcd.io/reconcile",
        "disabled",
        "of `kustomize.toolkit.fluxcd.io/reconcile: disabled`",
    ),
    ("kustomize.toolkit.fluxcd.io/ssa", "ignore", "of `kustomize.toolkit.fluxcd.io/ssa: Ignore`"),
];

/// Each reason here follows the word "because".
pub fn of_spec(spec: &Node) -> Pruning {
    let is = |field, value| spec.text_at(&[field]) == Some(value);
    if is("suspend", "true") {
        let reason = Some("its Kustomization is suspended");
        return Pruning { why_removed_objects_stay: reason, why_objects_outlive_unit: reason };
    }
    let why_removed_objects_stay = is("prune", "false").then_some(PRUNE_IS_OFF);
    let why_objects_outlive_unit = match spec.text_at(&["deletionPolicy"]) {
        Some("Orphan") => Some("its Kustomization has `deletionPolicy: Orphan`"),
        Some("Delete" | "WaitForTermination") => None,
        _ => why_removed_objects_stay,
    };
    Pruning { why_removed_objects_stay, why_objects_outlive_unit }
}

/// `maker` is the kind of the object that has made `object`, if it is not a Kustomization's own.
pub fn why_kept(object: &Node, maker: Option<&str>) -> Option<&'static str> {
    if let Some(kind) = maker {
        let (key, value, reason) = match kind {
            HELM_RELEASE => ("helm.sh/resource-policy", "keep", "of `helm.sh/resource-policy: keep`"),
            _ => ("fluxcd.controlplane.io/prune", "disabled", "of `fluxcd.controlplane.io/prune: disabled`"),
        };
        return (object.annotation(key) == Some(value)).then_some(reason);
    }
    let has = |key: &str, value: &str| {
        let mut found =
            ["labels", "annotations"].into_iter().filter_map(|map| object.text_at(&["metadata", map, key]));
        found.any(|text| text.eq_ignore_ascii_case(value))
    };
    MARKS.into_iter().find(|(key, value, _)| has(key, value)).map(|(.., reason)| reason)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn a_spec_tells_whether_objects_stay() {
        // Each row says if a removed object stays, and if all stay when the Kustomization goes.
        for (spec, expected) in [
            ("{prune: true}", [false, false]),
            ("{prune: false}", [true, true]),
            ("{prune: true, suspend: true}", [true, true]),
            ("{prune: true, deletionPolicy: Orphan}", [false, true]),
            ("{prune: false, deletionPolicy: Delete}", [true, false]),
            ("{prune: false, deletionPolicy: MirrorPrune}", [true, true]),
        ] {
            let pruning = of_spec(&yaml::parse(spec).unwrap()[0]);
            assert_eq!(
                [pruning.why_removed_objects_stay, pruning.why_objects_outlive_unit].map(|why| why.is_some()),
                expected,
                "{spec}"
            );
        }
    }

    #[test]
    fn each_controller_heeds_only_its_own_marks() {
        for (metadata, maker, stays) in [
            ("labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}", None, true),
            ("annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}", None, true),
            ("annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}", Some(HELM_RELEASE), false),
            ("annotations: {helm.sh/resource-policy: keep}", Some(HELM_RELEASE), true),
            ("annotations: {helm.sh/resource-policy: keep}", None, false),
        ] {
            let object = yaml::parse(&format!("metadata: {{{metadata}}}")).unwrap().remove(0);
            assert_eq!(why_kept(&object, maker).is_some(), stays, "{metadata}");
        }
    }
}
