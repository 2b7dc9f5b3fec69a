//! Tells how Argo CD renders a folder when the Application does not say.

use std::path::{Path, PathBuf};

use super::{directory, manifest_file};
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::kustomize::tree::has_kustomization;

pub enum SourceType {
    Kustomize,
    /// A chart, with the path of its `Chart.yaml`.
    Helm(PathBuf),
    Directory,
}

impl SourceType {
    pub fn of(folder: &Path, loader: &Loader) -> Result<Self> {
        if has_kustomization(folder) {
            return Ok(Self::Kustomize);
        }
        for path in directory::files(folder, loader)? {
            if !path.to_string_lossy().ends_with("Chart.yaml") {
                continue;
            }
            // Argo CD goes by the name alone. A manifest called `HelmChart.yaml` needs a `directory` block there,
            // which an Application that names a plugin cannot have.
            let bytes = loader.read(&loader.resolve(&path)?)?;
            if !manifest_file::starts_with_manifest(&manifest_file::decode(&bytes)) {
                return Ok(Self::Helm(path));
            }
        }
        Ok(Self::Directory)
    }
}
