//! Defines the flags that `build`, `flux`, `argocd` and `diff` have in common.

use clap::Args;

use super::helm_flags::HelmFlags;
use super::kustomize_flags::KustomizeFlags;
use crate::commands::Context;
use crate::render::Options;

#[derive(Debug, Args)]
pub struct RenderFlags {
    /// Refuse a remote base, file or source, rather than fetch it
    #[arg(long)]
    pub no_remote_bases: bool,
    /// Print error messages whole, though they may hold secrets
    #[arg(long)]
    pub unmask: bool,
    #[command(flatten)]
    pub helm: HelmFlags,
}

impl RenderFlags {
    pub fn to_options(&self, kustomize: &KustomizeFlags, context: &Context) -> Options {
        let options = Options::new(kustomize.to_flags(&self.helm), context.mode, context.mac);
        Options { no_remote_bases: self.no_remote_bases, unmask: self.unmask, ..options }
    }
}
