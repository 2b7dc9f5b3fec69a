//! Finds the objects that hold the name of a Secret or a ConfigMap in a field that unsops does not know.

use std::collections::{HashMap, HashSet};

use super::{InCluster, is_holder};
use crate::krm::{Resource, scope};
use crate::yaml::{Node, Step, field_name};

/// The name of an app is often that of its Secret too. Below these keys it stands for the app.
const NAMES_OF_APPS: [&str; 18] = [
    "argocd.argoproj.io/tracking-id",
    "backend",
    "backendRefs",
    "chart",
    "dependsOn",
    "image",
    "labels",
    "matchLabels",
    "mountPath",
    "namespace",
    "path",
    "releaseName",
    "repoURL",
    "scaleTargetRef",
    "selector",
    "serviceAccountName",
    "sourceRef",
    "targetNamespace",
];
/// The `name` of an item of these lists is the item's own.
const LISTS_WITH_NAMES: [&str; 7] =
    ["containers", "env", "initContainers", "ports", "subjects", "volumeMounts", "volumes"];

/// For each holder, the position of each object that mentions it, and the field that does.
pub struct Mentions<'a>(HashMap<Meant<'a>, Vec<(usize, String)>>);

/// A cluster, a namespace and a name. An object without a namespace may mean any, which is `None`.
type Meant<'a> = (&'a str, Option<&'a str>, &'a str);

impl<'a> Mentions<'a> {
    /// An object may mean a holder in its own namespace, or in any that it names.
    pub fn among(objects: &[InCluster<'a>]) -> Self {
        let holders = || objects.iter().map(|(_, object)| *object).filter(|object| is_holder(object));
        let (names, namespaces): (HashSet<&str>, HashSet<&str>) =
            holders().map(|holder| (holder.name(), holder.id().namespace)).unzip();
        let mut mentions = HashMap::<_, Vec<_>>::new();
        for (position, (cluster, object)) in
            objects.iter().enumerate().filter(|(_, (_, object))| !scope::is_crd(object))
        {
            let (mut fields, mut meant) =
                (HashMap::new(), HashSet::from([object.text_at(&["metadata", "namespace"])]));
            object.visit(&mut |path, node| {
                for word in words_in(node).filter(|_| !path.contains(&Step::Key("labels"))) {
                    meant.extend(namespaces.contains(word).then_some(Some(word)));
                    if names.contains(word) && may_name_a_holder(path) {
                        fields.entry(word).or_insert_with(|| field_name(path));
                    }
                }
            });
            for (name, field) in fields {
                meant.iter().for_each(|namespace| {
                    mentions.entry((*cluster, *namespace, name)).or_default().push((position, field.clone()))
                });
            }
        }
        Self(mentions)
    }

    pub fn of(&self, (cluster, holder): InCluster<'a>) -> Vec<(usize, &str)> {
        let lists = [Some(holder.id().namespace), None]
            .into_iter()
            .filter_map(|namespace| self.0.get(&(cluster, namespace, holder.name())));
        let mut found: Vec<(usize, &str)> =
            lists.flatten().map(|(position, field)| (*position, &**field)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The stretches of a text that could be the name of an object.
fn words_in(node: &Node) -> impl Iterator<Item = &str> {
    node.text()
        .unwrap_or_default()
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.')
        .filter(|word| !word.is_empty())
}

fn may_name_a_holder(path: &[Step<'_>]) -> bool {
    let keys: Vec<&str> = path.iter().filter_map(|step| step.key()).collect();
    match keys[..] {
        ["metadata", "name"] => false,
        [.., list, "name"] if LISTS_WITH_NAMES.contains(&list) => false,
        // A field such as `image.pullSecret` says what it names.
        _ => {
            keys.iter().rev().take(2).any(|key| key.to_lowercase().contains("secret"))
                || !keys.iter().any(|key| NAMES_OF_APPS.contains(key))
        }
    }
}
