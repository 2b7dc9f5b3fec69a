//! Tells how Argo CD renders a source.

use std::path::{Path, PathBuf};

use super::located::Located;
use super::{directory, manifest_file};
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::cluster::argocd::repositories::checkout::Checkout;
use crate::cluster::argocd::spec::source::{DirectoryOptions, Source};
use crate::kustomize::tree::has_kustomization;

/// A plugin's name is followed by its version, if it has one.
const OWN_PLUGIN: &str = "unsops";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceType {
    Kustomize,
    Helm,
    Directory,
}

impl SourceType {
    pub(super) fn of(
        Located { source, checkout, folder, .. }: &Located<'_>,
        loader: &Loader,
    ) -> Result<Self> {
        Ok(match source {
            Source { plugin: Some(plugin), .. } => {
                check_is_ours(&plugin.name)?;
                Self::for_plugin(checkout, folder, loader)?
            }
            Source { kustomize: Some(_), .. } => Self::Kustomize,
            Source { helm: Some(_), .. } => Self::Helm,
            Source { directory: Some(_), .. } => Self::Directory,
            _ if has_kustomization(folder) => Self::Kustomize,
            _ if chart_files(checkout, folder, loader)?.is_empty() => Self::Directory,
            _ => Self::Helm,
        })
    }

    /// How unsops's own plugin renders `folder`. It refuses a chart.
    pub fn for_plugin(checkout: &Checkout, folder: &Path, loader: &Loader) -> Result<Self> {
        if has_kustomization(folder) {
            return Ok(Self::Kustomize);
        }
        for path in chart_files(checkout, folder, loader)? {
            // A manifest called `HelmChart.yaml` needs a `directory` block in Argo CD, which an Application that names a
            // plugin cannot have.
            if !manifest_file::starts_with_manifest(&manifest_file::decode(&checkout.read(&path, loader)?)) {
                return fault::unsupported(
                    "this is a Helm chart, and no kustomization says how to render it",
                )
                .file(loader.name(&path))
                .fix(
                    "use a Helm Application, with unsops linked as `helm`, \
                         or list the chart under a kustomization's `helmCharts`",
                )
                .refuse();
            }
        }
        Ok(Self::Directory)
    }
}

/// The files by which Argo CD takes `folder` for a chart. It goes by the end of their names alone.
fn chart_files(checkout: &Checkout, folder: &Path, loader: &Loader) -> Result<Vec<PathBuf>> {
    let mut paths = directory::files(checkout, folder, &DirectoryOptions::default(), loader)?;
    paths.retain(|path| path.to_string_lossy().ends_with("Chart.yaml"));
    Ok(paths)
}

fn check_is_ours(plugin: &str) -> Result<()> {
    let cause = match plugin.split('-').next() {
        Some(OWN_PLUGIN) => return Ok(()),
        _ if plugin.is_empty() => {
            "it leaves the choice of its plugin to Argo CD, and unsops runs none but its own".into()
        }
        _ => wording("it needs the plugin {}, and unsops runs none but its own", [named(plugin)]),
    };
    fault::unsupported(cause)
        .fix("name the plugin `unsops`, or go without this Application by `--skip NAME`")
        .refuse()
}
