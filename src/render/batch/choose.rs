//! Decides which trees can share a run of kustomize.

use std::collections::HashMap;

use memchr::memmem;

use crate::base::parallel;
use crate::krm::{Resource, resources_in};
use crate::kustomize::tree::{Layer, Role, Tree};
use crate::render::{opt_out, plaintext, small_schema};
use crate::sops::Mode;
use crate::yaml::Node;

/// kustomize's time grows with the square of the number of resources, so a larger batch or tree would gain nothing.
const MAX_TREES: usize = 16;
const MAX_RESOURCES_PER_TREE: usize = 12;

/// The fields that act on no resource outside their own kustomization, and act the same in a base as at the top.
const LOCAL_FIELDS: [&str; 21] = [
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
];

/// Divides the positions of `trees` into batches. A tree that must be built alone is a batch of one.
pub fn batches(trees: &[&Tree], mode: Mode) -> Vec<Vec<usize>> {
    // A redacted render ends with a step of ours, which needs to know the tree.
    let may_share = trees.len() > 1 && mode != Mode::Redacted;
    let verdicts = parallel::map(trees, parallel::cores(), |tree| may_share && can_share(tree));
    let mut batches = Vec::new();
    // The first tree of each namespace goes into the first round, the second into the second, and so on.
    let (mut rounds, mut counts) = (Vec::<Vec<usize>>::new(), HashMap::<&str, usize>::new());
    for (position, tree) in trees.iter().enumerate() {
        if !verdicts[position] {
            batches.push(vec![position]);
            continue;
        }
        let count = counts.entry(&tree.top().fields.namespace).or_default();
        match rounds.get_mut(*count) {
            Some(round) => round.push(position),
            None => rounds.push(vec![position]),
        }
        *count += 1;
    }
    for round in rounds {
        // This gives each core the same amount of work.
        let count = round.len().div_ceil(MAX_TREES).next_multiple_of(parallel::cores());
        batches.extend(round.chunks(round.len().div_ceil(count)).map(<[usize]>::to_vec));
    }
    batches
}

fn can_share(tree: &Tree) -> bool {
    let top = &tree.top().fields;
    // kustomize leaves such a resource out of the output, where it would be checked.
    let has_local_config =
        tree.files.all().iter().any(|file| memmem::find(&file.bytes, b"local-config").is_some());
    !top.namespace.is_empty()
        && top.sort_options.order == "fifo"
        && top.sort_options.legacy_sort_options.is_none()
        && tree.layers.iter().all(has_only_local_fields)
        && tree.checkouts.is_empty()
        && !has_local_config
        && !opt_out::needs_probe(tree)
        && small_schema::is_enough_for(tree)
        && has_few_confined_resources(tree)
}

/// kustomize reads `sortOptions` only at the top, where the batch sets the same.
fn has_only_local_fields(layer: &Layer) -> bool {
    layer.fields.names.iter().all(|name| LOCAL_FIELDS.contains(&name.as_str()) || name == "sortOptions")
}

/// This only saves a batch that would fail. A patch can change a kind, so the output has the last word.
fn has_few_confined_resources(tree: &Tree) -> bool {
    let mut count = 0;
    for file in tree.files.all().iter().filter(|file| file.has_role(Role::Resource)) {
        let Ok(documents) = plaintext::parse_manifests(&file.bytes) else { return false };
        for resource in documents.iter().filter(|document| !document.is_null()).flat_map(resources_in) {
            count += 1;
            if count > MAX_RESOURCES_PER_TREE || !is_confined(resource) {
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
