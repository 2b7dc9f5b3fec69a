//! Defines the flags that say how to render a Flux cluster, and runs `unsops flux`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::output_flags::OutputFlags;
use super::progress::show_rendering;
use super::render_flags::RenderFlags;
use super::streams::write_stdout;
use crate::base::diagnostic;
use crate::base::files::{MAX_FILE_BYTES, read_capped};
use crate::base::loader::Loader;
use crate::cluster::flux::{Flux, HelmOptions, Settings, Strictness};
use crate::cluster::{NamePattern, SuppliedFile};
use crate::commands::cluster::{self, View};
use crate::commands::{Context, Request};

#[derive(Debug, Args)]
pub struct FluxArguments {
    /// A cluster's folder, or a file of Flux Kustomizations
    path: PathBuf,
    /// Draw the tree of Kustomizations, with their paths and object counts
    #[arg(long, conflicts_with = "OutputFlags")]
    list: bool,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    render: RenderFlags,
}

#[derive(Debug, Args)]
pub struct ClusterFlags {
    /// Print only this Kustomization's objects, and render only what it needs; may be repeated
    #[arg(long = "name", value_name = "[NAMESPACE/]NAME")]
    names: Vec<NamePattern>,
    /// Go without this Kustomization and those below it, if they do not render; may be repeated
    #[arg(long = "skip", value_name = "[NAMESPACE/]NAME")]
    skips: Vec<NamePattern>,
    /// Print what did render though some Kustomizations did not, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Take this source from a folder; may be repeated
    #[arg(long = "source", value_name = "NAMESPACE/NAME=DIR", value_parser = parse_source)]
    sources: Vec<(NamePattern, PathBuf)>,
    /// Read Secrets and ConfigMaps that are not in git, plain or encrypted; may be repeated
    #[arg(long = "supply", value_name = "FILE")]
    supplied: Vec<PathBuf>,
    /// Fail on a variable that is not set, even if the repository does not install Flux 2.9 or later
    #[arg(long)]
    strict_substitute: bool,
    /// Render each HelmRelease too
    #[arg(long)]
    helm: bool,
}

impl FluxArguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let view = if self.list { View::List } else { View::Objects };
        let out = self.output.folder(context.mode)?;
        let request = self.cluster.to_request(&self.render, out.is_some(), context)?;
        if let Some(out) = out {
            return Ok(show_rendering(&context.progress, || {
                cluster::write(&request, &self.path, out, context)
            })?);
        }
        let (output, faults) =
            show_rendering(&context.progress, || cluster::print(&request, &self.path, view, context))?;
        if faults.is_empty() || request.keep_going {
            write_stdout(output.expose().as_bytes())?;
        }
        Ok(faults.or_ok(())?)
    }
}

impl ClusterFlags {
    pub fn to_request(
        &self,
        render: &RenderFlags,
        is_for_a_folder: bool,
        context: &Context,
    ) -> Result<Request<Flux>> {
        let supplied = self.supplied.iter().map(|path| read_supplied(path, &context.loader));
        let program = render.helm.helm_command.clone().unwrap_or_else(|| "helm".into());
        let settings = Settings {
            sources: self.sources.clone(),
            supplied: supplied.collect::<Result<_, _>>()?,
            strictness: if self.strict_substitute { Strictness::Error } else { Strictness::Warning },
            helm: self.helm.then(|| HelmOptions {
                program,
                flags: render.helm.capabilities("--"),
                versions_by_commit: !is_for_a_folder,
            }),
            no_remote_bases: render.no_remote_bases,
        };
        Ok(Request {
            front_end: Flux::new(settings),
            names: self.names.clone(),
            skips: self.skips.clone(),
            keep_going: self.keep_going,
            unmask: render.unmask,
        })
    }
}

/// Reads a file for `--supply`. It may be a pipe, as in `<(kubectl get secret ...)`, which keeps it off the disk.
fn read_supplied(path: &Path, loader: &Loader) -> diagnostic::Result<SuppliedFile> {
    if loader.boundary().is_some() && path.is_file() {
        loader.resolve(path)?;
    }
    let bytes = File::open(path).and_then(|file| read_capped(file, MAX_FILE_BYTES));
    Ok(SuppliedFile {
        name: loader.name(path),
        bytes: bytes.map_err(|error| loader.unreadable(path, &error))?.into(),
    })
}

fn parse_source(text: &str) -> Result<(NamePattern, PathBuf), &'static str> {
    match text.split_once('=').map(|(name, folder)| (name.parse(), folder)) {
        Some((Ok(pattern @ NamePattern { namespace: Some(_), .. }), folder)) if !folder.is_empty() => {
            Ok((pattern, folder.into()))
        }
        _ => Err("write NAMESPACE/NAME=DIR, as in flux-system/apps=../apps"),
    }
}
