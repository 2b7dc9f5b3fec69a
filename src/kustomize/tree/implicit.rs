//! Lists the resources of a folder that has no kustomization, as Flux does.

use std::path::Path;

use super::fields::FILE_NAMES;
use super::source_ignore::SourceIgnore;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::yaml;

/// Every YAML file below `folder`, in order. A folder that has a kustomization counts as one resource.
pub fn resources(folder: &Path, loader: &Loader) -> Result<Vec<String>> {
    let (patterns, mut resources) = (SourceIgnore::of_folder(folder, loader)?, Vec::new());
    loader.note_listing(folder);
    listing::list(folder, IgnoreFiles::None, loader, &mut |entry| {
        let path = entry.path();
        if patterns.ignores_all_in(path) {
            return Folder::Skip;
        }
        let is_listed = |file: &Path| file.exists() && !patterns.ignores(file);
        let is_resource = match path.is_dir() {
            true => FILE_NAMES.iter().any(|name| is_listed(&path.join(name))),
            false => {
                path.extension().is_some_and(|end| end == "yaml" || end == "yml") && !patterns.ignores(path)
            }
        };
        if !is_resource {
            if !patterns.ignores(path) {
                loader.note_listing(path);
            }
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
