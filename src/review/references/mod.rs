//! Tells what reads a Secret or a ConfigMap, here called a *holder*.
//!
//! [`uses`] knows the fields by which an object reads one, and [`Readers`] looks those up from the holder. [`made`] knows
//! which Secrets a cluster will have, and [`restart`] whether a workload notices a change.

pub mod made;
pub mod restart;
pub mod uses;

mod mentions;

use std::collections::HashMap;

use self::mentions::Mentions;
use self::uses::{Use, uses_in};
use crate::cluster::operators;
use crate::krm::Resource;
use crate::yaml::{Node, Step};

/// An object, with the cluster that it is in.
pub type InCluster<'a> = (&'a str, &'a Node);

type UsesByNamespace<'a> = HashMap<&'a str, Vec<(usize, Use<'a>)>>;

/// Each object here goes by its position in the list that this was made from.
pub struct Readers<'a> {
    objects: Vec<InCluster<'a>>,
    /// By the cluster, kind and name of the holder, and then by its namespace.
    uses: HashMap<(&'a str, &'a str, &'a str), UsesByNamespace<'a>>,
    /// The positions of the objects that a reflector fills, by the cluster, kind, namespace and name of their original.
    mirrors: HashMap<[&'a str; 4], Vec<usize>>,
    mentions: Mentions<'a>,
}

impl<'a> Readers<'a> {
    pub fn among(objects: Vec<InCluster<'a>>) -> Self {
        let mut uses = HashMap::<_, HashMap<_, Vec<_>>>::new();
        let mut mirrors = HashMap::<_, Vec<_>>::new();
        for (position, (cluster, object)) in objects.iter().enumerate() {
            if let Some((namespace, name)) = operators::reflected_from(object) {
                mirrors.entry([*cluster, object.kind(), namespace, name]).or_default().push(position);
            }
            for found in uses_in(object) {
                uses.entry((*cluster, found.kind, found.name))
                    .or_default()
                    .entry(found.namespace)
                    .or_default()
                    .push((position, found));
            }
        }
        Self { mentions: Mentions::among(&objects), objects, uses, mirrors }
    }

    /// What reads the `key` of the object at `holder`, there or in a reflector's copy. Without a key, any counts.
    pub fn reading(&self, holder: usize, key: Option<&str>) -> Vec<&(usize, Use<'a>)> {
        let (cluster, object) = self.objects[holder];
        let mirrors = self.mirrors.get(&[cluster, object.kind(), object.id().namespace, object.name()]);
        let others = mirrors.into_iter().flatten().filter(|mirror| **mirror != holder);
        let mut found: Vec<_> =
            [&holder].into_iter().chain(others).flat_map(|holder| self.by_name(*holder)).collect();
        found.retain(|(_, found)| key.zip(found.key).is_none_or(|(wanted, read)| wanted == read));
        found.sort_by_key(|(position, _)| *position);
        found
    }

    /// What names the object at `holder`, in its namespace or in one that it is copied to.
    fn by_name(&self, holder: usize) -> Vec<&(usize, Use<'a>)> {
        let (cluster, object) = self.objects[holder];
        let Some(by_namespace) = self.uses.get(&(cluster, object.kind(), object.name())) else {
            return Vec::new();
        };
        let own = object.id().namespace;
        match operators::reflected_to(object) {
            None => by_namespace.get(own).into_iter().flatten().collect(),
            Some(copies) => {
                let with_copy = by_namespace
                    .iter()
                    .filter(|(namespace, _)| **namespace == own || copies.contains(namespace));
                with_copy.flat_map(|(_, uses)| uses).collect()
            }
        }
    }

    /// The other objects that hold the name of the object at `holder`, each with the first field that does.
    pub fn mentioning(&self, holder: usize) -> Vec<(usize, &str)> {
        let readers: Vec<usize> = self.reading(holder, None).iter().map(|(position, _)| *position).collect();
        let mut found = self.mentions.of(self.objects[holder]);
        found.retain(|(position, _)| *position != holder && readers.binary_search(position).is_err());
        found
    }
}

pub fn is_holder(object: &Node) -> bool {
    matches!(object.kind(), "Secret" | "ConfigMap") && object.gvk().group.is_empty()
}

/// The key whose value is at `path`, if `object` is a holder.
pub fn key_at<'p>(object: &Node, path: &[Step<'p>]) -> Option<&'p str> {
    match path {
        [Step::Key("data" | "stringData" | "binaryData"), Step::Key(key), ..] if is_holder(object) => {
            Some(key)
        }
        _ => None,
    }
}

/// Each key of a holder, with its value.
pub fn entries_of(holder: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let maps = ["data", "stringData", "binaryData"].into_iter().filter_map(|field| holder.get(field));
    maps.flat_map(Node::entries).map(|entry| (entry.key.text(), &entry.node))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn an_object_reads_a_secret_or_mentions_it_only_where_it_can_reach_it() {
        let secret = "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: a, annotations: {replicator.v1.mittwald.de/replicate-to: b}}}";
        let mirror = "{apiVersion: v1, kind: Secret, metadata: {name: copy, namespace: c, annotations: {reflector.v1.k8s.emberstack.com/reflects: a/db}}}";
        let env = |name: &str, key: &str| {
            format!("containers: [{{env: [{{valueFrom: {{secretKeyRef: {{name: {name}, key: {key}}}}}}}]}}]")
        };
        // Each row says if the Pod reads the key `k`, and if it mentions the Secret.
        for (namespace, spec, expected) in [
            ("a", env("db", "k"), [true, false]),
            ("a", env("db", "other"), [false, false]),
            ("b", env("db", "k"), [true, false]),
            ("c", env("db", "k"), [false, false]),
            ("c", env("copy", "k"), [true, false]),
            ("a", "args: [--secret=db]".to_owned(), [false, true]),
            ("c", "args: [a/db]".to_owned(), [false, true]),
            ("a", "containers: [{name: db, image: db}]".to_owned(), [false, false]),
        ] {
            let pod =
                format!("{{kind: Pod, metadata: {{name: p, namespace: {namespace}}}, spec: {{{spec}}}}}");
            let objects = [secret, mirror, &pod].map(|text| yaml::parse(text).unwrap().remove(0));
            let readers = Readers::among(objects.iter().map(|object| ("", object)).collect());
            let is_mention = readers.mentioning(0).iter().any(|(position, _)| *position == 2);
            assert_eq!([!readers.reading(0, Some("k")).is_empty(), is_mention], expected, "{pod}");
        }
    }
}
