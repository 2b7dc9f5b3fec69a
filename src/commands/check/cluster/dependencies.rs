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

/// One entry of a `dependsOn`.
struct Dependency<'a> {
    target: Reference,
    part: PartId,
    /// `None` if it is the part's Kustomization that waits.
    release: Option<&'a Node>,
}

/// Unless the cluster `is_whole`, what seems to be missing may be in a part that did not render.
pub fn check(cluster: &Cluster, is_whole: bool) -> Vec<Finding<'_>> {
    let units =
        cluster.units.iter().filter_map(|unit| Some(Reference::new(KUSTOMIZATION, unit.name.clone()?)));
    let known: HashSet<Reference> = units
        .chain(releases(cluster).map(|(_, part, release)| Reference::to(release, &part.cluster)))
        .collect();
    let is_proven = is_whole
        && (cluster.has_run_helm() || !releases(cluster).any(|(.., release)| may_make_flux_objects(release)));
    let (doubt, severity) = if is_proven {
        ("does not exist", Severity::Error)
    } else {
        ("is not among what did render", Severity::Warning)
    };

    let mut findings = Vec::new();
    for Dependency { target, part, release } in dependencies(cluster) {
        if !known.contains(&target) && !holds_placeholder(&target.to_string()) {
            let diagnostic =
                Diagnostic::error(Code::BrokenReference, format!("it waits for {target}, which {doubt}"))
                    .severity(severity)
                    .field("spec.dependsOn")
                    .fix("correct the name or the namespace; if a chart makes it, add `--helm`");
            findings.push(Finding { diagnostic, part, object: release });
        }
    }
    findings
}

fn dependencies(cluster: &Cluster) -> Vec<Dependency<'_>> {
    let mut found = Vec::new();
    for (position, unit) in cluster.units.iter().enumerate().filter(|(_, unit)| unit.own.is_selected) {
        found.extend(unit.depends_on.iter().map(|name| Dependency {
            target: Reference::new(KUSTOMIZATION, name.clone()),
            part: PartId { unit: position, part: 0 },
            release: None,
        }));
    }
    for (position, part, release) in releases(cluster).filter(|(_, part, _)| part.is_selected) {
        let holder = Name::of(release, &part.cluster);
        for entry in release.at(&["spec", "dependsOn"]).map(Node::items).unwrap_or_default() {
            let namespace = entry.text_at(&["namespace"]).unwrap_or(&holder.namespace);
            let name = Name::new(namespace, entry.text_at(&["name"]).unwrap_or_default(), &holder.cluster);
            found.push(Dependency {
                target: Reference::new(HELM_RELEASE, name),
                part: position,
                release: Some(release),
            });
        }
    }
    found
}

/// A chart of the user's own may well make them. A public one does so if it is Flux's, or its values hold such an object.
fn may_make_flux_objects(release: &Node) -> bool {
    let chart = |keys: &[&str]| release.at(&["spec", "chart", "spec"]).and_then(|spec| spec.text_at(keys));
    let source = chart(&["sourceRef", "kind"]).or(release.text_at(&["spec", "chartRef", "kind"]));
    let name = chart(&["chart"]).or(release.text_at(&["spec", "chartRef", "name"])).unwrap_or_default();
    let names_an_api =
        |values: &Node| values.any_scalar(&mut |text| text.text().contains("toolkit.fluxcd.io/v"));
    !matches!(source, Some("HelmRepository" | "OCIRepository"))
        || name.starts_with("flux2")
        || release.at(&["spec", "values"]).is_some_and(names_an_api)
}

fn releases(cluster: &Cluster) -> impl Iterator<Item = (PartId, &Part, &Node)> {
    let is_release =
        |object: &&Node| object.kind() == HELM_RELEASE && object.gvk().group == "helm.toolkit.fluxcd.io";
    cluster.placed_parts().flat_map(move |(position, _, part)| {
        part.objects()
            .iter()
            .map(|object| &**object)
            .filter(is_release)
            .map(move |release| (position, part, release))
    })
}
