//! Reads how Argo CD is set up: its `argocd-cm`, and the Secrets that declare clusters and repositories.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::sync::Arc;

use super::fault;
use super::spec::application::Destination;
use super::spec::source::address;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::base::wording::{named, wording};
use crate::cluster::data_of;
use crate::krm::Resource;
use crate::yaml::{Digest, Node};

pub const CONFIG_MAP: &str = "argocd-cm";
pub const USUAL_NAMESPACE: &str = "argocd";
pub const IN_CLUSTER_NAME: &str = "in-cluster";
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
const BUILD_OPTIONS: &str = "kustomize.buildOptions";
pub const TRACKING_METHOD: &str = "application.resourceTrackingMethod";
pub const LABEL_KEY: &str = "application.instanceLabelKey";
pub const INSTALLATION_ID: &str = "installationID";

/// An object that sets up Argo CD, with where it is applied. Its namespace may not be known.
#[derive(Clone)]
pub struct Setting {
    pub cluster: String,
    pub namespace: Option<String>,
    pub object: Arc<Node>,
}

/// The Argo CD of each cluster. An Application that is applied to another cluster belongs to the Argo CD there.
#[derive(Default)]
pub struct Installations {
    by_cluster: HashMap<String, Installation>,
    unknown: Installation,
}

#[derive(Clone, Default)]
pub struct Installation {
    /// The namespace that Argo CD runs in.
    pub namespace: String,
    /// The entries of `argocd-cm` that change the objects, if the repository holds that.
    pub config: Option<BTreeMap<String, String>>,
    /// In the order of their names.
    secrets: Vec<Arc<Node>>,
}

/// What `kustomize.buildOptions` says.
#[derive(Default)]
pub struct BuildOptions {
    pub allows_helm: bool,
    pub allows_outside_files: bool,
    /// The flags that change kustomize's output.
    pub flags: Vec<OsString>,
}

/// The values of a Secret that declares a cluster or a repository.
pub struct Declared<'a> {
    pub secret: &'a Node,
    pub data: BTreeMap<&'a str, SecretBytes>,
}

impl Setting {
    pub fn is_one(object: &Node) -> bool {
        is_config_map(object) || (object.kind() == "Secret" && secret_type(object).is_some())
    }

    /// Whether the value under `key` only names a cluster or a repository. Argo CD shows those to its users too.
    pub fn is_public(secret: &Node, key: &str) -> bool {
        secret_type(secret).is_some() && matches!(key, "name" | "project" | "server")
    }
}

impl Installations {
    /// Of two `settings` with one name, the first counts. Argo CD is taken to run in `namespace` unless they say otherwise.
    pub fn of(settings: &[Setting], namespace: &str) -> Self {
        let mut grouped: HashMap<&str, Vec<&Setting>> = HashMap::from([("", Vec::new())]);
        settings.iter().for_each(|setting| grouped.entry(&setting.cluster).or_default().push(setting));
        let read = |(cluster, settings): (&str, Vec<&Setting>)| {
            (cluster.to_owned(), Installation::of(&settings, namespace))
        };
        Self {
            by_cluster: grouped.into_iter().map(read).collect(),
            unknown: Installation::of(&[], namespace),
        }
    }

    pub fn in_cluster(&self, cluster: &str) -> &Installation {
        self.by_cluster.get(cluster).unwrap_or(&self.unknown)
    }

    /// Sets the `argocd-cm` of the cluster that the user has named.
    pub fn set_config(&mut self, config: BTreeMap<String, String>) {
        self.by_cluster.entry(String::new()).or_default().config = Some(config);
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.by_cluster.values().flat_map(|installation| &installation.secrets)
    }

    pub fn digests(&self) -> BTreeMap<&str, Digest> {
        let digest = |Installation { namespace, config, secrets }: &Installation| {
            let secrets = secrets.iter().map(|secret| (**secret).clone());
            Node::list(secrets.chain([Node::string(format!("{namespace} {config:?}"))])).digest()
        };
        self.by_cluster.iter().map(|(cluster, installation)| (&**cluster, digest(installation))).collect()
    }
}

