//! Defines the flags that `build`, `flux` and `diff` have in common.

use std::ffi::OsString;

use clap::Args;

use super::kustomize_flags::KustomizeFlags;
use crate::commands::Context;
use crate::render::Options;

#[derive(Debug, Args)]
pub struct RenderFlags {
    /// Refuse a remote base or file, rather than fetch it
    #[arg(long)]
    pub no_remote_bases: bool,
    /// Print error messages whole, though they may hold secrets
    #[arg(long)]
    pub unmask: bool,
    #[command(flatten)]
    pub helm: HelmFlags,
}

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

impl RenderFlags {
    pub fn to_options(&self, kustomize: &KustomizeFlags, context: &Context) -> Options {
        let options = Options::new(kustomize.to_flags(&self.helm), context.mode, context.mac);
        Options { no_remote_bases: self.no_remote_bases, unmask: self.unmask, ..options }
    }
}

impl HelmFlags {
    /// The flags that describe the cluster, each with its value. For kustomize, `prefix` is `--helm-`.
    pub fn capabilities(&self, prefix: &str) -> Vec<OsString> {
        let api_versions = self.helm_api_versions.iter().map(|version| ("api-versions", version));
        let pairs =
            api_versions.chain(self.helm_kube_version.iter().map(|version| ("kube-version", version)));
        pairs.flat_map(|(flag, version)| [format!("{prefix}{flag}").into(), version.clone()]).collect()
    }
}
