//! Looks up clusters and repositories in the Secrets that declare them to Argo CD.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::spec::application::Destination;
use super::spec::source::address;
use crate::base::secret::SecretBytes;
use crate::cluster::data_of;
use crate::krm::Resource;
use crate::yaml::Node;

pub const IN_CLUSTER_NAME: &str = "in-cluster";
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
const CLUSTER: &str = "cluster";
const REPOSITORY: &str = "repository";
/// A login for all repositories whose addresses start alike.
const TEMPLATE: &str = "repo-creds";

#[derive(Clone, Default)]
pub struct Secrets {
    /// In the order of their names. An object from which an operator makes a cluster's Secret is among them.
    objects: Vec<Arc<Node>>,
    /// The first of `objects` for each type, field and value of that field.
    positions: HashMap<(&'static str, &'static str, String), usize>,
    templates: Vec<usize>,
}

/// The values of a Secret that declares a cluster or a repository.
pub struct Declared<'a> {
    pub secret: &'a Node,
    pub data: BTreeMap<&'a str, SecretBytes>,
}

impl Secrets {
    pub fn new(objects: Vec<Arc<Node>>) -> Self {
        let (mut positions, mut templates) = (HashMap::new(), Vec::new());
        for (position, object) in objects.iter().enumerate() {
            let Some(declared) = Declared::read(object) else { continue };
            let mut index =
                |kind, field, value| _ = positions.entry((kind, field, value)).or_insert(position);
            match secret_type(object) {
                Some(CLUSTER) => {
                    index(CLUSTER, "name", declared.text("name").to_owned());
                    index(CLUSTER, "server", declared.text("server").to_owned());
                }
                Some(REPOSITORY) => {
                    index(REPOSITORY, "name", declared.text("name").to_owned());
                    index(REPOSITORY, "url", address(declared.text("url")));
                }
                Some(TEMPLATE) => templates.push(position),
                _ => {}
            }
        }
        Self { objects, positions, templates }
    }

    pub fn objects(&self) -> &[Arc<Node>] {
        &self.objects
    }

    pub fn clusters(&self) -> impl Iterator<Item = Declared<'_>> {
        let secrets = self.objects.iter().filter(|object| secret_type(object) == Some(CLUSTER));
        secrets.filter_map(|secret| Declared::read(secret))
    }

    /// An object from which an operator will make the Secret of a cluster, if that Secret is not at hand.
    pub fn maker_of_unknown_cluster(&self) -> Option<&Node> {
        let is_at_hand =
            |name: &str| self.objects.iter().any(|object| object.kind() == "Secret" && object.name() == name);
        let mut makers = self.objects.iter().filter(|object| makes_a_cluster(object));
        makers
            .find(|maker| !is_at_hand(maker.text_at(&["spec", "target", "name"]).unwrap_or(maker.name())))
            .map(Arc::as_ref)
    }

    pub fn repository_named(&self, name: &str) -> Option<Declared<'_>> {
        self.find(REPOSITORY, "name", name)
    }

    /// The Secret for the repository at `url`, or else the template with the longest `url` that starts this one.
    pub fn repository(&self, url: &str) -> Option<Declared<'_>> {
        let wanted = address(url);
        let template = || {
            let templates =
                self.templates.iter().filter_map(|position| Declared::read(&self.objects[*position]));
            let fitting = templates.filter(|template| {
                // The login for one host must not go to another whose name only starts the same.
                let start = address(template.text("url"));
                wanted.starts_with(&start) && wanted.split('/').next() == start.split('/').next()
            });
            fitting.max_by_key(|template| template.text("url").len())
        };
        match self.find(REPOSITORY, "url", &wanted) {
            Some(own) if own.data.contains_key("password") => Some(own),
            own => template().or(own),
        }
    }

    /// What to call the cluster at `destination`. `home` is the one that Argo CD runs in.
    pub fn cluster_at(&self, destination: &Destination, home: &str) -> String {
        let declared = match &*destination.name {
            "" => self.find(CLUSTER, "server", &destination.server),
            name => self.find(CLUSTER, "name", name),
        };
        let (name, server) = match &declared {
            Some(cluster) => (cluster.text("name"), cluster.text("server")),
            None => (&*destination.name, &*destination.server),
        };
        match (name, server.trim_end_matches('/')) {
            (_, IN_CLUSTER_SERVER) | (IN_CLUSTER_NAME | "", "") => home.to_owned(),
            ("", server) => server.split_once("://").map_or(server, |(_, host)| host).to_owned(),
            (name, _) => name.to_owned(),
        }
    }

    fn find(&self, kind: &'static str, field: &'static str, value: &str) -> Option<Declared<'_>> {
        Declared::read(&self.objects[*self.positions.get(&(kind, field, value.to_owned()))?])
    }
}

impl<'a> Declared<'a> {
    /// Returns `None` for a Secret that the API server would refuse.
    fn read(secret: &'a Node) -> Option<Self> {
        Some(Self { secret, data: data_of(secret).ok()? })
    }

    pub fn text(&self, key: &str) -> &str {
        self.data.get(key).and_then(|value| str::from_utf8(value.expose()).ok()).unwrap_or_default()
    }
}

pub fn declares_something(object: &Node) -> bool {
    secret_type(object).is_some() || makes_a_cluster(object)
}

fn secret_type(object: &Node) -> Option<&str> {
    object.text_at(&["metadata", "labels", SECRET_TYPE]).filter(|_| object.kind() == "Secret")
}

/// An ExternalSecret without a template gives its own labels to the Secret.
fn makes_a_cluster(object: &Node) -> bool {
    let template = match object.kind() {
        "ExternalSecret" => object.at(&["spec", "target", "template"]).or(Some(object)),
        "SealedSecret" => object.at(&["spec", "template"]),
        _ => None,
    };
    template.and_then(|template| template.text_at(&["metadata", "labels", SECRET_TYPE])) == Some(CLUSTER)
}
