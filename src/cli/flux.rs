//! Defines the flags that say how to render a Flux cluster, and runs `unsops flux`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::progress::show_rendering;
use super::streams::write_stdout;
use crate::commands::Context;
use crate::commands::flux::{self, View};
use crate::flux::{HelmOptions, Name, NamePattern, Request, Strictness};

#[derive(Debug, Args)]
pub struct FluxArguments {
    /// A cluster's folder, or a file of Flux Kustomizations
    path: PathBuf,
    /// Print only this Kustomization's objects, and render only what it needs; may be repeated
    #[arg(long = "name", value_name = "[NAMESPACE/]NAME")]
    names: Vec<NamePattern>,
    /// Draw the tree of Kustomizations, with their paths and object counts
    #[arg(long)]
    list: bool,
    /// Print what did render though some Kustomizations failed, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Take this source from a folder; may be repeated
    #[arg(long = "source", value_name = "NAMESPACE/NAME=DIR", value_parser = parse_source)]
    sources: Vec<(Name, PathBuf)>,
    /// Read Secrets and ConfigMaps that are not in git, plain or encrypted; may be repeated
    #[arg(long = "supply", value_name = "FILE")]
    supplied: Vec<PathBuf>,
    /// Fail on a variable that is not set, as Flux does from 2.9 on
    #[arg(long)]
    strict_substitute: bool,
    /// Render each HelmRelease too
    #[arg(long)]
    helm: bool,
    /// The Helm program
    #[arg(long, value_name = "PROGRAM", default_value = "helm")]
    helm_command: OsString,
    /// The version of Kubernetes that charts see
    #[arg(long, value_name = "VERSION", requires = "helm")]
    helm_kube_version: Option<String>,
    /// An API version that charts see in the cluster; may be repeated
    #[arg(long, value_name = "GROUP/VERSION", requires = "helm")]
    helm_api_versions: Vec<String>,
    /// Refuse a remote base or file, rather than fetch it
    #[arg(long)]
    no_remote_bases: bool,
    /// Print messages whole, though they may hold secrets
    #[arg(long)]
    unmask: bool,
}

impl FluxArguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let (view, keep_going) = (if self.list { View::List } else { View::Objects }, self.keep_going);
        let request = self.into_request(context)?;
        let (output, faults) = show_rendering(&context.progress, || flux::run(&request, view, context))?;
        if faults.is_empty() || keep_going {
            write_stdout(output.expose().as_bytes())?;
        }
        Ok(faults.or_ok(())?)
    }

    fn into_request(self, context: &Context) -> Result<Request> {
        let supplied = self.supplied.iter().map(|path| flux::read_supplied(path, &context.loader));
        let kube_version = self.helm_kube_version.iter().map(|version| format!("--kube-version={version}"));
        let api_versions = self.helm_api_versions.iter().map(|version| format!("--api-versions={version}"));
        let flags = kube_version.chain(api_versions).map(OsString::from).collect();
        Ok(Request {
            path: self.path,
            sources: self.sources,
            supplied: supplied.collect::<Result<_, _>>()?,
            names: self.names,
            strictness: if self.strict_substitute { Strictness::Error } else { Strictness::Warning },
            helm: self.helm.then_some(HelmOptions { program: self.helm_command, flags }),
            mode: context.mode,
            mac: context.mac,
            no_remote_bases: self.no_remote_bases,
            unmask: self.unmask,
        })
    }
}

fn parse_source(text: &str) -> Result<(Name, PathBuf), &'static str> {
    match text.split_once('=').map(|(name, folder)| (name.parse(), folder)) {
        Some((Ok(NamePattern { namespace: Some(namespace), name }), folder)) if !folder.is_empty() => {
            Ok((Name { namespace, name }, folder.into()))
        }
        _ => Err("write NAMESPACE/NAME=DIR, as in flux-system/apps=../apps"),
    }
}
