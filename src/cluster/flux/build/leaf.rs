//! Recognises a *leaf*: a Kustomization that is sure to lead to no other, and to set nothing for the whole cluster.
//!
//! A review need not build a leaf whose inputs are unchanged, unless another Kustomization reads one of its objects.

use std::cell::LazyCell;
use std::collections::HashSet;

use regex::bytes::regex;

use crate::cluster::flux::spec::kinds::{
    self, ARTIFACT_GENERATOR, FLUX_INSTANCE, INPUT_PROVIDER, RESOURCE_SET,
};
use crate::cluster::flux::spec::kustomization::KIND;
use crate::cluster::operators::{self, SECRET_MAKERS};
use crate::krm::Resource;
use crate::kustomize::tree::{Outline, Tree};
use crate::yaml::Node;

/// These kinds make other objects, or are looked for by more than their names.
const FAR_REACHING: [&str; 6] =
    [KIND, RESOURCE_SET, FLUX_INSTANCE, INPUT_PROVIDER, ARTIFACT_GENERATOR, kinds::GIT_REPOSITORY];

pub struct Leaf {
    /// The kind and name of each object, as the files have them.
    pub objects: HashSet<(String, String)>,
    /// The kinds of the objects that may end up with other names.
    pub renamed_kinds: HashSet<String>,
}

impl Leaf {
    /// `spec` is that of the Kustomization which builds `tree`.
    pub fn of(tree: &Tree, spec: &Node) -> Option<Self> {
        // A reflector looks for its originals in every namespace.
        let is_reflected =
            tree.files.all().iter().any(|file| operators::REFLECTORS.iter().any(|name| file.mentions(name)));
        let Outline { resources, may_rename } = Outline::of(tree).filter(|_| !is_reflected)?;
        let may_label_as_flux = LazyCell::new(|| may_label_as_flux(tree, spec));
        let mut leaf = Self { objects: HashSet::new(), renamed_kinds: HashSet::new() };
        for resource in &resources {
            let (kind, name) = (resource.kind(), resource.name());
            if kind.contains('$')
                || FAR_REACHING.contains(&kind)
                || (matches!(kind, "Namespace" | "Deployment") && *may_label_as_flux)
            {
                return None;
            }
            if SECRET_MAKERS.contains(&kind) {
                // A patch or a variable may give its Secret another name.
                leaf.renamed_kinds.insert("Secret".to_owned());
                leaf.objects.extend(
                    operators::secret_of(resource)
                        .map(|secret| ("Secret".to_owned(), secret.name().to_owned())),
                );
            } else if may_rename || name.contains('$') {
                leaf.renamed_kinds.insert(kind.to_owned());
            }
            leaf.objects.insert((kind.to_owned(), name.to_owned()));
        }
        Some(leaf)
    }
}

/// Flux's own Namespace and Deployments are known by a label, which a kustomization, a patch or a variable can set too.
fn may_label_as_flux(tree: &Tree, spec: &Node) -> bool {
    let label = regex!(r"(?s-u)part-of.{0,40}(flux\b|\$\{)");
    spec.at(&["commonMetadata", "labels", "app.kubernetes.io/part-of"]).is_some()
        || tree.files.all().iter().any(|file| label.is_match(&file.bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;
    use crate::base::loader::Loader;
    use crate::base::warnings::Warnings;
    use crate::kustomize::tree::{Depth, Start, Walker};
    use crate::process::Supervisor;
    use crate::sops::keys::Keyring;
    use crate::sops::{DecryptCache, Mac, Mode, Opener};

    /// The objects of the leaf, and a `*` with each kind that may be renamed. `a.yaml` holds `object`.
    fn describe(fields: &str, object: &str) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        std::fs::write(path.join("kustomization.yaml"), format!("resources: [a.yaml]\n{fields}")).unwrap();
        std::fs::write(path.join("a.yaml"), object).unwrap();
        let environment = Environment::default();
        let cache =
            DecryptCache::new(Keyring::new(&environment, &Supervisor::new(environment.clone(), None)));
        let opener =
            Opener { cache: &cache, mode: Mode::Redacted, mac: Mac::Check, warnings: &Warnings::default() };
        let loader = Loader::new(path.clone(), None).unwrap();
        let leaf = Leaf::of(
            &Walker::local(&loader, opener, Depth::Everything).walk(Start::Target(path)).unwrap(),
            &Node::null(),
        )?;
        let objects = leaf.objects.iter().map(|(kind, name)| format!("{kind}/{name}"));
        let mut words: Vec<String> =
            objects.chain(leaf.renamed_kinds.iter().map(|kind| format!("{kind}/*"))).collect();
        words.sort();
        Some(words.join(" "))
    }

    #[test]
    fn a_leaf_is_sure_of_its_kinds_and_knows_which_names_may_change() {
        let secret = "{kind: Secret, metadata: {name: a}}";
        let operation = |path: &str| {
            format!("patches: [{{target: {{name: a}}, patch: '- {{op: replace, path: {path}, value: b}}'}}]")
        };
        for (fields, object, expected) in [
            ("", secret, Some("Secret/a")),
            ("configMapGenerator: [{name: b}]", secret, Some("ConfigMap/b Secret/a")),
            ("namePrefix: b-", secret, Some("Secret/* Secret/a")),
            (&operation("/data/kind"), secret, Some("Secret/a")),
            (&operation("/metadata/name"), secret, Some("Secret/* Secret/a")),
            ("", "{kind: Secret, metadata: {name: '${A}'}}", Some("Secret/${A} Secret/*")),
            (
                "",
                "{kind: SealedSecret, metadata: {name: a}, spec: {}}",
                Some("SealedSecret/a Secret/* Secret/a"),
            ),
            (&operation("/kind"), secret, None),
            (&operation("x/kind"), secret, None),
            (
                "patchesStrategicMerge:\n- |\n  metadata:\n    annotations: {internal.config.kubernetes.io/allowKindChange: enabled}\n",
                secret,
                None,
            ),
            (
                "patches: [{patch: 'metadata: {annotations: {internal.config.kubernetes.io/allowKindChange: enabled}}'}]",
                secret,
                None,
            ),
            (
                "commonLabels: {app.kubernetes.io/part-of: shop}",
                "{kind: Namespace, metadata: {name: a}}",
                Some("Namespace/a"),
            ),
            (
                "commonLabels: {app.kubernetes.io/part-of: flux}",
                "{kind: Namespace, metadata: {name: a}}",
                None,
            ),
            (&operation("\"\""), secret, None),
            ("patches: [{patch: '{kind: B}', options: {allowKindChange: true}}]", secret, None),
            ("replacements: [{source: {name: a}}]", secret, None),
            ("", "{kind: '${A}', metadata: {name: a}}", None),
            ("", "{kind: List, items: [{kind: Kustomization, metadata: {name: a}}]}", None),
            (
                "",
                "{kind: Secret, metadata: {name: a, annotations: {replicator.v1.mittwald.de/replicate-to: b}}}",
                None,
            ),
        ] {
            assert_eq!(describe(fields, object).as_deref(), expected, "{fields} {object}");
        }
    }
}
