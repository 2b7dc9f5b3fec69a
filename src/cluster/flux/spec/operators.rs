//! Foresees the Secrets that operators will make in the cluster, and the ConfigMaps that reflectors will copy.
//!
//! Only a redacted render reads such a Secret, so none of its placeholders can pass for a real value.

use std::sync::Arc;

use super::objects::{Foreseen, Objects};
use crate::cluster::operators::{
    Namespaces, SECRET_MAKERS, namespaces_of, reflected_from, reflected_to, secret_like, secret_of,
};
use crate::cluster::{Name, Reference};
use crate::krm::Resource;
use crate::sops::Mode;
use crate::yaml::Node;

/// Adds to `objects` what the operators will make from them, for a render in `mode`.
pub fn foresee(objects: &mut Objects, mode: Mode) {
    // A reflector may also copy a Secret that another operator has made, so those are added to this list.
    let mut originals = [listed("ConfigMap", objects), listed("Secret", objects)].concat();
    let foreseen = |object: Node, owner| {
        let is_readable = object.kind() != "Secret" || mode == Mode::Redacted;
        Foreseen { object: Arc::new(object), owner, is_readable }
    };
    for kind in SECRET_MAKERS {
        for (Reference { name, .. }, object, owner) in listed(kind, objects) {
            let Some(secret) = secret_of(&object) else { continue };
            let (namespace, namespaces) = match kind {
                "ClusterExternalSecret" => ("", namespaces_of(&object)),
                _ => (&*name.namespace, Namespaces::ALL),
            };
            let (name, secret) =
                (Name::new(namespace, secret.name(), &name.cluster), foreseen(secret, owner));
            originals.push((
                Reference::new("Secret", name.clone()),
                Arc::clone(&secret.object),
                secret.owner.clone(),
            ));
            objects.add_foreseen(&name, namespaces, secret);
        }
    }
    for (reference, object, owner) in &originals {
        let Reference { kind, name } = reference;
        let copy_of = |original: Option<&Node>| match &**kind {
            "Secret" => Some(foreseen(secret_like(&name.name, original), owner.clone())),
            _ => Some(foreseen(original?.clone(), owner.clone())),
        };
        if let Some(namespaces) = reflected_to(object) {
            let anywhere = Name::new("", &name.name, &name.cluster);
            copy_of(Some(object))
                .into_iter()
                .for_each(|copy| objects.add_foreseen(&anywhere, namespaces.clone(), copy));
        } else if let Some((namespace, original)) = reflected_from(object) {
            let copy = copy_of(
                objects
                    .get(&Reference::new(kind, Name::new(namespace, original, &name.cluster)))
                    .map(Arc::as_ref),
            );
            objects.hide(reference);
            copy.into_iter().for_each(|copy| objects.add_foreseen(name, Namespaces::ALL, copy));
        }
    }
}

/// Each object of `kind`, with its owner.
fn listed(kind: &str, objects: &Objects) -> Vec<(Reference, Arc<Node>, Option<Name>)> {
    let all = objects.of_kind(kind);
    all.map(|(reference, object)| (reference.clone(), Arc::clone(object), objects.owner(reference).cloned()))
        .collect()
}
