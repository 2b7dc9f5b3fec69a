//! Finds the fields by which an object reads a Secret or a ConfigMap.

use std::collections::HashSet;

use crate::krm::Resource;
use crate::yaml::{Node, Step, field_name};

/// Where workloads have the spec of their pods. This fits Argo's Rollouts and Knative's Services too.
const POD_SPECS: [&[&str]; 2] =
    [&["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"]];
const SECRET: &str = "Secret";
const CONFIG_MAP: &str = "ConfigMap";

#[derive(Clone)]
pub struct Use<'a> {
    /// The holder's kind, namespace and name.
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    /// `None` if it reads every key.
    pub key: Option<&'a str>,
    pub is_optional: bool,
    pub way: Way,
    pub field: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Env,
    EnvFrom,
    Volume,
    /// The login with which a storage driver attaches a volume.
    StorageLogin,
    PullSecret,
    Certificate,
    ValuesFrom,
    SubstituteFrom,
}

impl Way {
    pub fn words(self) -> &'static str {
        match self {
            Self::Env => "env",
            Self::EnvFrom => "envFrom",
            Self::Volume => "volume",
            Self::StorageLogin => "storage login",
            Self::PullSecret => "pull secret",
            Self::Certificate => "certificate",
            Self::ValuesFrom => "valuesFrom",
            Self::SubstituteFrom => "substituteFrom",
        }
    }
}

/// The path to the spec of the pods of `object`, if it is a workload.
pub fn pod_spec_path(object: &Node) -> Option<&'static [&'static str]> {
    let own = (object.kind() == "Pod").then_some(&["spec"][..]);
    own.or_else(|| {
        POD_SPECS
            .into_iter()
            .find(|path| object.at(path).is_some_and(|spec| spec.get("containers").is_some()))
    })
}

pub fn uses_in(object: &Node) -> Vec<Use<'_>> {
    let (pod_spec, mut uses) = (pod_spec_path(object), Vec::new());
    let (group, kind) = (object.gvk().group, object.kind());
    if pod_spec.is_none()
        && !matches!(
            kind,
            "ServiceAccount" | "Ingress" | "Gateway" | "ListenerSet" | "HelmRelease" | "Kustomization"
        )
    {
        return uses;
    }
    let unmounted = pod_spec.and_then(|path| object.at(path)).map(unmounted_volumes).unwrap_or_default();
    object.visit(&mut |path, node| {
        if !node.is_map() {
            return;
        }
        let keys: Vec<&str> = path.iter().filter_map(|step| step.key()).collect();
        let is_unmounted = matches!(
            path.get(pod_spec.map_or(0, <[_]>::len)..),
            Some([Step::Key("volumes"), Step::Index(index), ..]) if unmounted.contains(index)
        );
        let is_optional = is_unmounted || node.text_at(&["optional"]) == Some("true");
        let reference = Reference { node, path, namespace: object.id().namespace, is_optional };
        uses.extend(match (pod_spec.and_then(|start| keys.strip_prefix(start)), &*group, kind, &keys[..]) {
            (Some(inside), ..) => reference.in_pod(inside),
            (_, "", "ServiceAccount", ["imagePullSecrets"]) => {
                reference.whole(SECRET, "name", Way::PullSecret)
            }
            (_, "networking.k8s.io", "Ingress", ["spec", "tls"]) => {
                reference.whole(SECRET, "secretName", Way::Certificate)
            }
            (_, "gateway.networking.k8s.io", _, ["spec", "listeners", "tls", "certificateRefs"]) => {
                let namespace = node.text_at(&["namespace"]).unwrap_or(reference.namespace);
                Reference { namespace, ..reference }.whole(
                    node.text_at(&["kind"]).unwrap_or(SECRET),
                    "name",
                    Way::Certificate,
                )
            }
            (_, "helm.toolkit.fluxcd.io", _, ["spec", "valuesFrom"]) => {
                let key =
                    Some(node.text_at(&["valuesKey"]).filter(|key| !key.is_empty()).unwrap_or("values.yaml"));
                Vec::from_iter(reference.to(node.kind(), "name", key, Way::ValuesFrom))
            }
            (_, "kustomize.toolkit.fluxcd.io", _, ["spec", "postBuild", "substituteFrom"]) => {
                reference.whole(node.kind(), "name", Way::SubstituteFrom)
            }
            _ => Vec::new(),
        });
    });
    uses
}

/// The positions of the volumes that no container mounts. A pod starts even if their Secrets are missing.
fn unmounted_volumes(pod_spec: &Node) -> HashSet<usize> {
    let containers = ["containers", "initContainers"].into_iter().flat_map(|field| pod_spec.items_at(field));
    let mounts = containers.flat_map(|container| container.items_at("volumeMounts"));
    let mounted: HashSet<&str> = mounts.filter_map(|mount| mount.text_at(&["name"])).collect();
    let is_unmounted = |volume: &Node| volume.text_at(&["name"]).is_some_and(|name| !mounted.contains(name));
    let volumes = pod_spec.items_at("volumes").iter().enumerate();
    volumes.filter(|(_, volume)| is_unmounted(volume)).map(|(position, _)| position).collect()
}

/// A map that may name a holder.
struct Reference<'a, 'p> {
    node: &'a Node,
    path: &'p [Step<'a>],
    namespace: &'a str,
    is_optional: bool,
}

