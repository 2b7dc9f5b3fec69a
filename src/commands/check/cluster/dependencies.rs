//! Finds each `dependsOn` of Flux that names nothing. Flux would wait for that for ever.

use std::collections::HashSet;

use super::Finding;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::cluster::{Cluster, Name, Part, PartId, Reference};
use crate::krm::Resource;
use crate::secrecy::pieces::holds_placeholder;
use crate::yaml::Node;

const KUSTOMIZATION: &str = "Kustomization";
const HELM_RELEASE: &str = "HelmRelease";

/// Unless the cluster `is_whole`, what seems to be missing may be in a part that did not render.
pub fn check(cluster: &Cluster, is_whole: bool) -> Vec<Finding<'_>> {
    let releases = || {
        cluster
            .placed_parts()
            .flat_map(|(position, _, part)| releases_in(part).map(move |release| (position, part, release)))
    };
    let units =
        cluster.units.iter().filter_map(|unit| Some(Reference::new(KUSTOMIZATION, unit.name.clone()?)));
    let known: HashSet<Reference> =
        units.chain(releases().map(|(_, part, release)| Reference::to(release, &part.cluster))).collect();
    // A chart of the user's own may well make Flux's objects.
    let has_run_helm =
        cluster.parts().any(|part| part.maker_name().is_some_and(|maker| maker.kind == HELM_RELEASE));
    let has_own_chart = |release: &Node| {
        release.text_at(&["spec", "chart", "spec", "sourceRef", "kind"]) == Some("GitRepository")
    };
    let is_proven = is_whole && (has_run_helm || !releases().any(|(.., release)| has_own_chart(release)));

    let mut wanted = Vec::new();
    for (position, unit) in cluster.units.iter().enumerate().filter(|(_, unit)| unit.own.is_selected) {
        let part = PartId { unit: position, part: 0 };
        wanted.extend(
            unit.depends_on.iter().map(|name| (Reference::new(KUSTOMIZATION, name.clone()), part, None)),
        );
    }
    for (position, part, release) in releases().filter(|(_, part, _)| part.is_selected) {
        for entry in release.at(&["spec", "dependsOn"]).map(Node::items).unwrap_or_default() {
            let own = Name::of(release, &part.cluster);
            let name = Name::new(
                entry.text_at(&["namespace"]).unwrap_or(&own.namespace),
                entry.text_at(&["name"]).unwrap_or_default(),
                &own.cluster,
            );
            wanted.push((Reference::new(HELM_RELEASE, name), position, Some(release)));
        }
    }
    wanted.retain(|(reference, ..)| !known.contains(reference) && !holds_placeholder(&reference.to_string()));
    let finding = |(reference, part, object): (Reference, _, _)| {
        let (doubt, severity) = if is_proven {
            ("does not exist", Severity::Error)
        } else {
            ("is not among what did render", Severity::Warning)
        };
        let diagnostic =
            Diagnostic::error(Code::BrokenReference, format!("it waits for {reference}, which {doubt}"))
                .severity(severity)
                .field("spec.dependsOn")
                .fix("correct the name or the namespace; if a chart makes it, add `--helm`");
        Finding { diagnostic, part, object }
    };
    wanted.into_iter().map(finding).collect()
}

fn releases_in(part: &Part) -> impl Iterator<Item = &Node> {
    let objects = part.objects().iter().map(|object| &**object);
    objects.filter(|object| object.kind() == HELM_RELEASE && object.gvk().group == "helm.toolkit.fluxcd.io")
}
