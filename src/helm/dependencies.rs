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
use crate::base::wording::{named, wording};
use crate::process::TempFolder;
use crate::yaml::{self, Options};

const MAX_LOCAL_DEPENDENCIES: usize = 256;

/// The files that may list a chart's dependencies. A lock file has the exact versions, so it comes first.
const DEPENDENCY_FILES: [&str; 4] = ["Chart.lock", "requirements.lock", "requirements.yaml", "Chart.yaml"];

/// The files that a chart may be made from. A source may leave out some of those that are on the disk.
pub trait Source {
    fn has_file(&self, path: &Path) -> bool;
    fn files_below(&self, folder: &Path, loader: &Loader) -> Result<Vec<PathBuf>>;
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
        let mut copy = ChartCopy { folder: self.helm.supervisor.temp_folder()?, size: TotalSize::default() };
        for (file, target) in &ingredients.files {
            copy.write(target, &self.loader.name(file), &self.loader.read(file)?)?;
        }
        for (Dependency { name, version, repository }, target) in &ingredients.to_pull {
            let repository = (self.repository_at)(repository);
            let remote = Remote { repository, chart: name.clone(), version: version.clone() };
            copy.write(target, name, &self.puller.pull(&remote, self.helm)?)?;
        }
        let files = chart::package(copy.folder.path(), name, self.helm);
        let without_copy = |fault: Diagnostic| {
            let cause = fault.cause.replace(&*copy.folder.path().to_string_lossy(), name);
            Diagnostic { cause, ..fault }
        };
        Ok(chart::pack(name, &files.map_err(|faults| faults.map(without_copy))?)?.expose().to_vec())
    }
}

impl Finder<'_> {
    /// `chart` is a folder, which the user has named as `written`.
    pub fn ingredients(&self, chart: PathBuf, written: &str) -> Result<Ingredients> {
        let mut ingredients = Ingredients::default();
        // Each entry is a chart's folder, the path by which it was named, and its place in the whole.
        let mut charts = vec![(chart, written.to_owned(), PathBuf::new())];
        let mut next = 0;
        while let Some((chart, written, place)) = charts.get(next).cloned() {
            if !self.source.has_file(&chart.join("Chart.yaml")) {
                let cause =
                    wording("the chart {} is not in its source, or has no Chart.yaml", [named(written)]);
                let missing = Diagnostic::worded(Code::Unreadable, cause)
                    .fix("correct the path, and check that the source does not ignore it");
                return self.loader.not_in_git(&chart).unwrap_or(missing).refuse();
            }
            for file in self.source.files_below(&chart, self.loader)? {
                let target = place.join(file.strip_prefix(&chart).unwrap_or(&file));
                ingredients.files.push((file, target));
            }
            for (index, dependency) in self.missing_dependencies(&chart)?.into_iter().enumerate() {
                let target = place.join(format!("charts/{index}"));
                if let Some(path) = dependency.repository.strip_prefix("file://") {
                    charts.push((files::clean(&chart.join(path)), dependency.repository.clone(), target));
                } else if !dependency.repository.is_empty() {
                    ingredients.to_pull.push((dependency, target.with_extension("tgz")));
                }
            }
            if charts.len() > MAX_LOCAL_DEPENDENCIES {
                return Diagnostic::error(
                    Code::Limit,
                    "the chart passes the limit of 256 local dependencies",
                )
                .file(self.loader.name(&chart))
                .fix("look for a chart that depends on itself")
                .refuse();
            }
            next += 1;
        }
        Ok(ingredients)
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

struct ChartCopy {
    folder: TempFolder,
    size: TotalSize,
}

impl ChartCopy {
    fn write(&mut self, target: &Path, name: &str, bytes: &[u8]) -> Result<()> {
        self.size.add(name, bytes)?;
        let path = self.folder.path().join(target);
        self.folder.change(|| {
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes))
        })
    }
}

/// A faulty file counts as empty here, since Helm names the fault when it packages the chart.
fn metadata(bytes: &[u8]) -> Metadata {
    let documents = files::text(bytes).and_then(|text| yaml::parse_with(&text, Options::AS_GO_READS));
    let first = documents.ok().and_then(|documents| documents.into_iter().next());
    first.and_then(|document| yaml::deserialize_lenient(&document).ok()).unwrap_or_default()
}
