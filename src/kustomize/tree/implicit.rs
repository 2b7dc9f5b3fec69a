//! Lists the resources of a folder that has no kustomization, as Flux does.

use std::path::Path;

use super::fields::has_kustomization;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::yaml;

/// What Flux leaves out of every source, as far as it could be taken for a manifest.
pub const NEVER_SOURCES: [&str; 13] = [
    ".github",
    ".circleci",
    ".sops.yaml",
    ".flux.yaml",
    ".gitlab-ci.yml",
    ".travis.yml",
    ".drone.yml",
    ".goreleaser.yml",
    "appveyor.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    "wercker.yml",
];

/// Every YAML file below `folder`, in order. A folder that has a kustomization counts as one resource.
pub fn resources(folder: &Path, loader: &Loader) -> Result<Vec<String>> {
    let mut resources = Vec::new();
    loader.note_listing(folder);
    listing::list(folder, IgnoreFiles::Flux, loader, &mut |entry| {
        if NEVER_SOURCES.iter().any(|name| entry.file_name() == *name) {
            return Folder::Skip;
        }
        let path = entry.path();
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let is_resource = if path.is_dir() { has_kustomization(path) } else { is_yaml };
        if !is_resource {
            loader.note_listing(path);
            return Folder::Enter;
        }
        resources.push(format!("./{}", path.strip_prefix(folder).unwrap_or(path).display()));
        Folder::Skip
    })?;
    for resource in resources.iter().filter(|resource| resource.ends_with("/Chart.yaml")) {
        refuse_chart(&folder.join(resource), loader)?;
    }
    Ok(resources)
}

/// A chart's files are no manifests, and what kustomize says of them would not name the cause.
fn refuse_chart(metadata: &Path, loader: &Loader) -> Result<()> {
    let bytes = loader.read(&loader.resolve(metadata)?)?;
    let documents = files::text(&bytes).and_then(|text| yaml::parse(&text)).unwrap_or_default();
    if documents.iter().any(|document| document.get("kind").is_some()) {
        return Ok(());
    }
    Diagnostic::error(Code::Kustomization, "this is a Helm chart, and no kustomization says how to render it")
        .file(loader.name(metadata))
        .fix(
            "run `unsops exec -- helm template NAME CHART`, or list the chart under a kustomization's `helmCharts`; \
             under Argo CD, use a Helm Application, with unsops linked as `helm`",
        )
        .refuse()
}
