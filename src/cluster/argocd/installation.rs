//! Reads how Argo CD is set up: its `argocd-cm`, and the Secrets that declare clusters and repositories.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::sync::Arc;

use super::fault;
use super::secrets::{self, Secrets};
use crate::base::diagnostic::Result;
use crate::base::wording::{named, wording};
use crate::krm::Resource;
use crate::yaml::{Digest, Node};

pub const CONFIG_MAP: &str = "argocd-cm";
pub const USUAL_NAMESPACE: &str = "argocd";
/// The name of the cluster that the user has named, among those that Applications are applied to.
pub const HOME_CLUSTER: &str = "";
const BUILD_OPTIONS: &str = "kustomize.buildOptions";
/// Each of these, followed by a version's name, tells Argo CD of another kustomize.
const VERSION_PREFIXES: [&str; 2] = ["kustomize.path.", "kustomize.version."];
pub const TRACKING_METHOD: &str = "application.resourceTrackingMethod";
pub const LABEL_KEY: &str = "application.instanceLabelKey";
pub const INSTALLATION_ID: &str = "installationID";

/// An object that sets up Argo CD, with where it is applied. Its namespace may not be known.
#[derive(Clone)]
pub struct SetupObject {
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
    pub secrets: Secrets,
}

/// What `kustomize.buildOptions` says.
#[derive(Default)]
pub struct BuildOptions {
    pub allows_helm: bool,
    pub allows_outside_files: bool,
    /// The flags that change kustomize's output.
    pub flags: Vec<OsString>,
}

impl SetupObject {
    pub fn configures_argo_cd(object: &Node) -> bool {
        is_config_map(object) || secrets::declares_something(object)
    }

    /// Whether the value under `key` only names a cluster or a repository. Argo CD shows those to its users too.
    pub fn is_public(secret: &Node, key: &str) -> bool {
        secrets::declares_something(secret) && matches!(key, "name" | "project" | "server")
    }
}

impl Installations {
    /// Of two `settings` with one name, the first counts. Argo CD is taken to run in `namespace` unless they say otherwise.
    pub fn of(settings: &[SetupObject], namespace: &str) -> Self {
        let mut grouped: HashMap<&str, Vec<&SetupObject>> = HashMap::from([(HOME_CLUSTER, Vec::new())]);
        settings.iter().for_each(|setting| grouped.entry(&setting.cluster).or_default().push(setting));
        let read = |(cluster, settings): (&str, Vec<&SetupObject>)| {
            (cluster.to_owned(), Installation::of(&settings, namespace))
        };
        Self {
            by_cluster: grouped.into_iter().map(read).collect(),
            unknown: Installation::of(&[], namespace),
        }
    }

    pub fn for_cluster(&self, cluster: &str) -> &Installation {
        self.by_cluster.get(cluster).unwrap_or(&self.unknown)
    }

    /// Sets the `argocd-cm` of the cluster that the user has named.
    pub fn set_config(&mut self, config: BTreeMap<String, String>) {
        self.by_cluster.entry(HOME_CLUSTER.to_owned()).or_default().config = Some(config);
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.by_cluster.values().flat_map(|installation| installation.secrets.objects())
    }

    pub fn digests(&self) -> BTreeMap<&str, Digest> {
        let digest = |Installation { namespace, config, secrets }: &Installation| {
            let secrets = secrets.objects().iter().map(|secret| (**secret).clone());
            Node::list(secrets.chain([Node::string(format!("{namespace} {config:?}"))])).digest()
        };
        self.by_cluster.iter().map(|(cluster, installation)| (&**cluster, digest(installation))).collect()
    }
}

impl Installation {
    fn of(settings: &[&SetupObject], namespace: &str) -> Self {
        // A second Argo CD in the cluster has its own `argocd-cm`, in another namespace.
        let config_maps = settings.iter().filter(|setting| is_config_map(&setting.object));
        let config_map =
            config_maps.min_by_key(|setting| setting.namespace.as_ref().is_some_and(|own| own != namespace));
        let namespace = config_map.and_then(|setting| setting.namespace.as_deref()).unwrap_or(namespace);
        let mut secrets = BTreeMap::new();
        for setting in settings.iter().filter(|setting| !is_config_map(&setting.object)) {
            if setting.namespace.as_ref().is_none_or(|own| own == namespace) {
                secrets
                    .entry((setting.object.name(), setting.object.kind()))
                    .or_insert_with(|| Arc::clone(&setting.object));
            }
        }
        Self {
            namespace: namespace.to_owned(),
            config: config_map.map(|setting| config_in(&setting.object)),
            secrets: Secrets::new(secrets.into_values().collect()),
        }
    }

    pub fn config_entry(&self, key: &str) -> Option<&str> {
        self.config.as_ref()?.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The options for the `version` of kustomize that a source asks for, which is empty for the usual one.
    pub fn build_options(&self, version: &str) -> Result<BuildOptions> {
        let is_registered =
            VERSION_PREFIXES.iter().any(|prefix| self.config_entry(&format!("{prefix}{version}")).is_some());
        if !version.is_empty() && self.config.is_some() && !is_registered {
            return fault::error(wording(
                "argocd-cm does not register the version {} of kustomize",
                [named(version)],
            ))
            .fix("add `kustomize.path.VERSION` there, or remove `kustomize.version` from the source")
            .refuse();
        }
        let key =
            if version.is_empty() { BUILD_OPTIONS.to_owned() } else { format!("{BUILD_OPTIONS}.{version}") };
        // Without `argocd-cm`, a chart in a kustomization is the best evidence that Helm is allowed.
        let mut options = BuildOptions { allows_helm: self.config.is_none(), ..BuildOptions::default() };
        let mut words = self.config_entry(&key).unwrap_or_default().split_whitespace();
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

    /// A cache key: the namespace and kustomize's flags, which are all that a successful render takes from here.
    pub fn effect_on_sources(&self) -> String {
        let keys = self.config.iter().flat_map(BTreeMap::keys);
        let versions = keys.filter_map(|key| Some(key.strip_prefix(BUILD_OPTIONS)?.trim_start_matches('.')));
        let flags = versions
            .map(|version| (version, self.flags_for_output(version)))
            .filter(|(_, flags)| !flags.is_empty());
        format!("{} {:?}", self.namespace, flags.collect::<Vec<_>>())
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
        key.starts_with(BUILD_OPTIONS)
            || VERSION_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
            || [TRACKING_METHOD, LABEL_KEY, INSTALLATION_ID].contains(&key)
    };
    pairs.filter(|(key, _)| counts(key)).map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