impl Installation {
    fn of(settings: &[&Setting], namespace: &str) -> Self {
        // A second Argo CD in the cluster has its own `argocd-cm`, in another namespace.
        let config_maps = settings.iter().filter(|setting| is_config_map(&setting.object));
        let config_map =
            config_maps.min_by_key(|setting| setting.namespace.as_ref().is_some_and(|own| own != namespace));
        let namespace = config_map.and_then(|setting| setting.namespace.as_deref()).unwrap_or(namespace);
        let mut secrets = BTreeMap::new();
        for setting in settings.iter().filter(|setting| !is_config_map(&setting.object)) {
            if setting.namespace.as_ref().is_none_or(|own| own == namespace) {
                secrets.entry(setting.object.name()).or_insert_with(|| Arc::clone(&setting.object));
            }
        }
        Self {
            namespace: namespace.to_owned(),
            config: config_map.map(|setting| config_in(&setting.object)),
            secrets: secrets.into_values().collect(),
        }
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.config.as_ref()?.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The options for the `version` of kustomize that a source asks for, which is empty for the usual one.
    pub fn build_options(&self, version: &str) -> Result<BuildOptions> {
        let key =
            if version.is_empty() { BUILD_OPTIONS.to_owned() } else { format!("{BUILD_OPTIONS}.{version}") };
        // Without `argocd-cm`, a chart in a kustomization is the best evidence that Helm is allowed.
        let mut options = BuildOptions { allows_helm: self.config.is_none(), ..BuildOptions::default() };
        let mut words = self.setting(&key).unwrap_or_default().split_whitespace();
        while let Some(word) = words.next() {
            let (flag, attached) =
                word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            match flag {
                "--enable-helm" => options.allows_helm = attached != Some("false"),
                "--load-restrictor" => options.allows_outside_files = value() == "LoadRestrictionsNone",
                "--helm-api-versions" | "--helm-kube-version" => {
                    options.flags.push(format!("{flag}={}", value()).into())
                }
                "--enable-managedby-label" => options.flags.push(word.into()),
                // These run programs, or only change the order and the log.
                "--as-current-user"
                | "--enable-alpha-plugins"
                | "--enable-exec"
                | "--helm-debug"
                | "--network"
                | "--stack-trace" => {}
                "--env" | "-e" | "--helm-command" | "--mount" | "--network-name" | "--reorder" => _ = value(),
                _ => {
                    return fault::unsupported(wording(
                        "unsops does not know {} in `kustomize.buildOptions`",
                        [named(flag)],
                    ))
                    .fix("correct it in argocd-cm")
                    .refuse();
                }
            }
        }
        Ok(options)
    }

    /// The flags among those options that change kustomize's output. Faulty options are refused once they are final.
    pub fn flags_for_output(&self, version: &str) -> Vec<OsString> {
        self.build_options(version).map(|options| options.flags).unwrap_or_default()
    }

    /// Stands for all that a successful render of an Application has taken from here.
    pub fn effect_on_sources(&self) -> String {
        let keys = self.config.iter().flat_map(BTreeMap::keys);
        let versions = keys.filter_map(|key| Some(key.strip_prefix(BUILD_OPTIONS)?.trim_start_matches('.')));
        let flags = versions
            .map(|version| (version, self.flags_for_output(version)))
            .filter(|(_, flags)| !flags.is_empty());
        format!("{} {:?}", self.namespace, flags.collect::<Vec<_>>())
    }

    /// The Secrets of the type `wanted`. One that the API server would refuse is left out.
    pub fn declared(&self, wanted: &str) -> impl Iterator<Item = Declared<'_>> {
        let secrets = self.secrets.iter().filter(move |secret| secret_type(secret) == Some(wanted));
        secrets.filter_map(|secret| Some(Declared { secret, data: data_of(secret).ok()? }))
    }

    /// The Secret for the repository at `url`, or else the template with the longest `url` that starts this one.
    pub fn repository(&self, url: &str) -> Option<Declared<'_>> {
        let wanted = address(url);
        let templates = || {
            let fitting = self.declared("repo-creds").filter(|template| {
                // The login for one host must not go to another whose name only starts the same.
                let start = address(template.text("url"));
                wanted.starts_with(&start) && wanted.split('/').next() == start.split('/').next()
            });
            fitting.max_by_key(|template| template.text("url").len())
        };
        let own = self.declared("repository").find(|repository| address(repository.text("url")) == wanted);
        match own {
            Some(own) if own.data.contains_key("password") => Some(own),
            own => templates().or(own),
        }
    }

    /// What to call the cluster at `destination`. `home` is the one that Argo CD runs in.
    pub fn cluster_at(&self, destination: &Destination, home: &str) -> String {
        let (field, wanted) = if destination.name.is_empty() {
            ("server", &destination.server)
        } else {
            ("name", &destination.name)
        };
        let declared = self.declared("cluster").find(|cluster| cluster.text(field) == wanted);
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
}

impl Declared<'_> {
    pub fn text(&self, key: &str) -> &str {
        self.data.get(key).and_then(|value| str::from_utf8(value.expose()).ok()).unwrap_or_default()
    }
}

pub fn is_config_map(object: &Node) -> bool {
    object.kind() == "ConfigMap" && object.name() == CONFIG_MAP
}

/// The entries of an `argocd-cm` that change the objects.
pub fn config_in(config_map: &Node) -> BTreeMap<String, String> {
    let entries = config_map.get("data").map(Node::entries).unwrap_or_default().iter();
    let pairs = entries.map(|entry| (entry.key.text(), entry.node.text().unwrap_or_default().trim()));
    let counts = |key: &str| {
        key.starts_with(BUILD_OPTIONS) || [TRACKING_METHOD, LABEL_KEY, INSTALLATION_ID].contains(&key)
    };
    pairs.filter(|(key, _)| counts(key)).map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn secret_type(secret: &Node) -> Option<&str> {
    secret.text_at(&["metadata", "labels", SECRET_TYPE])
}
