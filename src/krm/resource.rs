//! A node seen as a Kubernetes resource.

use std::collections::BTreeMap;

use kube_core::{GroupVersion, GroupVersionKind};

use super::annotation;
use crate::sops::{METADATA_KEY, mentions_token};
use crate::yaml::Node;

/// What kustomize records as the namespace of a resource that cannot have one.
const CLUSTER_SCOPE: &str = "_non_namespaceable_";

/// A kind, name and namespace that a resource has or once had.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// `default` if none is set.
    pub namespace: &'a str,
}

pub trait Resource {
    fn kind(&self) -> &str;
    fn name(&self) -> &str;
    fn api_version(&self) -> &str;
    fn gvk(&self) -> GroupVersionKind;
    fn id(&self) -> Id<'_>;
    /// The earlier identities that kustomize recorded, then the present one.
    fn ids(&self) -> Vec<Id<'_>>;
    /// Whether this is, or once was, the resource that `other` names.
    fn answers_to(&self, other: &Node) -> bool;
    /// Records the present identity as an earlier one, so that kustomize makes references follow a rename.
    fn remember_id(&mut self);
    /// `Kind/name` for messages. Call it before decrypting: an encrypted name is left out.
    fn title(&self) -> Option<String>;
    /// The `labels` or the `annotations`.
    fn metadata_map(&self, field: &str) -> BTreeMap<String, String>;
    fn annotation(&self, name: &str) -> Option<&str>;
    fn annotate(&mut self, name: &str, value: &str);
    /// Removes the annotations that `unwanted` picks, and the map if that empties it.
    fn remove_annotations(&mut self, unwanted: impl Fn(&str) -> bool);
    fn is_opted_out(&self) -> bool;
    /// The first of `apiVersion`, `kind` and `metadata.name` that is encrypted.
    fn hidden_identity(&self) -> Option<&'static str>;
    fn is_list_of_resources(&self) -> bool;
}

impl Resource for Node {
    fn kind(&self) -> &str {
        self.text_at(&["kind"]).unwrap_or_default()
    }

    fn name(&self) -> &str {
        self.text_at(&["metadata", "name"]).unwrap_or_default()
    }

    fn api_version(&self) -> &str {
        self.text_at(&["apiVersion"]).unwrap_or_default()
    }

    fn gvk(&self) -> GroupVersionKind {
        self.api_version().parse().unwrap_or_else(|_| GroupVersion::gv("", "")).with_kind(self.kind())
    }

    fn id(&self) -> Id<'_> {
        let namespace = self.text_at(&["metadata", "namespace"]).filter(|namespace| !namespace.is_empty());
        Id { kind: self.kind(), name: self.name(), namespace: namespace.unwrap_or("default") }
    }

    fn ids(&self) -> Vec<Id<'_>> {
        let list = |name| self.annotation(name).into_iter().flat_map(|list| list.split(','));
        let earlier = list(annotation::PREVIOUS_KINDS)
            .zip(list(annotation::PREVIOUS_NAMES))
            .zip(list(annotation::PREVIOUS_NAMESPACES));
        earlier.map(|((kind, name), namespace)| Id { kind, name, namespace }).chain([self.id()]).collect()
    }

    fn answers_to(&self, other: &Node) -> bool {
        let wanted = other.id();
        let is_wanted = |id: &Id<'_>| *id == wanted || *id == Id { namespace: CLUSTER_SCOPE, ..wanted };
        self.api_version() == other.api_version() && self.ids().iter().any(is_wanted)
    }

    fn remember_id(&mut self) {
        let ids = self.ids();
        let joined =
            |field: for<'a> fn(&Id<'a>) -> &'a str| ids.iter().map(field).collect::<Vec<_>>().join(",");
        for (name, list) in [
            (annotation::PREVIOUS_KINDS, joined(|id| id.kind)),
            (annotation::PREVIOUS_NAMES, joined(|id| id.name)),
            (annotation::PREVIOUS_NAMESPACES, joined(|id| id.namespace)),
        ] {
            self.annotate(name, &list);
        }
    }

    fn title(&self) -> Option<String> {
        let clear = [self.kind(), self.name()]
            .into_iter()
            .filter(|part| !part.is_empty() && !mentions_token(part.as_bytes()));
        Some(clear.collect::<Vec<_>>().join("/")).filter(|title| !title.is_empty())
    }

    fn metadata_map(&self, field: &str) -> BTreeMap<String, String> {
        let entries = self.at(&["metadata", field]).map_or(&[][..], Node::entries).iter();
        entries
            .map(|entry| (entry.key.text().to_owned(), entry.node.text().unwrap_or_default().to_owned()))
            .collect()
    }

    fn annotation(&self, name: &str) -> Option<&str> {
        self.text_at(&["metadata", "annotations", name])
    }

    fn annotate(&mut self, name: &str, value: &str) {
        self.slot("metadata").slot("annotations").set(name, Node::string(value));
    }

    fn remove_annotations(&mut self, unwanted: impl Fn(&str) -> bool) {
        let Some(metadata) = self.get_mut("metadata") else { return };
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Node::entries_mut) {
            annotations.retain(|entry| !unwanted(entry.key.text()));
            if annotations.is_empty() {
                metadata.remove("annotations");
            }
        }
    }

    fn is_opted_out(&self) -> bool {
        annotation::OPT_OUTS
            .iter()
            .any(|name| self.annotation(name).is_some_and(|value| value.eq_ignore_ascii_case("disabled")))
    }

    fn hidden_identity(&self) -> Option<&'static str> {
        let fields =
            [("kind", self.kind()), ("metadata.name", self.name()), ("apiVersion", self.api_version())];
        fields.into_iter().find(|(_, value)| mentions_token(value.as_bytes())).map(|(field, _)| field)
    }

    fn is_list_of_resources(&self) -> bool {
        self.kind().ends_with("List") && self.get("items").is_some_and(Node::is_list)
    }
}

/// As [`resources_in`], but a `List` that was encrypted as a whole stays one, with its metadata.
pub fn resources_in_mut(document: &mut Node) -> Vec<&mut Node> {
    if document.is_list_of_resources() && document.get(METADATA_KEY).is_none() {
        document.slot("items").children_mut().flat_map(resources_in_mut).collect()
    } else {
        vec![document]
    }
}

/// The resources in a document: itself, or the items of a `List`.
pub fn resources_in(document: &Node) -> Vec<&Node> {
    if document.is_list_of_resources() {
        document.items_at("items").iter().flat_map(resources_in).collect()
    } else if document.entries().is_empty() {
        Vec::new()
    } else {
        vec![document]
    }
}
