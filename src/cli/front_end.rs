//! Defines the flags by which `diff`, `trace` and `check` choose how a cluster is rendered.

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::argocd;
use super::cluster::ClusterFlags;
use super::flux::FluxFlags;
use super::render_flags::RenderFlags;
use crate::cluster::argocd::ArgoCd;
use crate::cluster::flux::Flux;
use crate::commands::{Context, Request};

#[derive(Debug, Args)]
#[command(
    group(ArgGroup::new("front_end").args(["flux", "argocd"])),
    mut_group("ClusterFlags", |group| group.requires("front_end")),
    mut_group("FluxFlags", |group| group.requires("flux").conflicts_with("argocd"))
)]
pub struct FrontEndFlags {
    /// Render as Flux would
    #[arg(long)]
    flux: bool,
    /// Render as Argo CD would
    #[arg(long)]
    argocd: bool,
    #[command(flatten)]
    pub render: RenderFlags,
    #[command(flatten, next_help_heading = "With --flux or --argocd")]
    cluster: ClusterFlags,
    #[command(flatten, next_help_heading = "With --flux")]
    flux_flags: FluxFlags,
}

pub enum ClusterRequest {
    Flux(Box<Request<Flux>>),
    ArgoCd(Box<Request<ArgoCd>>),
}

impl FrontEndFlags {
    /// Returns `None` without `--flux` or `--argocd`.
    pub fn to_request(&self, context: &Context) -> Result<Option<ClusterRequest>> {
        let Self { render, cluster, flux_flags, .. } = self;
        Ok(if self.flux {
            Some(ClusterRequest::Flux(Box::new(flux_flags.to_request(cluster, render, false, context)?)))
        } else if self.argocd {
            Some(ClusterRequest::ArgoCd(Box::new(argocd::request(cluster, render, None, context)?)))
        } else {
            None
        })
    }
}
