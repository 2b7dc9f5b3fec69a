//! Decides which trees can share a run of kustomize.

use std::collections::HashMap;

use super::lent;
use crate::base::parallel;
use crate::krm::{Resource, resources_in};
use crate::kustomize::tree::{Layer, Role, Tree};
use crate::kustomize::{order, plaintext};
use crate::render::{opt_out, small_schema};
use crate::yaml::Node;

/// kustomize's time grows with the square of the number of resources, so a larger batch or tree would gain nothing.
const MAX_TREES: usize = 20;
const MAX_RESOURCES_PER_TREE: usize = 12;

/// The fields that act on no resource outside their own kustomization, and act the same in a base as at the top.
const LOCAL_FIELDS: [&str; 22] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "secretGenerator",
    "configMapGenerator",
    "generatorOptions",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "images",
    "replicas",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "commonAnnotations",
    // kustomize ignores this in a base, so `can_share` checks that the top asks for the batch's order.
    "sortOptions",
];

/// Divides the positions of `trees` into batches. A tree that must be built alone is a batch of one.
pub fn batches(trees: &[&Tree]) -> Vec<Vec<usize>> {
    let verdicts = parallel::map(trees, parallel::cores(), |tree| trees.len() > 1 && can_share(tree));
    let (sharing, alone): (Vec<usize>, Vec<usize>) =
        (0..trees.len()).partition(|&position| verdicts[position]);
    let mut batches: Vec<Vec<usize>> = alone.into_iter().map(|position| vec![position]).collect();
    for group in with_distinct_namespaces(trees, sharing) {
        // This gives each core the same amount of work.
        let batch_count = group.len().div_ceil(MAX_TREES).next_multiple_of(parallel::cores());
        batches.extend(group.chunks(group.len().div_ceil(batch_count)).map(<[usize]>::to_vec));
    }
    batches
}

/// Two trees with one namespace could rename each other's references, so they must not share a batch.
/// The first tree of each namespace goes into the first group, the second into the second, and so on.
fn with_distinct_namespaces(trees: &[&Tree], positions: Vec<usize>) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut next_group_by_namespace: HashMap<&str, usize> = HashMap::new();
    for position in positions {
        let next_group = match &*trees[position].top().fields.namespace {
            // Such a tree is lent a namespace of its own.
            "" => &mut 0,
            namespace => next_group_by_namespace.entry(namespace).or_default(),
        };
        match groups.get_mut(*next_group) {
            Some(group) => group.push(position),
            None => groups.push(vec![position]),
        }
        *next_group += 1;
    }
    groups
}

fn can_share(tree: &Tree) -> bool {
    let top = &tree.top().fields;
    // A batch is printed unsorted, so that each tree's resources stay together. They get the default order afterwards.
    let is_unsorted = top.sort_options.order == "fifo" && top.sort_options.legacy_sort_options.is_none();
    // kustomize drops `local-config` resources from its output, so `keeps_to_its_namespace` could not check them.
    let has_local_config = tree.files.all().iter().any(|file| file.mentions("local-config"));
    // It takes a build of its own to learn which resources a kustomization's annotations opt out of decryption.
    let needs_two_builds = opt_out::needs_probe(tree);
    (!lent::is_needed_by(tree) || lent::changes_nothing_in(tree))
        && (is_unsorted || order::is_default_for(tree))
        && tree.layers.iter().all(has_only_local_fields)
        && tree.checkouts.is_empty()
        && !has_local_config
        && !needs_two_builds
        && small_schema::changes_nothing_in(tree)
        && has_few_confined_resources(tree)
}

fn has_only_local_fields(layer: &Layer) -> bool {
    layer.fields.names.iter().all(|name| LOCAL_FIELDS.contains(&name.as_str()))
}

/// This keeps out a tree that would make a batch slow, or fail. A patch can change a kind, so the output is checked too.
fn has_few_confined_resources(tree: &Tree) -> bool {
    let mut count = 0;
    for file in tree.files.all().iter().filter(|file| file.has_role(Role::Resource)) {
        let Ok(documents) = plaintext::parse_manifests(&file.bytes) else { return false };
        for resource in documents.iter().filter(|document| !document.is_null()).flat_map(resources_in) {
            count += 1;
            let keeps_its_own_namespace =
                lent::is_needed_by(tree) && resource.at(&["metadata", "namespace"]).is_some();
            if count > MAX_RESOURCES_PER_TREE || !is_confined(resource) || keeps_its_own_namespace {
                return false;
            }
        }
    }
    true
}

/// Whether kustomize lets this resource refer only to its own namespace, and be referred to only from there.
pub(super) fn is_confined(resource: &Node) -> bool {
    let gvk = resource.gvk();
    match (gvk.group.as_str(), gvk.kind.as_str()) {
        ("", "ConfigMap" | "PersistentVolumeClaim" | "Pod" | "Secret" | "Service" | "ServiceAccount")
        | ("apps" | "autoscaling" | "batch" | "gateway.networking.k8s.io", _)
        | ("networking.k8s.io", "Ingress" | "NetworkPolicy")
        | ("policy", "PodDisruptionBudget")
        | ("rbac.authorization.k8s.io", "Role") => true,
        // kustomize takes each custom resource for a namespaced one.
        (group, _) => group.contains('.') && !group.ends_with(".k8s.io"),
    }
}
