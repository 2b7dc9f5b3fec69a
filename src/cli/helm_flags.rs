//! Defines the flags that say how Helm is run.

use std::ffi::OsString;

use clap::Args;

/// These are kustomize's own flags too.
#[derive(Debug, Args)]
pub struct HelmFlags {
    /// The Helm program to run
    #[arg(long, value_name = "PATH")]
    pub helm_command: Option<OsString>,
    /// An API version for Helm's `.Capabilities`; may be repeated
    #[arg(long, value_name = "VERSION")]
    pub helm_api_versions: Vec<OsString>,
    /// The Kubernetes version for Helm's `.Capabilities`
    #[arg(long, value_name = "VERSION")]
    pub helm_kube_version: Option<OsString>,
}

impl HelmFlags {
    pub fn program(&self) -> OsString {
        self.helm_command.clone().unwrap_or_else(|| "helm".into())
    }

    /// The flags that describe the cluster, each with its value. For kustomize, `prefix` is `--helm-`.
    pub fn capabilities(&self, prefix: &str) -> Vec<OsString> {
        let api_versions = self.helm_api_versions.iter().map(|version| ("api-versions", version));
        let pairs =
            api_versions.chain(self.helm_kube_version.iter().map(|version| ("kube-version", version)));
        pairs.flat_map(|(flag, version)| [format!("{prefix}{flag}").into(), version.clone()]).collect()
    }
}
