//! Says which lists a strategic merge patch merges item by item, and by which merge keys.
//!
//! kustomize takes this from the OpenAPI schema of Kubernetes 1.21, so newer kinds count as custom resources.

use crate::krm::Resource;
use crate::kustomize::patch::schema::Field::{List, Map};
use crate::yaml::Node;

/// Every kind that kustomize has a schema for, by `apiVersion`.
pub(super) const BUILT_IN: [(&str, &str); 39] = [
    (
        "v1",
        "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount",
    ),
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", "APIService"),
    ("apiregistration.k8s.io/v1beta1", "APIService"),
    ("apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("autoscaling/v1", "HorizontalPodAutoscaler Scale"),
    ("autoscaling/v2beta1", "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler"),
    ("batch/v1", "CronJob Job"),
    ("batch/v1beta1", "CronJob"),
    ("certificates.k8s.io/v1", "CertificateSigningRequest"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", "Lease"),
    ("coordination.k8s.io/v1beta1", "Lease"),
    ("discovery.k8s.io/v1", "EndpointSlice"),
    ("discovery.k8s.io/v1beta1", "EndpointSlice"),
    ("events.k8s.io/v1", "Event"),
    ("events.k8s.io/v1beta1", "Event"),
    ("extensions/v1beta1", "Ingress"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"),
    ("networking.k8s.io/v1beta1", "Ingress IngressClass"),
    ("node.k8s.io/v1", "RuntimeClass"),
    ("node.k8s.io/v1beta1", "RuntimeClass"),
    ("policy/v1", "PodDisruptionBudget"),
    ("policy/v1beta1", "Eviction PodDisruptionBudget PodSecurityPolicy"),
    ("rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("rbac.authorization.k8s.io/v1beta1", "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass"),
    ("storage.k8s.io/v1", "CSIDriver CSINode StorageClass VolumeAttachment"),
    ("storage.k8s.io/v1beta1", "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment"),
    ("authentication.k8s.io/v1", "TokenRequest TokenReview"),
    ("authentication.k8s.io/v1beta1", "TokenReview"),
    (
        "authorization.k8s.io/v1",
        "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    ),
    (
        "authorization.k8s.io/v1beta1",
        "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    ),
];

/// A type of the Kubernetes API, with only the fields that lead to a merged list.
#[derive(Debug)]
pub(super) struct Type {
    pub name: &'static str,
    pub fields: &'static [(&'static str, Field)],
}

#[derive(Debug)]
pub(super) enum Field {
    Map(&'static Type),
    /// The merge keys, and the type of the items. Without a key, items are matched by their own value.
    List(&'static [&'static str], &'static Type),
}

macro_rules! types {
    ($($name:ident { $($key:literal: $field:expr),* $(,)? })*) => {
        $(const $name: &Type = &Type { name: stringify!($name), fields: &[$(($key, $field)),*] };)*
    };
}

const META: Field = Map(METADATA);
const BY_NAME: Field = List(&["name"], OTHER);
const BY_TYPE: Field = List(&["type"], OTHER);
const MOUNTS: Field = List(&["mountPath"], OTHER);
const DEVICES: Field = List(&["devicePath"], OTHER);

types! {
    OTHER {}
    METADATA { "finalizers": List(&[], OTHER), "ownerReferences": List(&["uid"], OTHER) }
    OBJECT { "metadata": META }
    STATUS { "conditions": BY_TYPE }
    OBJECT_WITH_STATUS { "metadata": META, "status": Map(STATUS) }

    CONTAINER {
        "env": BY_NAME,
        "ports": List(&["containerPort", "protocol"], OTHER),
        "volumeDevices": DEVICES,
        "volumeMounts": MOUNTS,
    }
    EPHEMERAL_CONTAINER { "env": BY_NAME, "volumeDevices": DEVICES, "volumeMounts": MOUNTS }
    EPHEMERAL_VOLUME { "volumeClaimTemplate": Map(OBJECT) }
    VOLUME { "ephemeral": Map(EPHEMERAL_VOLUME) }
    POD_SPEC {
        "containers": List(&["name"], CONTAINER),
        "ephemeralContainers": List(&["name"], EPHEMERAL_CONTAINER),
        "hostAliases": List(&["ip"], OTHER),
        "imagePullSecrets": BY_NAME,
        "initContainers": List(&["name"], CONTAINER),
        "topologySpreadConstraints": List(&["topologyKey", "whenUnsatisfiable"], OTHER),
        "volumes": List(&["name"], VOLUME),
    }
    POD_STATUS { "conditions": BY_TYPE, "podIPs": List(&["ip"], OTHER) }
    POD { "metadata": META, "spec": Map(POD_SPEC), "status": Map(POD_STATUS) }
    TEMPLATE { "metadata": META, "spec": Map(POD_SPEC) }
    POD_TEMPLATE { "metadata": META, "template": Map(TEMPLATE) }
    WORKLOAD_SPEC { "template": Map(TEMPLATE) }
    WORKLOAD { "metadata": META, "spec": Map(WORKLOAD_SPEC), "status": Map(STATUS) }
    JOB_TEMPLATE { "metadata": META, "spec": Map(WORKLOAD_SPEC) }
    CRON_JOB_SPEC { "jobTemplate": Map(JOB_TEMPLATE) }
    CRON_JOB { "metadata": META, "spec": Map(CRON_JOB_SPEC) }

    COMPONENT_STATUS { "metadata": META, "conditions": BY_TYPE }
    // kustomize would take a resource in a field that it does not know for that resource's own kind.
    CONTROLLER_REVISION { "metadata": META, "data": Map(OTHER) }
    CSI_NODE_SPEC { "drivers": BY_NAME }
    CSI_NODE { "metadata": META, "spec": Map(CSI_NODE_SPEC) }
    NODE_SPEC { "podCIDRs": List(&[], OTHER) }
    NODE_STATUS { "addresses": BY_TYPE, "conditions": BY_TYPE }
    NODE { "metadata": META, "spec": Map(NODE_SPEC), "status": Map(NODE_STATUS) }
    SERVICE_SPEC { "ports": List(&["port", "protocol"], OTHER) }
    SERVICE { "metadata": META, "spec": Map(SERVICE_SPEC), "status": Map(STATUS) }
    SERVICE_ACCOUNT { "metadata": META, "secrets": BY_NAME }
    WEBHOOK_CONFIGURATION { "metadata": META, "webhooks": BY_NAME }
}

pub(super) fn type_of(kind: &str) -> &'static Type {
    match kind {
        "APIService" | "Namespace" | "PersistentVolumeClaim" | "PodDisruptionBudget" => OBJECT_WITH_STATUS,
        "ComponentStatus" => COMPONENT_STATUS,
        "ControllerRevision" => CONTROLLER_REVISION,
        "CronJob" => CRON_JOB,
        "CSINode" => CSI_NODE,
        "DaemonSet" | "Deployment" | "Job" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
            WORKLOAD
        }
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => WEBHOOK_CONFIGURATION,
        "Node" => NODE,
        "Pod" => POD,
        "PodTemplate" => POD_TEMPLATE,
        "Service" => SERVICE,
        "ServiceAccount" => SERVICE_ACCOUNT,
        _ => OBJECT,
    }
}

/// The built-in type of a resource. A custom resource has none, and all its lists are replaced.
#[derive(Clone, Copy, Debug, Default)]
pub struct Schema(Option<&'static Type>);

impl Schema {
    pub fn of(resource: &Node) -> Self {
        let is_built_in = BUILT_IN.iter().any(|(api_version, kinds)| {
            *api_version == resource.api_version() && kinds.split(' ').any(|kind| kind == resource.kind())
        });
        Self(is_built_in.then(|| type_of(resource.kind())))
    }

    /// The merge keys of the list that the map keys in `path` lead to, or `None` if that list is replaced.
    pub fn merge_keys(self, path: &[&str]) -> Option<&'static [&'static str]> {
        let (mut parent, mut merge_keys) = (self.0?, None);
        for key in path {
            (parent, merge_keys) = match parent.fields.iter().find(|(name, _)| name == key)? {
                (_, Map(child)) => (*child, None),
                (_, List(keys, item)) => (*item, Some(*keys)),
            };
        }
        merge_keys
    }
}
