//! Finds what stands for a rendered object, or for an item of its lists, in the twin.
//!
//! Only what equals its counterpart in the twin is public. So a wrong guess here hides more, and never less.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::base::pairing::Rounds;
use crate::krm::Resource;
use crate::kustomize::generate::without_hash_suffix;
use crate::sops::Decrypted;
use crate::yaml::Node;

/// A render with its twin. The default is an empty render, for a path that one revision lacks.
#[derive(Default)]
pub struct WithTwin {
    pub objects: Vec<Object>,
    /// The objects of the units whose twins did not fail.
    pub twins: Vec<Object>,
    /// The encrypted files that the render opened.
    pub sources: Arc<[Arc<Decrypted>]>,
    /// The units whose names are secret.
    pub secret_units: HashSet<String>,
}

#[derive(Clone)]
pub struct Object {
    /// The name of the unit that applies the object. A twin has the name of the real unit here.
    pub unit: Option<String>,
    /// The kind and name of the object that has made this one, such as a Helm release.
    pub maker: Option<String>,
    /// This is empty for the cluster that the user has named.
    pub cluster: String,
    pub node: Arc<Node>,
}

impl From<Arc<Node>> for Object {
    fn from(node: Arc<Node>) -> Self {
        Self { unit: None, maker: None, cluster: String::new(), node }
    }
}

/// Pairs the objects that have the same cluster, kind and name. Names that differ only in a hash suffix are the same.
pub fn by_identity<'a>(first: &'a [Object], second: &'a [Object]) -> Rounds<'a, Object> {
    let id = |object: &'a Object| (&object.cluster, object.node.gvk().group, object.node.id());
    let stem = |object: &'a Object| {
        let (cluster, group, id) = id(object);
        (cluster, group, id.kind, id.namespace, without_hash_suffix(id.name))
    };
    Rounds::new(first, second)
        .by(|object| (&object.unit, id(object)))
        .by(|object| (&object.unit, stem(object)))
        .by(id)
        .by(stem)
}

/// The twin of each of `objects`. One whose name holds a secret has a twin of another name, but of the same kind.
pub fn of_objects<'a>(objects: &'a [Object], twins: &'a [Object]) -> Vec<Option<&'a Node>> {
    let pairs = by_identity(twins, objects).by(|object| (&object.unit, object.node.kind())).finish();
    pairs.into_iter().take(objects.len()).map(|(twin, _)| Some(&*twin?.node)).collect()
}

/// The twin of each of `items`.
///
/// Lists of different lengths may come from splitting a secret, whose parts could equal any of the twin's by chance.
/// So there an item has a twin only if it belongs to a run of equal items at either end, or has the same `name`.
pub fn of_items<'a>(items: &[Node], twins: &'a [Node]) -> Vec<Option<&'a Node>> {
    if items.len() == twins.len() {
        return twins.iter().map(Some).collect();
    }
    let is_equal = |(item, twin): &(&Node, &Node)| item.has_same_data(twin);
    let front = items.iter().zip(twins).take_while(is_equal).count();
    let back = items[front..].iter().rev().zip(twins[front..].iter().rev()).take_while(is_equal).count();
    let by_name: HashMap<&str, &Node> =
        twins.iter().filter_map(|twin| Some((twin.text_at(&["name"])?, twin))).collect();
    let middle =
        items[front..items.len() - back].iter().map(|item| by_name.get(item.text_at(&["name"])?).copied());
    twins[..front]
        .iter()
        .map(Some)
        .chain(middle)
        .chain(twins[twins.len() - back..].iter().map(Some))
        .collect()
}
