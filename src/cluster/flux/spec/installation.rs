//! Reads the version and the settings of a cluster's Flux from the objects that install it.

use semver::Version;

use super::kinds::FLUX_INSTANCE;
use super::objects::Objects;
use crate::base::versions::{self, Range};
use crate::krm::Resource;
use crate::yaml::Node;

/// The flag by which a controller's features are turned on and off.
pub const GATES_FLAG: &str = "--feature-gates";
const FIRST_STRICT: Version = Version::new(2, 9, 0);

/// Flux's own Namespace and Deployments, or a FluxInstance. If git has none of them, nothing is known.
pub struct Installation<'a>(Vec<&'a Node>);

impl<'a> Installation<'a> {
    pub fn of(cluster: &str, objects: &'a Objects) -> Self {
        let all =
            ["Namespace", "Deployment", FLUX_INSTANCE].into_iter().flat_map(|kind| objects.of_kind(kind));
        Self(
            all.filter(|(reference, _)| reference.name.cluster == cluster)
                .map(|(_, object)| &**object)
                .collect(),
        )
    }

    /// Whether an unset variable is known to be an error, as it is by default from 2.9 on.
    pub fn is_strict(&self) -> bool {
        self.gate("StrictPostBuildSubstitutions")
            .unwrap_or_else(|| self.0.iter().any(|object| is_strict_version(object)))
    }

    /// Whether a chart's version gets the digest of its OCIRepository.
    pub fn tracks_chart_digests(&self) -> bool {
        self.gate("DisableChartDigestTracking") != Some(true)
    }

    pub fn has_defaults_of_helm_3(&self) -> bool {
        self.gate("UseHelm3Defaults") == Some(true)
    }

    /// Whether a Kustomization may use only the sources in its own namespace.
    pub fn keeps_namespaces_apart(&self) -> bool {
        let has_flag = |object: &Node| {
            object.any_scalar(&mut |scalar| {
                matches!(scalar.text(), "--no-cross-namespace-refs" | "--no-cross-namespace-refs=true")
            })
        };
        self.0.iter().any(|object| {
            object.text_at(&["spec", "cluster", "multitenant"]) == Some("true")
                || (object.name() == "kustomize-controller" && has_flag(object))
        })
    }

    /// How the feature gate called `name` is set, if it is.
    fn gate(&self, name: &str) -> Option<bool> {
        [false, true].into_iter().find(|value| {
            let setting = format!("{name}={value}");
            self.0.iter().any(|object| object.any_scalar(&mut |scalar| scalar.text().contains(&setting)))
        })
    }
}

fn is_strict_version(object: &Node) -> bool {
    let Some(range) = object.text_at(&["spec", "distribution", "version"]) else {
        let label = object.text_at(&["metadata", "labels", "app.kubernetes.io/version"]);
        return label.and_then(versions::parse).is_some_and(|version| version >= FIRST_STRICT);
    };
    // Which version of a range runs depends on the operator's own, so the range must rule out every earlier release.
    let mut earlier =
        (0..FIRST_STRICT.minor).flat_map(|minor| (0..20).map(move |patch| Version::new(2, minor, patch)));
    Range::parse(range).is_some_and(|range| !earlier.any(|version| range.contains(&version)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn an_unset_variable_is_an_error_only_where_the_installation_is_sure_to_say_so() {
        let namespace = |version| {
            format!("{{kind: Namespace, metadata: {{labels: {{app.kubernetes.io/version: {version}}}}}}}")
        };
        let instance = |spec| format!("{{kind: FluxInstance, spec: {{{spec}}}}}");
        for (object, is_strict) in [
            (namespace("v2.8.8"), false),
            (namespace("v2.9.0"), true),
            (instance("distribution: {version: 2.x}"), false),
            (instance("distribution: {version: 2.9.x}"), true),
            (
                instance(
                    "distribution: {version: 2.9.x}, patch: --feature-gates=StrictPostBuildSubstitutions=false",
                ),
                false,
            ),
            (
                instance(
                    "distribution: {version: 2.x}, patch: --feature-gates=StrictPostBuildSubstitutions=true",
                ),
                true,
            ),
        ] {
            let mut objects = Objects::default();
            objects.add(&yaml::parse(&object).unwrap().remove(0).into(), "", None);
            assert_eq!(Installation::of("", &objects).is_strict(), is_strict, "{object}");
            assert!(!Installation::of("other", &objects).is_strict());
        }
    }
}
