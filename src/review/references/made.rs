//! Tells which Secrets a cluster will have: those that are rendered or supplied, and those that operators make.

use std::collections::{BTreeSet, HashMap};

use super::uses::{Use, Way, uses_in};
use super::{InCluster, entries_of, is_holder};
use crate::cluster::operators::{self, Namespaces, SECRET_MAKERS};
use crate::krm::Resource;
use crate::yaml::Node;

/// If the name of a Secret's annotation holds one of these, something else adds keys to that Secret.
const SIGNS_OF_MORE_KEYS: [&str; 5] =
    ["cert-manager.io/", "/reflects", "/replicate-from", "secret-generator", "toolkit.fluxcd.io/ssa"];
/// CloudNativePG calls the Secrets of a Cluster by its name and one of these.
const POSTGRES_SUFFIXES: [&str; 5] = ["app", "ca", "replication", "server", "superuser"];

#[derive(Default)]
pub struct MadeSecrets {
    /// By the cluster, namespace and name. The cluster is `None` for a supplied Secret, which counts in each.
    in_one_namespace: HashMap<(Option<String>, String, String), Keys>,
    /// By the cluster and name: the namespaces that get a copy.
    in_several: HashMap<(Option<String>, String), Vec<Namespaces>>,
}

pub enum Keys {
    Exactly(BTreeSet<String>),
    /// Something in the cluster adds keys, or the render has left some out.
    Unknown,
}

impl MadeSecrets {
    /// `has_all_keys` says whether the render is known to have left no key out of `object`.
    pub fn add(&mut self, (cluster, object): InCluster<'_>, has_all_keys: bool) {
        let (cluster, namespace) = (Some(cluster), object.id().namespace);
        if object.kind() == "Secret" && is_holder(object) {
            let keys: BTreeSet<String> = entries_of(object).map(|(key, _)| key.to_owned()).collect();
            let is_complete = has_all_keys && !keys.is_empty() && !gets_more_keys(object);
            self.insert(
                cluster,
                namespace,
                object.name(),
                if is_complete { Keys::Exactly(keys) } else { Keys::Unknown },
            );
            self.insert_copies(cluster, object.name(), operators::reflected_to(object));
        }
        let described =
            SECRET_MAKERS.contains(&object.kind()).then(|| operators::secret_of(object)).flatten();
        match described {
            Some(secret) if object.kind() == "ClusterExternalSecret" => {
                self.insert_copies(cluster, secret.name(), Some(operators::namespaces_of(object)));
            }
            Some(secret) => {
                self.insert(cluster, namespace, secret.name(), Keys::Unknown);
                self.insert_copies(cluster, secret.name(), operators::reflected_to(&secret));
            }
            None => {
                // A Certificate hands the annotations of its template on to its Secret.
                let template = object
                    .at(&["spec", "secretTemplate"])
                    .map(|metadata| Node::map([("metadata", metadata.clone())]));
                for name in names_made_by(object) {
                    self.insert(cluster, namespace, &name, Keys::Unknown);
                    self.insert_copies(cluster, &name, template.as_ref().and_then(operators::reflected_to));
                }
            }
        }
    }

    /// A supplied Secret that has no namespace counts in every namespace.
    pub fn add_supplied(&mut self, object: &Node) {
        match object.text_at(&["metadata", "namespace"]) {
            _ if object.kind() != "Secret" => {}
            Some(namespace) => self.insert(None, namespace, object.name(), Keys::Unknown),
            None => self.insert_copies(None, object.name(), Some(Namespaces::ALL)),
        }
    }

    /// The keys of the Secret that `wanted` names in `cluster`, if anything makes it.
    pub fn find(&self, cluster: &str, wanted: &Use<'_>) -> Option<&Keys> {
        let (clusters, namespace, name) =
            ([None, Some(cluster.to_owned())], wanted.namespace, wanted.name.to_owned());
        let mut copies = clusters
            .iter()
            .filter_map(|cluster| self.in_several.get(&(cluster.clone(), name.clone())))
            .flatten();
        if copies.any(|namespaces| namespaces.contains(namespace)) {
            return Some(&Keys::Unknown);
        }
        clusters.iter().find_map(|cluster| {
            self.in_one_namespace.get(&(cluster.clone(), namespace.to_owned(), name.clone()))
        })
    }

    /// If two units apply one Secret, it has the keys of both.
    fn insert(&mut self, cluster: Option<&str>, namespace: &str, name: &str, keys: Keys) {
        let id = (cluster.map(str::to_owned), namespace.to_owned(), name.to_owned());
        let joined = match (self.in_one_namespace.remove(&id), keys) {
            (Some(Keys::Exactly(first)), Keys::Exactly(second)) => Keys::Exactly(&first | &second),
            (None, keys) => keys,
            _ => Keys::Unknown,
        };
        self.in_one_namespace.insert(id, joined);
    }

    fn insert_copies(&mut self, cluster: Option<&str>, name: &str, namespaces: Option<Namespaces>) {
        if let Some(namespaces) = namespaces {
            self.in_several
                .entry((cluster.map(str::to_owned), name.to_owned()))
                .or_default()
                .push(namespaces);
        }
    }
}

fn gets_more_keys(secret: &Node) -> bool {
    secret.text_at(&["type"]) == Some("kubernetes.io/service-account-token")
        || secret
            .metadata_map("annotations")
            .keys()
            .any(|name| SIGNS_OF_MORE_KEYS.iter().any(|sign| name.contains(sign)))
}

/// The names of the Secrets that a well-known operator makes for `object`, in its namespace.
fn names_made_by(object: &Node) -> Vec<String> {
    let owned = |name: Option<&str>| Vec::from_iter(name.map(str::to_owned));
    let asks_cert_manager = || {
        object
            .metadata_map("annotations")
            .keys()
            .any(|name| name.starts_with("cert-manager.io/") || name == "kubernetes.io/tls-acme")
    };
    match (&*object.gvk().group, object.kind()) {
        ("cert-manager.io", "Certificate") => owned(object.text_at(&["spec", "secretName"])),
        (_, "Ingress" | "Gateway") if asks_cert_manager() => uses_in(object)
            .iter()
            .filter(|found| found.way == Way::Certificate)
            .map(|found| found.name.to_owned())
            .collect(),
        ("postgresql.cnpg.io", "Cluster") => {
            POSTGRES_SUFFIXES.map(|suffix| format!("{}-{suffix}", object.name())).into()
        }
        ("postgres-operator.crunchydata.com", "PostgresCluster") => {
            let users = object.at(&["spec", "users"]).map(Node::items).unwrap_or_default();
            let users = users.iter().filter_map(|user| user.text_at(&["name"])).chain([object.name()]);
            users.map(|user| format!("{}-pguser-{user}", object.name())).collect()
        }
        (_, "ObjectBucketClaim" | "OnePasswordItem") | ("talos.dev", "ServiceAccount") => {
            owned(Some(object.name()))
        }
        (_, "SopsSecret") => {
            let templates = object.at(&["spec", "secretTemplates"]).map(Node::items).unwrap_or_default();
            templates.iter().flat_map(|template| owned(template.text_at(&["name"]))).collect()
        }
        _ => Vec::new(),
    }
}
