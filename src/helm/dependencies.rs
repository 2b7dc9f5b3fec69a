//! Finds the files of a chart that lies in a source, and makes its archive with the dependencies that it lacks.
//!
//! Helm would write those into the chart's folder, so it gets a copy.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::chart;
use super::program::Helm;
use super::pull::{Puller, Remote, Repository};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::{self, TotalSize};
use crate::base::loader::Loader;
use crate::base::versions::{self, Range};
use crate::base::wording::{named, wording};
use crate::yaml::{self, Options};

/// The files that may list a chart's dependencies. A lock file has the exact versions, so it comes first.
const DEPENDENCY_FILES: [&str; 4] = ["Chart.lock", "requirements.lock", "requirements.yaml", "Chart.yaml"];

/// The files that a chart may be made from. A source may leave out some of those that are on the disk.
pub trait Source {
    fn has_file(&self, path: &Path) -> bool;
    /// The real path of each file below `folder`, and its path from there.
    fn files_below(&self, folder: &Path, loader: &Loader) -> Result<Vec<(PathBuf, PathBuf)>>;
}

/// Finds what a chart is made from, without running anything.
pub struct Finder<'a> {
    pub source: &'a dyn Source,
    pub loader: &'a Loader,
}

/// All that a chart's folder is made from, with its dependencies. Each comes with its path in the chart.
#[derive(Default)]
pub struct Ingredients {
    /// By their real paths.
    pub files: Vec<(PathBuf, PathBuf)>,
    to_pull: Vec<(Dependency, PathBuf)>,
}

pub struct Assembler<'a> {
    pub loader: &'a Loader,
    pub helm: Helm<'a>,
    pub puller: &'a Puller<'a>,
    pub repository_at: &'a dyn Fn(&str) -> Repository,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    version: String,
    dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependency {
    name: String,
    version: String,
    repository: String,
}

impl Assembler<'_> {
    /// `name` is what messages call the chart.
    pub fn archive(&self, ingredients: &Ingredients, name: &str) -> Result<Vec<u8>> {
        let copy = self.helm.supervisor.temp_folder()?;
        self.for_each_file(ingredients, |path, bytes| copy.write(path, bytes))?;
        let files = chart::package(copy.path(), name, self.helm);
        let without_copy = |fault: Diagnostic| {
            let cause = fault.cause.replace(&*copy.path().to_string_lossy(), name);
            Diagnostic { cause, ..fault }
        };
        Ok(chart::pack(name, &files.map_err(|faults| faults.map(without_copy))?)?.expose().to_vec())
    }

    /// Calls `visit` with the path and content of each file, and of each dependency that has to be pulled.
    pub fn for_each_file(
        &self,
        ingredients: &Ingredients,
        mut visit: impl FnMut(&Path, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut size = TotalSize::default();
        for (file, target) in &ingredients.files {
            let bytes = self.loader.read(file)?;
            size.add(&self.loader.name(file), &bytes)?;
            visit(target, &bytes)?;
        }
        for (Dependency { name, version, repository }, target) in &ingredients.to_pull {
            let remote = Remote {
                repository: (self.repository_at)(repository),
                chart: name.clone(),
                version: version.clone(),
            };
            let bytes = self.puller.pull(&remote, self.helm)?;
            size.add(name, &bytes)?;
            visit(target, &bytes)?;
        }
        Ok(())
    }
}

impl Finder<'_> {
    /// `chart` is a folder, which the user has named as `written`. As in Flux, only its direct dependencies are added.
    pub fn ingredients(&self, chart: &Path, written: &str) -> Result<Ingredients> {
        let mut ingredients =
            Ingredients { files: self.files(chart, written, Path::new(""))?, to_pull: Vec::new() };
        for (index, dependency) in self.missing_dependencies(chart)?.into_iter().enumerate() {
            let place = PathBuf::from(format!("charts/{index}"));
            if let Some(path) = dependency.repository.strip_prefix("file://") {
                let folder = files::clean(&chart.join(path));
                ingredients.files.extend(self.files(&folder, &dependency.repository, &place)?);
                self.check_version(&folder.join("Chart.yaml"), &dependency)?;
            } else if !dependency.repository.is_empty() {
                ingredients.to_pull.push((dependency, place.with_extension("tgz")));
            }
        }
        Ok(ingredients)
    }

    /// The files of the chart in `folder`, each with its path below `place`.
    fn files(&self, folder: &Path, written: &str, place: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
        if !self.source.has_file(&folder.join("Chart.yaml")) {
            let cause = wording("the chart {} is not in its source, or has no Chart.yaml", [named(written)]);
            let missing = Diagnostic::worded(Code::Unreadable, cause)
                .fix("correct the path, and check that the source does not ignore it");
            return self.loader.not_in_git(folder).unwrap_or(missing).refuse();
        }
        let files = self.source.files_below(folder, self.loader)?.into_iter();
        Ok(files.map(|(file, inside)| (file, place.join(inside))).collect())
    }

    fn check_version(&self, file: &Path, dependency: &Dependency) -> Result<()> {
        let version = metadata(&self.loader.read(file)?).version;
        let is_in = |range: Range| versions::parse(&version).is_none_or(|version| range.contains(&version));
        if Range::parse(&dependency.version).is_some_and(is_in) {
            return Ok(());
        }
        let cause = wording(
            "this has the version {}, and the chart that depends on it asks for {}",
            [named(&version), named(&dependency.version)],
        );
        Diagnostic::worded(Code::Config, cause)
            .file(self.loader.name(file))
            .fix("correct the `version` under `dependencies`, and in Chart.lock")
            .refuse()
    }

    fn missing_dependencies(&self, chart: &Path) -> Result<Vec<Dependency>> {
        let mut lists = DEPENDENCY_FILES.iter().map(|name| chart.join(name));
        let Some(list) = lists.find(|path| self.source.has_file(path)) else { return Ok(Vec::new()) };
        let mut dependencies = metadata(&self.loader.read(&list)?).dependencies;
        let subcharts = fs::read_dir(chart.join("charts")).into_iter().flatten().flatten();
        let present: HashSet<String> = subcharts.filter_map(|entry| self.chart_name(&entry.path())).collect();
        // A chart may be listed several times, under different aliases.
        let mut seen = HashSet::new();
        dependencies.retain(|Dependency { name, version, .. }| {
            !present.contains(name) && seen.insert((name.clone(), version.clone()))
        });
        Ok(dependencies)
    }

    /// The name of the chart in the folder or archive `path`.
    fn chart_name(&self, path: &Path) -> Option<String> {
        let read = |path: &Path| self.source.has_file(path).then(|| self.loader.read(path).ok())?;
        if let Some(bytes) = read(&path.join("Chart.yaml")) {
            return Some(metadata(&bytes).name);
        }
        let files = chart::unpack("", &read(path)?).ok()?;
        Some(metadata(files.iter().find(|file| file.path == Path::new("Chart.yaml"))?.content.expose()).name)
    }
}

/// A faulty file counts as empty here, since Helm names the fault when it packages the chart.
fn metadata(bytes: &[u8]) -> Metadata {
    let documents = files::text(bytes).and_then(|text| yaml::parse_with(&text, Options::AS_GO_READS));
    let first = documents.ok().and_then(|documents| documents.into_iter().next());
    first.and_then(|document| yaml::deserialize_lenient(&document).ok()).unwrap_or_default()
}
