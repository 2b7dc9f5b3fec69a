//! Sorts the objects that a Kustomization or a maker gives to a cluster, by what becomes of them there.

use std::sync::Arc;

use super::kinds;
use super::kustomization::Kustomization;
use crate::cluster::{Maker, Reference};
use crate::yaml::Node;

#[derive(Default)]
pub struct Applied {
    pub cluster: String,
    pub objects: Vec<Arc<Node>>,
    /// Those of the objects that are Kustomizations.
    pub children: Vec<Arc<Kustomization>>,
    pub makers: Vec<Maker>,
    pub read_by_others: Vec<Arc<Node>>,
}

impl Applied {
    /// A Kustomization without a namespace is rendered as if it were in `namespace`.
    pub fn new(objects: impl IntoIterator<Item = Node>, namespace: &str, cluster: String) -> Self {
        let mut applied = Self { cluster, ..Self::default() };
        for mut object in objects {
            object.sort_keys();
            let object = Arc::new(object);
            if Kustomization::is_one(&object) {
                applied.children.push(Arc::new(Kustomization::read(&object, namespace, &applied.cluster)));
            }
            if kinds::is_maker(&object) {
                let reference = Reference::to(&object, &applied.cluster);
                applied.makers.push(Maker { reference, object: Arc::clone(&object) });
            }
            if kinds::is_read_by_others(&object) {
                applied.read_by_others.push(Arc::clone(&object));
            }
            applied.objects.push(object);
        }
        applied
    }
}
