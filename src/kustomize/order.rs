//! Sorts resources into the order that kustomize prints by default, which it calls `legacy`.

use super::tree::Tree;
use crate::base::secret::SecretBytes;
use crate::krm::Resource;
use crate::yaml::{self, Node};

/// These kinds come first, in this order.
const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

pub fn is_default_for(tree: &Tree) -> bool {
    !tree.top().fields.names.iter().any(|name| name == "sortOptions")
}

/// `output` is the text of `resources`, which share one namespace. Returns `None` if it cannot be split into them.
pub fn sorted(output: &str, resources: &[Node]) -> Option<SecretBytes> {
    let texts = yaml::split_documents(output).into_iter().filter(|text| !text.is_empty());
    let texts: Vec<&str> = texts.map(|text| text.strip_prefix("---\n").unwrap_or(text)).collect();
    let mut documents: Vec<_> = resources.iter().zip(&texts).collect();
    documents.sort_by_cached_key(|(resource, _)| {
        let gvk = resource.gvk();
        let rank =
            FIRST.iter().chain(&[""]).chain(&LAST).position(|kind| *kind == gvk.kind).unwrap_or(FIRST.len());
        // The core group comes after all others.
        let group = if gvk.group.is_empty() { "~G" } else { &gvk.group };
        (rank, format!("{group}_{}_{}", gvk.version, gvk.kind), resource.name())
    });
    let sorted: Vec<&str> = documents.into_iter().map(|(_, text)| *text).collect();
    (texts.len() == resources.len()).then(|| sorted.join("---\n").into_bytes().into())
}

/// Resources of each kind that a batch may hold and that has a rank, and some for each further rule, in no order.
pub fn sample() -> String {
    let ranked = [
        "v1 Service a",
        "policy/v1 PodDisruptionBudget a",
        "batch/v1 CronJob a",
        "apps/v1 StatefulSet a",
        "apps/v1 Deployment a",
        "v1 PersistentVolumeClaim a",
        "v1 Secret a",
        "v1 ConfigMap a",
        "rbac.authorization.k8s.io/v1 Role a",
        "v1 ServiceAccount a",
    ];
    let others = [
        "v1 Pod b",
        "v1 Pod a",
        "z.example/v2 A a",
        "z.example/v1 B a",
        "batch/v1 Job a",
        "apps/v1 DaemonSet a",
    ];
    let resource = |words: &str| {
        let words: Vec<&str> = words.split(' ').collect();
        format!("---\napiVersion: {}\nkind: {}\nmetadata: {{name: {}}}\n", words[0], words[1], words[2])
    };
    others.into_iter().chain(ranked).map(resource).collect()
}
