//! Tells from the objects that install Flux whether it fails on an unset variable, as it does from 2.9 on.

use std::collections::HashSet;

use semver::Version;

use super::kinds::FLUX_INSTANCE;
use super::objects::Objects;
use crate::base::versions::{self, Range};
use crate::yaml::Node;

const FIRST_STRICT: Version = Version::new(2, 9, 0);
const GATE: &str = "StrictPostBuildSubstitutions=";

/// The clusters whose Flux is known to fail on an unset variable.
pub fn strict_clusters(objects: &Objects) -> HashSet<String> {
    let installers =
        ["Namespace", "Deployment", FLUX_INSTANCE].into_iter().flat_map(|kind| objects.of_kind(kind));
    let (mut strict, mut lenient) = (HashSet::new(), HashSet::new());
    for (reference, object) in installers {
        let has_gate =
            |value: &str| object.any_scalar(&mut |scalar| scalar.text().contains(&format!("{GATE}{value}")));
        if has_gate("false") {
            lenient.insert(reference.name.cluster.clone());
        } else if has_gate("true") || is_new_enough(object) {
            strict.insert(reference.name.cluster.clone());
        }
    }
    &strict - &lenient
}

fn is_new_enough(object: &Node) -> bool {
    let Some(distribution) = object.at(&["spec", "distribution"]) else {
        let label = object.text_at(&["metadata", "labels", "app.kubernetes.io/version"]);
        return label.and_then(versions::parse).is_some_and(|version| version >= FIRST_STRICT);
    };
    let Some(range) = distribution.text_at(&["version"]).and_then(Range::parse) else { return false };
    // The operator takes the highest version that its manifests have. Only the latest of those are sure to have 2.9.
    let has_latest = distribution.text_at(&["artifact"]).is_some_and(|address| address.ends_with(":latest"));
    let releases = (0..50).flat_map(|minor| (0..20).map(move |patch| Version::new(2, minor, patch)));
    let mut admitted = releases.filter(|version| range.contains(version));
    let deciding = if has_latest { admitted.next_back() } else { admitted.next() };
    deciding.is_some_and(|version| version >= FIRST_STRICT)
}
