//! Foresees the Secrets that operators will make in the cluster, and the ConfigMaps that reflectors will copy.
//!
//! Such a Secret has a placeholder for each value. Only a redacted render reads it, so none can pass for a real value.

use std::sync::Arc;

use regex::Regex;

use super::objects::{Foreseen, Objects};
use crate::base::go_regex;
use crate::base::secret::SecretBytes;
use crate::cluster::{Name, Reference};
use crate::krm::Resource;
use crate::sops::{Mode, placeholder_word};
use crate::yaml::Node;

/// Marks a made-up Secret whose keys only the cluster knows, so that it has any key that is asked for.
const HAS_ANY_KEY: &str = "unsops/has-any-key";
const REFLECTOR: &str = "reflector.v1.k8s.emberstack.com";
const REPLICATOR: &str = "replicator.v1.mittwald.de";

/// Each of these must match a namespace that a Secret is copied to.
type Namespaces = Vec<Regex>;

/// Adds to `objects` what the operators will make from them, for a render in `mode`.
pub fn foresee(objects: &mut Objects, mode: Mode) {
    // A reflector may also copy a Secret that another operator has made, so those are added to this list.
    let mut originals = [listed("ConfigMap", objects), listed("Secret", objects)].concat();
    let foreseen = |object: Node, owner| {
        let is_readable = object.kind() != "Secret" || mode == Mode::Redacted;
        Foreseen { object: Arc::new(object), owner, is_readable }
    };
    for kind in ["ExternalSecret", "SealedSecret", "ClusterExternalSecret"] {
        for (Reference { name, .. }, object, owner) in listed(kind, objects) {
            let Some(secret) = secret_of(&object) else { continue };
            let (namespace, namespaces) = match kind {
                "ClusterExternalSecret" => ("", namespaces_of(&object)),
                _ => (&*name.namespace, Vec::new()),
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
            copy.into_iter().for_each(|copy| objects.add_foreseen(name, Vec::new(), copy));
        }
    }
}

/// The placeholder for `key`, if `object` is a made-up Secret whose keys only the cluster knows.
pub fn guess(object: &Node, key: &str) -> Option<SecretBytes> {
    object
        .annotation(HAS_ANY_KEY)
        .map(|_| placeholder_word(&format!("{} {key}", object.name())).into_bytes().into())
}

/// Has `copy` answer for any key, if its made-up `original` does.
pub fn copy_guesses(original: &Node, copy: &mut Node) {
    if original.annotation(HAS_ANY_KEY).is_some() {
        copy.annotate(HAS_ANY_KEY, "true");
    }
}

/// Each object of `kind`, with its owner.
fn listed(kind: &str, objects: &Objects) -> Vec<(Reference, Arc<Node>, Option<Name>)> {
    let all = objects.of_kind(kind);
    all.map(|(reference, object)| (reference.clone(), Arc::clone(object), objects.owner(reference).cloned()))
        .collect()
}

/// The Secret that an ExternalSecret, a ClusterExternalSecret or a SealedSecret describes.
fn secret_of(object: &Node) -> Option<Node> {
    let spec = object.get("spec")?;
    let (name, template, mut values, has_any_key) = if object.kind() == "SealedSecret" {
        (object.name(), spec.get("template"), keyed(spec.get("encryptedData")), false)
    } else {
        let own_name = spec.text_at(&["externalSecretName"]).unwrap_or(object.name());
        let spec = spec.get("externalSecretSpec").unwrap_or(spec);
        let template = spec.at(&["target", "template"]);
        let has_list = |node: Option<&Node>, key| node.is_some_and(|node| !node.items_at(key).is_empty());
        // A template's keys replace those that are fetched, unless it says otherwise.
        let keeps_fetched = template.is_none_or(|template| {
            template.text_at(&["mergePolicy"]) == Some("Merge")
                || (keyed(template.get("data")).is_empty() && !has_list(Some(template), "templateFrom"))
        });
        let fetched = spec.items_at("data").iter().filter(|_| keeps_fetched);
        (
            spec.text_at(&["target", "name"]).unwrap_or(own_name),
            template,
            fetched.filter_map(|entry| Some((entry.text_at(&["secretKey"])?, entry))).collect(),
            has_list(template, "templateFrom") || (keeps_fetched && has_list(Some(spec), "dataFrom")),
        )
    };
    values.extend(keyed(template.and_then(|template| template.get("data"))));
    let mut secret = made_up(name, values, has_any_key);
    for (key, value) in keyed(template.and_then(|template| template.at(&["metadata", "annotations"]))) {
        secret.annotate(key, value.text().unwrap_or_default());
    }
    Some(secret)
}

/// The namespaces that get the Secret of a ClusterExternalSecret. A selector may match any.
fn namespaces_of(cluster_external_secret: &Node) -> Namespaces {
    let spec = cluster_external_secret.get("spec");
    let has_selector =
        spec.is_some_and(|spec| spec.get("namespaceSelector").or(spec.get("namespaceSelectors")).is_some());
    let listed = spec.iter().flat_map(|spec| spec.items_at("namespaces")).filter_map(Node::text);
    if has_selector {
        Vec::new()
    } else {
        any_of(&listed.collect::<Vec<_>>().join(",")).into_iter().collect()
    }
}

/// The namespaces into which a reflector copies `object` by itself, if it does.
fn reflected_to(object: &Node) -> Option<Namespaces> {
    if let Some(patterns) = object.annotation(&format!("{REPLICATOR}/replicate-to")) {
        return Some(any_of(patterns).into_iter().collect());
    }
    let setting = |name: &str| object.annotation(&format!("{REFLECTOR}/reflection-{name}"));
    let is_on = |name| setting(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let lists = ["allowed-namespaces", "auto-namespaces"].into_iter().filter_map(setting);
    (is_on("allowed") && is_on("auto-enabled")).then(|| lists.filter_map(any_of).collect())
}

/// The namespace and name of the original that a reflector is to fill `object` from.
fn reflected_from(object: &Node) -> Option<(&str, &str)> {
    let keys = [format!("{REFLECTOR}/reflects"), format!("{REPLICATOR}/replicate-from")];
    keys.iter().find_map(|key| object.annotation(key))?.split_once('/')
}

/// A copy of `original` with placeholders. If that is not in git either, the copy has any key.
pub fn secret_like(name: &str, original: Option<&Node>) -> Node {
    let values =
        ["data", "stringData"].into_iter().flat_map(|field| keyed(original.and_then(|node| node.get(field))));
    made_up(
        name,
        values.collect(),
        original.is_none_or(|original| original.annotation(HAS_ANY_KEY).is_some()),
    )
}

/// `values` has for each key what its value is made from, so that an edit to that gives another placeholder.
fn made_up(name: &str, values: Vec<(&str, &Node)>, has_any_key: bool) -> Node {
    let entries = values.into_iter().map(|(key, origin)| {
        (key, Node::string(placeholder_word(&format!("{name} {key} {:?}", origin.digest()))))
    });
    let mut secret = Node::map([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string("Secret")),
        ("metadata", Node::map([("name", Node::string(name))])),
        ("stringData", Node::map(entries)),
    ]);
    if has_any_key {
        secret.annotate(HAS_ANY_KEY, "true");
    }
    secret
}

fn keyed(map: Option<&Node>) -> Vec<(&str, &Node)> {
    map.iter().flat_map(|map| map.entries()).map(|entry| (entry.key.text(), &entry.node)).collect()
}

/// One expression for patterns with commas between them. An empty list sets no bound.
fn any_of(patterns: &str) -> Option<Regex> {
    let patterns: Vec<&str> =
        patterns.split(',').map(str::trim).filter(|pattern| !pattern.is_empty()).collect();
    go_regex::compile(&format!("^(?:{})$", patterns.join("|"))).filter(|_| !patterns.is_empty())
}
