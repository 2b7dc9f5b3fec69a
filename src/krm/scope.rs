//! Tells which kinds of resource have no namespace.

use std::collections::HashSet;

use super::resource::Resource;
use crate::yaml::Node;

/// The kinds that kustomize knows to have no namespace, by API group. It takes any other kind to have one.
const KNOWN_TO_KUSTOMIZE: [(&str, &[&str], &[&str]); 12] = [
    ("", &["v1"], &["ComponentStatus", "Namespace", "Node", "NodeProxyOptions", "PersistentVolume"]),
    (
        "admissionregistration.k8s.io",
        BOTH,
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
    ),
    ("apiextensions.k8s.io", BOTH, &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", BOTH, &["APIService"]),
    ("certificates.k8s.io", BOTH, &["CertificateSigningRequest"]),
    ("flowcontrol.apiserver.k8s.io", &["v1beta1"], &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io", BOTH, &["IngressClass"]),
    ("node.k8s.io", BOTH, &["RuntimeClass"]),
    ("policy", &["v1beta1"], &["PodSecurityPolicy"]),
    ("rbac.authorization.k8s.io", BOTH, &["ClusterRole", "ClusterRoleBinding"]),
    ("scheduling.k8s.io", BOTH, &["PriorityClass"]),
    ("storage.k8s.io", BOTH, &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]),
];
const BOTH: &[&str] = &["v1", "v1beta1"];

/// The kinds of Kubernetes that have no namespace, and that are newer than kustomize's list.
const NEWER: [(&str, &[&str]); 6] = [
    (
        "admissionregistration.k8s.io",
        &[
            "MutatingAdmissionPolicy",
            "MutatingAdmissionPolicyBinding",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
        ],
    ),
    ("certificates.k8s.io", &["ClusterTrustBundle"]),
    ("internal.apiserver.k8s.io", &["StorageVersion"]),
    ("networking.k8s.io", &["IPAddress", "ServiceCIDR"]),
    ("resource.k8s.io", &["DeviceClass", "DeviceTaintRule", "ResourceSlice"]),
    ("storage.k8s.io", &["VolumeAttributesClass"]),
];

/// The kinds that an API server gives no namespace, each with its group.
pub struct ClusterWideKinds(HashSet<(String, String)>);

impl ClusterWideKinds {
    /// Those of Kubernetes, and those that the CRDs among `resources` define.
    pub fn with_those_defined_in<'a>(resources: impl IntoIterator<Item = &'a Node>) -> Self {
        let groups = KNOWN_TO_KUSTOMIZE.into_iter().map(|(group, _, kinds)| (group, kinds)).chain(NEWER);
        let built_in = groups.flat_map(|(group, kinds)| kinds.iter().map(move |kind| (group, *kind)));
        let defined = resources
            .into_iter()
            .filter(|resource| is_crd(resource) && resource.text_at(&["spec", "scope"]) == Some("Cluster"))
            .filter_map(|crd| crd.text_at(&["spec", "group"]).zip(crd.text_at(&["spec", "names", "kind"])));
        let owned = |(group, kind): (&str, &str)| (group.to_owned(), kind.to_owned());
        Self(built_in.map(owned).chain(defined.map(owned)).collect())
    }

    pub fn include(&self, resource: &Node) -> bool {
        let gvk = resource.gvk();
        self.0.contains(&(gvk.group, gvk.kind))
    }
}

pub fn is_crd(resource: &Node) -> bool {
    resource.kind() == "CustomResourceDefinition" && resource.gvk().group == "apiextensions.k8s.io"
}

pub fn is_cluster_wide_for_kustomize(resource: &Node) -> bool {
    let gvk = resource.gvk();
    KNOWN_TO_KUSTOMIZE.iter().any(|(group, versions, kinds)| {
        *group == gvk.group && versions.contains(&&*gvk.version) && kinds.contains(&&*gvk.kind)
    })
}
