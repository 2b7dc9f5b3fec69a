//! Defines the flags that `flux` and `argocd` have in common, and runs either on a path.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, Error};

use super::output_flags::OutputFlags;
use super::progress::show_rendering;
use super::render_flags::RenderFlags;
use super::streams::write_stdout;
use crate::base::diagnostic;
use crate::base::files::{MAX_FILE_BYTES, read_capped};
use crate::base::loader::Loader;
use crate::cluster::{FrontEnd, NamePattern, SuppliedFile};
use crate::commands::cluster::{self, View};
use crate::commands::{Context, Request};

/// What to do with a cluster once it is rendered.
#[derive(Debug, Args)]
pub struct ViewFlags {
    /// Draw the tree of Kustomizations or Applications, with their paths and object counts
    #[arg(long, conflicts_with = "OutputFlags")]
    list: bool,
    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(Debug, Args)]
pub struct ClusterFlags {
    /// Print only the objects of this Kustomization or Application; may be repeated
    #[arg(long = "name", value_name = "[NAMESPACE/]NAME")]
    names: Vec<NamePattern>,
    /// Go without this one and those below it, if they do not render; may be repeated
    #[arg(long = "skip", value_name = "[NAMESPACE/]NAME")]
    skips: Vec<NamePattern>,
    /// Print what did render though a part of the cluster did not, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Take a source from a folder: Flux's by its NAMESPACE/NAME, Argo CD's by its URL; may be repeated
    #[arg(long = "source", value_name = "SOURCE=DIR")]
    sources: Vec<String>,
    /// Read Secrets and ConfigMaps that are not in git, plain or encrypted; may be repeated
    #[arg(long = "supply", value_name = "FILE")]
    supplied: Vec<PathBuf>,
}

impl ViewFlags {
    pub fn run(&self, request: &Request<impl FrontEnd>, path: &Path, context: &Context) -> Result<()> {
        if let Some(out) = self.output.folder(context.mode)? {
            return Ok(show_rendering(&context.progress, || cluster::write(request, path, out, context))?);
        }
        let view = if self.list { View::List } else { View::Objects };
        let (output, faults) =
            show_rendering(&context.progress, || cluster::print(request, path, view, context))?;
        if faults.is_empty() || request.keep_going {
            write_stdout(output.expose().as_bytes())?;
        }
        Ok(faults.or_ok(())?)
    }
}

impl ClusterFlags {
    pub fn to_request<F>(&self, front_end: F, render: &RenderFlags) -> Request<F> {
        let (names, skips) = (self.names.clone(), self.skips.clone());
        Request { front_end, names, skips, keep_going: self.keep_going, unmask: render.unmask }
    }

    /// What `--source` says. `parse` reads the part before the `=`, and `usage` says how to write the whole.
    pub fn sources<K>(
        &self,
        parse: impl Fn(&str) -> Option<K>,
        usage: &str,
    ) -> Result<Vec<(K, PathBuf)>, Error> {
        let read = |text: &String| {
            let parts = text.split_once('=').filter(|(_, folder)| !folder.is_empty());
            parts.and_then(|(source, folder)| Some((parse(source)?, folder.into()))).ok_or_else(|| {
                Error::raw(
                    ErrorKind::InvalidValue,
                    format!("invalid value '{text}' for '--source': write {usage}\n"),
                )
            })
        };
        self.sources.iter().map(read).collect()
    }

    pub fn read_supplied(&self, loader: &Loader) -> diagnostic::Result<Vec<SuppliedFile>> {
        self.supplied.iter().map(|path| read_supplied(path, loader)).collect()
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
