//! Reads and edits the standard fields of a Kubernetes resource on a YAML node.

use std::collections::BTreeMap;

use kube_core::{GroupVersion, GroupVersionKind};

use super::annotation;
use crate::base::diagnostic::Result;
use crate::sops::{METADATA_KEY, mentions_token};
use crate::yaml::{self, Integers, Node, Options};

/// What kustomize records as the namespace of a resource that cannot have one.
pub(super) const CLUSTER_SCOPE: &str = "_non_namespaceable_";

/// A kind, name and namespace that a resource has or once had.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// A resource that sets no namespace has `default` here.
    pub namespace: &'a str,
}

/// The methods of a [`Node`] that holds a resource. A missing kind, name or `apiVersion` reads as empty.
pub trait Resource {
    fn kind(&self) -> &str;
    fn name(&self) -> &str;
    fn api_version(&self) -> &str;
    fn gvk(&self) -> GroupVersionKind;
    fn id(&self) -> Id<'_>;
    /// The previous ids that kustomize recorded, followed by the current one.
    fn ids(&self) -> Vec<Id<'_>>;
    /// Whether this is, or once was, the resource that `other` names.
    fn answers_to(&self, other: &Node) -> bool;
    /// Adds the current id to the previous ones, so that kustomize updates references after a rename.
    fn record_previous_id(&mut self);
    /// `Kind/name` for messages, without any part that is encrypted.
    ///
    /// Call this before decrypting, because afterwards a secret name looks like any other.
    fn title(&self) -> Option<String>;
    /// The map in `metadata` that `field` names: `labels` or `annotations`.
    fn metadata_map(&self, field: &str) -> BTreeMap<String, String>;
    fn annotation(&self, name: &str) -> Option<&str>;
    fn annotate(&mut self, name: &str, value: &str);
    /// Removes each annotation whose name is `unwanted`, and then the `annotations` map if it is empty.
    fn remove_annotations(&mut self, unwanted: impl Fn(&str) -> bool);
    /// Whether this resource is to stay encrypted: it is annotated so, or is a `SopsSecret`, which an operator opens in
    /// the cluster.
    fn is_opted_out(&self) -> bool;
    fn has_opt_out_annotation(&self) -> bool;
    /// Names the first of the fields `kind`, `metadata.name` and `apiVersion` that is encrypted.
    fn hidden_identity(&self) -> Option<&'static str>;
    /// Whether this is a `List`, or a typed list such as `SecretList`.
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
        let kinds = list(annotation::PREVIOUS_KINDS);
        let names = list(annotation::PREVIOUS_NAMES);
        let namespaces = list(annotation::PREVIOUS_NAMESPACES);
        let previous =
            kinds.zip(names).zip(namespaces).map(|((kind, name), namespace)| Id { kind, name, namespace });
        previous.chain([self.id()]).collect()
    }

    fn answers_to(&self, other: &Node) -> bool {
        let wanted = other.id();
        let is_wanted = |id: &Id<'_>| *id == wanted || *id == Id { namespace: CLUSTER_SCOPE, ..wanted };
        self.api_version() == other.api_version() && self.ids().iter().any(is_wanted)
    }

    fn record_previous_id(&mut self) {
        let ids = self.ids();
        let kinds = ids.iter().map(|id| id.kind).collect::<Vec<_>>().join(",");
        let names = ids.iter().map(|id| id.name).collect::<Vec<_>>().join(",");
        let namespaces = ids.iter().map(|id| id.namespace).collect::<Vec<_>>().join(",");
        self.annotate(annotation::PREVIOUS_KINDS, &kinds);
        self.annotate(annotation::PREVIOUS_NAMES, &names);
        self.annotate(annotation::PREVIOUS_NAMESPACES, &namespaces);
    }

    fn title(&self) -> Option<String> {
        let mut parts = vec![self.kind(), self.name()];
        parts.retain(|part| !part.is_empty() && !mentions_token(part.as_bytes()));
        if parts.is_empty() { None } else { Some(parts.join("/")) }
    }

    fn metadata_map(&self, field: &str) -> BTreeMap<String, String> {
        let entries = self.at(&["metadata", field]).map(Node::entries).unwrap_or_default();
        entries
            .iter()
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
        self.has_opt_out_annotation()
            || (self.kind() == "SopsSecret"
                && self.any_scalar(&mut |value| mentions_token(value.text().as_bytes())))
    }

    fn has_opt_out_annotation(&self) -> bool {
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

/// Like [`resources_in`], but a `List` that was encrypted as a whole is returned as one resource,
/// so that it stays together with its `sops` block.
pub fn resources_in_mut(document: &mut Node) -> Vec<&mut Node> {
    if document.is_list_of_resources() && document.get(METADATA_KEY).is_none() {
        document.slot("items").children_mut().flat_map(resources_in_mut).collect()
    } else {
        vec![document]
    }
}

/// The resources in a document: the items if it is a `List`, none if it is empty, and otherwise itself.
pub fn resources_in(document: &Node) -> Vec<&Node> {
    if document.is_list_of_resources() {
        document.items_at("items").iter().flat_map(resources_in).collect()
    } else if document.entries().is_empty() {
        Vec::new()
    } else {
        vec![document]
    }
}

/// The resources in `text`, with the types that they have once Kubernetes's libraries have read them.
pub fn resources_as_json(text: &str) -> Result<Vec<Node>> {
    let mut documents = yaml::parse_with(text, Options::AS_GO_READS)?;
    documents.iter_mut().try_for_each(|document| yaml::through_json(document, Integers::Exact))?;
    Ok(documents.iter().flat_map(resources_in).cloned().collect())
}
