//! Carries out one entry under an ArtifactGenerator's `copy`, as source-watcher does.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::artifact::Artifact;
use super::composition::{Composition, Content};
use super::generator::{refusal, split_alias};
use super::location::{CopyOperation, Strategy};
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::base::{files, tarball};
use crate::helm::values;
use crate::yaml::{self, Layout, Node};

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

pub struct Copier<'a> {
    operation: &'a CopyOperation,
    source: &'a Artifact,
    loader: &'a Loader,
    /// What follows the alias in `from`.
    pattern: &'a str,
    destination: &'a Path,
    exclusions: Vec<GlobMatcher>,
}

impl<'a> Copier<'a> {
    pub fn new(operation: &'a CopyOperation, source: &'a Artifact, loader: &'a Loader) -> Result<Self> {
        let destination = operation.to.strip_prefix("@artifact/");
        let destination =
            destination.ok_or_else(|| refusal("{} does not start with `@artifact/`", &operation.to))?;
        let exclusions = operation.exclude.iter().map(|pattern| glob(pattern)).collect::<Result<_>>()?;
        let (_, pattern) = split_alias(&operation.from)?;
        Ok(Self { operation, source, loader, pattern, destination: Path::new(destination), exclusions })
    }

    pub fn copy_into(&self, composition: &mut Composition) -> Result<()> {
        if self.pattern.contains(WILDCARDS) {
            return self.copy_matches(composition);
        }
        let real = self.source.join(self.pattern);
        let path = real.strip_prefix(&self.source.root).unwrap_or(&real);
        let in_destination = self.destination.join(path.file_name().unwrap_or_default());
        match (self.source.has_file(&real), self.operation.strategy) {
            (true, _) if self.is_excluded(path, Path::new("")) => Ok(()),
            (true, Strategy::Extract) => self.extract(&real, composition),
            (true, _) if self.operation.to.ends_with('/') || composition.has_folder(self.destination) => {
                self.copy_file(real, &in_destination, composition)
            }
            (true, _) => self.copy_file(real, self.destination, composition),
            (false, strategy)
                if strategy == Strategy::Extract || !self.source.has_folder(&real, self.loader) =>
            {
                self.matches_nothing()
            }
            (false, _) => {
                for file in self.files_below(path)? {
                    if !file
                        .ancestors()
                        .take_while(|step| *step != path)
                        .any(|step| self.is_excluded(step, path))
                    {
                        let target = in_destination.join(file.strip_prefix(path).unwrap_or(&file));
                        composition.put(&target, Content::CopyOf(self.source.root.join(&file)))?;
                    }
                }
                Ok(())
            }
        }
    }

    /// Except under `Extract`, `**` matches one name as `*` does. But a folder that matches is copied whole.
    fn copy_matches(&self, composition: &mut Composition) -> Result<()> {
        let base: PathBuf = self.pattern.split('/').take_while(|step| !step.contains(WILDCARDS)).collect();
        let extracts = self.operation.strategy == Strategy::Extract;
        let matcher = match extracts {
            true => glob(self.pattern)?,
            false => glob(&self.pattern.replace("**", "*").replace('{', r"\{").replace('}', r"\}"))?,
        };
        let mut has_match = false;
        for file in self.files_below(&base)? {
            let Some(matched) =
                file.ancestors().find(|step| step.file_name().is_some() && matcher.is_match(step))
            else {
                continue;
            };
            has_match |= !self.is_excluded(matched, &base);
            if file
                .ancestors()
                .take_while(|step| step.starts_with(matched))
                .any(|step| self.is_excluded(step, &base))
            {
                continue;
            }
            let real = self.source.root.join(&file);
            // Only a pattern of the form `FOLDER/**` takes that folder off the paths.
            let stripped = self.pattern.strip_suffix("/**").and_then(|folder| file.strip_prefix(folder).ok());
            let target = self.destination.join(stripped.unwrap_or(&file));
            match (extracts, matched == file) {
                (true, true) if is_tarball(&file) => self.extract(&real, composition)?,
                (true, _) => {}
                (false, true) => self.copy_file(real, &target, composition)?,
                // The files of a folder overwrite, even under `Merge`.
                (false, false) => composition.put(&target, Content::CopyOf(real))?,
            }
        }
        if has_match { Ok(()) } else { self.matches_nothing() }
    }

    fn copy_file(&self, real: PathBuf, target: &Path, composition: &mut Composition) -> Result<()> {
        let (bytes, mut from) =
            match composition.get(target).filter(|_| self.operation.strategy == Strategy::Merge) {
                None => return composition.put(target, Content::CopyOf(real)),
                Some(Content::CopyOf(earlier)) => (self.loader.read(earlier)?, vec![earlier.clone()]),
                Some(Content::Made { bytes, from }) => (bytes.clone(), from.clone()),
            };
        let mut merged = Node::empty_map();
        for bytes in [bytes, self.loader.read(&real)?] {
            let text = files::text(&bytes)?;
            for document in yaml::split_documents(&text) {
                let not_a_map = || {
                    refusal(
                        "{} is to be merged, and one of its files is not a YAML map",
                        &self.operation.from,
                    )
                };
                values::merge(&mut merged, &values::parse(document).ok_or_else(not_a_map)?);
            }
        }
        merged.sort_keys();
        from.push(real);
        let bytes = yaml::emit(&merged, Layout::Kustomize).expose().as_bytes().to_vec();
        composition.put(target, Content::Made { bytes, from })
    }

    fn extract(&self, real: &Path, composition: &mut Composition) -> Result<()> {
        let Some(files) = tarball::files(&self.loader.read(real)?).ok().filter(|_| is_tarball(real)) else {
            return refusal(
                "{} names a file that is not a .tar.gz or .tgz of at most 256 MiB",
                &self.operation.from,
            )
            .refuse();
        };
        files.into_iter().try_for_each(|(path, bytes)| {
            composition
                .put(&self.destination.join(path), Content::Made { bytes, from: vec![real.to_owned()] })
        })
    }

    /// The files below `folder`. Both go by their paths from the source's top.
    fn files_below(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let real = self.source.join(&folder.to_string_lossy());
        if !self.source.has_folder(&real, self.loader) {
            return Ok(Vec::new());
        }
        let files = self.source.files_below(&real, self.loader)?;
        Ok(files
            .iter()
            .filter_map(|file| file.strip_prefix(&self.source.root).ok())
            .map(Path::to_owned)
            .collect())
    }

    /// A pattern may match the whole `path`, its part below `base`, or its last name.
    fn is_excluded(&self, path: &Path, base: &Path) -> bool {
        self.exclusions.iter().any(|exclusion| {
            let name = path.file_name().filter(|_| !exclusion.glob().glob().contains('/')).map(Path::new);
            [Some(path), path.strip_prefix(base).ok(), name]
                .into_iter()
                .flatten()
                .any(|form| exclusion.is_match(form))
        })
    }

    fn matches_nothing(&self) -> Result<()> {
        refusal("{} matches nothing in its source that it can copy", &self.operation.from).refuse()
    }
}

fn is_tarball(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    name.ends_with(".tar.gz") || name.ends_with(".tgz")
}

fn glob(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).build();
    Ok(glob.map_err(|_| refusal("{} is not a valid pattern", pattern))?.compile_matcher())
}