impl<'a> Reference<'a, '_> {
    /// `keys` lead from the spec of a pod to this map.
    fn in_pod(&self, keys: &[&str]) -> Vec<Use<'a>> {
        let one_key = |kind| Vec::from_iter(self.to(kind, "name", self.node.text_at(&["key"]), Way::Env));
        match keys {
            ["containers" | "initContainers" | "ephemeralContainers", inside @ ..] => match inside {
                ["env", "valueFrom", "secretKeyRef"] => one_key(SECRET),
                ["env", "valueFrom", "configMapKeyRef"] => one_key(CONFIG_MAP),
                ["envFrom", "secretRef"] => self.whole(SECRET, "name", Way::EnvFrom),
                ["envFrom", "configMapRef"] => self.whole(CONFIG_MAP, "name", Way::EnvFrom),
                _ => Vec::new(),
            },
            ["imagePullSecrets"] => self.whole(SECRET, "name", Way::PullSecret),
            ["volumes", "secret"] => self.mounted(SECRET, "secretName"),
            ["volumes", "projected", "sources", "secret"] => self.mounted(SECRET, "name"),
            ["volumes", "configMap"] | ["volumes", "projected", "sources", "configMap"] => {
                self.mounted(CONFIG_MAP, "name")
            }
            ["volumes", _, "secretRef" | "nodePublishSecretRef"] => {
                self.whole(SECRET, "name", Way::StorageLogin)
            }
            ["volumes", "azureFile"] => self.whole(SECRET, "secretName", Way::StorageLogin),
            _ => Vec::new(),
        }
    }

    fn mounted(&self, kind: &'a str, name_field: &str) -> Vec<Use<'a>> {
        match self.node.items_at("items") {
            [] => self.whole(kind, name_field, Way::Volume),
            items => items
                .iter()
                .filter_map(|item| self.to(kind, name_field, item.text_at(&["key"]), Way::Volume))
                .collect(),
        }
    }

    fn whole(&self, kind: &'a str, name_field: &str, way: Way) -> Vec<Use<'a>> {
        Vec::from_iter(self.to(kind, name_field, None, way))
    }

    fn to(&self, kind: &'a str, name_field: &str, key: Option<&'a str>, way: Way) -> Option<Use<'a>> {
        let name = self.node.text_at(&[name_field]).filter(|name| !name.is_empty())?;
        let Self { namespace, is_optional, .. } = *self;
        Some(Use { kind, namespace, name, key, is_optional, way, field: field_name(self.path) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn each_way_of_reading_is_found() {
        let pod = "{initContainers: [{envFrom: [{secretRef: {name: a, optional: true}}]}], imagePullSecrets: [{name: b}],
                    containers: [{env: [{name: E, valueFrom: {configMapKeyRef: {name: c, key: k}}}]}],
                    volumes: [{secret: {secretName: d, items: [{key: x}, {key: y}]}}, {projected: {sources: [{secret: {name: e}}]}},
                              {azureFile: {secretName: f}}, {name: unmounted, secret: {secretName: g}}]}";
        let in_pod = "envFrom Secret n/a?, pull secret Secret n/b, env ConfigMap n/c:k, volume Secret n/d:x, volume Secret n/d:y, volume Secret n/e, storage login Secret n/f, volume Secret n/g?";
        for (api_version, kind, spec, expected) in [
            ("v1", "Pod", pod.to_owned(), in_pod),
            ("argoproj.io/v1alpha1", "Rollout", format!("{{template: {{spec: {pod}}}}}"), in_pod),
            (
                "batch/v1",
                "CronJob",
                format!("{{jobTemplate: {{spec: {{template: {{spec: {pod}}}}}}}}}"),
                in_pod,
            ),
            ("example.com/v1", "Other", pod.to_owned(), ""),
            (
                "networking.k8s.io/v1",
                "Ingress",
                "{tls: [{secretName: a}, {hosts: [h]}]}".to_owned(),
                "certificate Secret n/a",
            ),
            (
                "gateway.networking.k8s.io/v1",
                "Gateway",
                "{listeners: [{tls: {certificateRefs: [{name: a, namespace: m}]}}]}".to_owned(),
                "certificate Secret m/a",
            ),
            (
                "helm.toolkit.fluxcd.io/v2",
                "HelmRelease",
                "{valuesFrom: [{kind: Secret, name: a, valuesKey: ''}]}".to_owned(),
                "valuesFrom Secret n/a:values.yaml",
            ),
        ] {
            let object = yaml::parse(&format!(
                "{{apiVersion: {api_version}, kind: {kind}, metadata: {{namespace: n}}, spec: {spec}}}"
            ))
            .unwrap();
            let describe = |Use { kind, namespace, name, key, is_optional, way, .. }: Use<'_>| {
                let key = key.map(|key| format!(":{key}")).unwrap_or_default();
                format!(
                    "{} {kind} {namespace}/{name}{key}{}",
                    way.words(),
                    if is_optional { "?" } else { "" }
                )
            };
            assert_eq!(
                uses_in(&object[0]).into_iter().map(describe).collect::<Vec<_>>().join(", "),
                expected,
                "{kind}"
            );
        }
    }
}
