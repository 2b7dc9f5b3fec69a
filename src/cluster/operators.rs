//! Describes the Secrets that operators will make in the cluster, and what reflectors will copy.
//!
//! Such a Secret has a placeholder for each value.

use regex::Regex;

use crate::base::go_regex;
use crate::base::secret::SecretBytes;
use crate::krm::Resource;
use crate::sops::placeholder_word;
use crate::yaml::Node;

/// The kinds that [`secret_of`] knows.
pub const SECRET_MAKERS: [&str; 3] = ["ExternalSecret", "SealedSecret", "ClusterExternalSecret"];
/// Marks a made-up Secret whose keys only the cluster knows, so that it has any key that is asked for.
const HAS_ANY_KEY: &str = "unsops/has-any-key";
/// The prefixes of the annotations by which an object is copied.
pub const REFLECTORS: [&str; 2] = [REFLECTOR, REPLICATOR];
const REFLECTOR: &str = "reflector.v1.k8s.emberstack.com";
const REPLICATOR: &str = "replicator.v1.mittwald.de";

/// The namespaces that a Secret is copied to. Each pattern narrows them.
#[derive(Clone)]
pub struct Namespaces(Vec<Regex>);

impl Namespaces {
    pub const ALL: Self = Self(Vec::new());

    pub fn contains(&self, namespace: &str) -> bool {
        self.0.iter().all(|pattern| pattern.is_match(namespace))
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

/// The Secret that an ExternalSecret, a ClusterExternalSecret or a SealedSecret describes.
pub fn secret_of(object: &Node) -> Option<Node> {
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
pub fn namespaces_of(cluster_external_secret: &Node) -> Namespaces {
    let spec = cluster_external_secret.get("spec");
    let has_selector =
        spec.is_some_and(|spec| spec.get("namespaceSelector").or(spec.get("namespaceSelectors")).is_some());
    let listed = spec.iter().flat_map(|spec| spec.items_at("namespaces")).filter_map(Node::text);
    if has_selector {
        Namespaces::ALL
    } else {
        Namespaces(Vec::from_iter(any_of(&listed.collect::<Vec<_>>().join(","))))
    }
}

/// The namespaces into which a reflector copies `object` by itself, if it does.
pub fn reflected_to(object: &Node) -> Option<Namespaces> {
    if let Some(patterns) = object.annotation(&format!("{REPLICATOR}/replicate-to")) {
        return Some(Namespaces(Vec::from_iter(any_of(patterns))));
    }
    let setting = |name: &str| object.annotation(&format!("{REFLECTOR}/reflection-{name}"));
    let is_on = |name| setting(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let lists = ["allowed-namespaces", "auto-namespaces"].into_iter().filter_map(setting);
    (is_on("allowed") && is_on("auto-enabled")).then(|| Namespaces(lists.filter_map(any_of).collect()))
}

/// The namespace and name of the original that a reflector is to fill `object` from.
pub fn reflected_from(object: &Node) -> Option<(&str, &str)> {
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
