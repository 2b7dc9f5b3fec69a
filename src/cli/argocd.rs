//! Defines the arguments of `unsops argocd`, and runs it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::cluster::{ClusterFlags, ViewFlags};
use super::render_flags::RenderFlags;
use super::streams::read_stdin;
use crate::cluster::SuppliedFile;
use crate::cluster::argocd::{ArgoCd, Settings};
use crate::commands::{Context, Request};

#[derive(Debug, Args)]
pub struct ArgoCdArguments {
    /// A file or folder of Applications and ApplicationSets, or `-` for stdin
    path: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    render: RenderFlags,
}

impl ArgoCdArguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let (mut path, mut stdin) = (&*self.path, None);
        if path == Path::new("-") {
            (path, stdin) =
                (Path::new("."), Some(SuppliedFile { name: "stdin".to_owned(), bytes: read_stdin()? }));
        }
        self.view.run(&request(&self.cluster, &self.render, stdin, context)?, path, context)
    }
}

pub fn request(
    cluster: &ClusterFlags,
    render: &RenderFlags,
    stdin: Option<SuppliedFile>,
    context: &Context,
) -> Result<Request<ArgoCd>> {
    let parse_url = |url: &str| (!url.is_empty()).then(|| url.to_owned());
    let settings = Settings {
        stdin,
        sources: cluster.sources(parse_url, "URL=DIR, as in https://example.com/org/apps.git=../apps")?,
        supplied: cluster.read_supplied(&context.loader)?,
        helm_program: render.helm.program(),
        kube_version: render.helm.helm_kube_version.clone(),
        api_versions: render.helm.helm_api_versions.clone(),
        no_remote_bases: render.no_remote_bases,
    };
    Ok(cluster.to_request(ArgoCd::new(settings), render))
}
