//! Defines the flags that say how to render a Flux cluster, and runs `unsops flux`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::cluster::{ClusterFlags, ViewFlags};
use super::render_flags::RenderFlags;
use crate::cluster::NamePattern;
use crate::cluster::flux::{Flux, HelmOptions, Settings, Strictness};
use crate::commands::{Context, Request};

#[derive(Debug, Args)]
pub struct FluxArguments {
    /// A cluster's folder, or a file of Flux Kustomizations
    path: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    flux: FluxFlags,
    #[command(flatten)]
    render: RenderFlags,
}

#[derive(Debug, Args)]
pub struct FluxFlags {
    /// Fail on a variable that is not set, even if the repository does not install Flux 2.9 or later
    #[arg(long)]
    strict_substitute: bool,
    /// Render each HelmRelease too
    #[arg(long)]
    helm: bool,
}

impl FluxArguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let is_for_a_folder = self.view.output.folder(context.mode)?.is_some();
        self.view.run(
            &self.flux.to_request(&self.cluster, &self.render, is_for_a_folder, context)?,
            &self.path,
            context,
        )
    }
}

impl FluxFlags {
    pub fn to_request(
        &self,
        cluster: &ClusterFlags,
        render: &RenderFlags,
        is_for_a_folder: bool,
        context: &Context,
    ) -> Result<Request<Flux>> {
        let parse_name =
            |name: &str| name.parse().ok().filter(|pattern: &NamePattern| pattern.namespace.is_some());
        let settings = Settings {
            sources: cluster.sources(parse_name, "NAMESPACE/NAME=DIR, as in flux-system/apps=../apps")?,
            supplied: cluster.read_supplied(&context.loader)?,
            strictness: if self.strict_substitute { Strictness::Error } else { Strictness::Warning },
            helm: self.helm.then(|| HelmOptions {
                program: render.helm.program(),
                flags: render.helm.capabilities("--"),
                versions_by_commit: !is_for_a_folder,
            }),
            no_remote_bases: render.no_remote_bases,
        };
        Ok(cluster.to_request(Flux::new(settings), render))
    }
}
