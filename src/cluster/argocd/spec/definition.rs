//! Holds an Application or an ApplicationSet as it is written, before its spec is read.

use std::path::Path;
use std::sync::Arc;

use crate::base::files;
use crate::cluster::Name;
use crate::krm::Resource;
use crate::yaml::Node;

pub const APPLICATION: &str = "Application";
pub const APPLICATION_SET: &str = "ApplicationSet";
pub const API_VERSION: &str = "argoproj.io/v1alpha1";

#[derive(Clone)]
pub struct Definition {
    pub name: Name,
    pub object: Arc<Node>,
}

impl Definition {
    pub fn is_application_or_set(object: &Node) -> bool {
        object.api_version().starts_with("argoproj.io/")
            && matches!(object.kind(), APPLICATION | APPLICATION_SET)
    }

    /// `object` is applied to `cluster`, and gets `namespace` if it has none.
    pub fn new(object: &Arc<Node>, namespace: &str, cluster: &str) -> Self {
        let name = Name {
            set_kind: (object.kind() == APPLICATION_SET).then_some(APPLICATION_SET),
            ..Name::new(namespace_of(object).unwrap_or(namespace), object.name(), cluster)
        };
        Self { name, object: Arc::clone(object) }
    }

    pub fn is_set(&self) -> bool {
        self.name.set_kind.is_some()
    }

    pub fn kind(&self) -> &'static str {
        self.name.set_kind.unwrap_or(APPLICATION)
    }

    pub fn spec(&self) -> &Node {
        self.object.get("spec").unwrap_or(&self.object)
    }

    /// The fields that decide which objects there are. The others say how and when those are synced.
    pub fn fields_for_objects(&self) -> Node {
        if self.is_set() {
            return self.spec().clone();
        }
        let fields = ["destination", "project", "source", "sources"].into_iter();
        Node::map(fields.filter_map(|field| Some((field, self.spec().get(field)?.clone()))))
    }

    /// The path or the chart of each source that has one.
    pub fn paths(&self) -> Vec<&str> {
        let named =
            |source| ["chart", "path"].into_iter().filter_map(move |key| Node::text_at(source, &[key]));
        self.sources().iter().filter_map(|source| named(source).find(|path| !path.is_empty())).collect()
    }

    /// Whether this and its namesake `other` are two forms of one thing, as a file and its rendered copy are.
    pub fn has_same_paths(&self, other: &Self) -> bool {
        let folders = |definition: &Self| {
            definition.paths().into_iter().map(|path| files::clean(Path::new(path))).collect::<Vec<_>>()
        };
        folders(self) == folders(other)
    }

    /// The sources of an Application.
    pub fn sources(&self) -> &[Node] {
        match (self.spec().items_at("sources"), self.spec().get("source")) {
            ([], Some(source)) if source.is_map() => std::slice::from_ref(source),
            (sources, _) => sources,
        }
    }
}

pub fn namespace_of(object: &Node) -> Option<&str> {
    object.text_at(&["metadata", "namespace"]).filter(|namespace| !namespace.is_empty())
}
