//! Puts an artifact together from the files of others, as `include` and an ArtifactGenerator do.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::artifact::{Artifact, inside};
use super::location::Include;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::loader::Loader;
use crate::base::mounts::{Mount, Origin};
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::process::Supervisor;

const MAX_FILES: usize = 200_000;

/// Each file, by its path in the artifact.
#[derive(Default)]
pub struct Composition(BTreeMap<PathBuf, Content>);

#[derive(Clone)]
pub enum Content {
    /// The file at this real path.
    CopyOf(PathBuf),
    Made {
        bytes: Vec<u8>,
        from: Vec<PathBuf>,
    },
}

impl Composition {
    /// Starts from all files of `artifact`. Its ignore files come too, since they also apply to what is included.
    pub fn of(artifact: &Artifact, loader: &Loader) -> Result<Self> {
        let mut composition = Self::default();
        for file in artifact.files_below(&artifact.root, loader)?.iter().chain(&artifact.ignore_files) {
            composition
                .put(file.strip_prefix(&artifact.root).unwrap_or(file), Content::CopyOf(file.clone()))?;
        }
        Ok(composition)
    }

    /// Adds what `include` takes from the `included` artifact.
    pub fn include(&mut self, include: &Include, included: &Artifact, loader: &Loader) -> Result<()> {
        let (from, to) = (included.join(&include.from_path), Path::new(&include.to_path));
        if self.has_folder(to) {
            let cause = wording(
                "the source includes another at {}, and Flux fails if that folder exists",
                [named(&include.to_path)],
            );
            return fault::error(cause).fix("name a new folder under `toPath`").refuse();
        }
        if included.has_file(&from) {
            return self.put(to, Content::CopyOf(from));
        }
        if !included.has_folder(&from, loader) {
            return fault::error(wording(
                "the source includes {}, which the other source lacks",
                [named(&include.from_path)],
            ))
            .fix("correct the entry's `fromPath`")
            .refuse();
        }
        for file in included.files_below(&from, loader)? {
            self.put(&to.join(file.strip_prefix(&from).unwrap_or(&file)), Content::CopyOf(file.clone()))?;
        }
        Ok(())
    }

    pub fn get(&self, path: &Path) -> Option<&Content> {
        self.0.get(&inside(path))
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        let path = inside(path);
        self.0.range(path.clone()..).next().is_some_and(|(file, _)| *file != path && file.starts_with(&path))
    }

    pub fn put(&mut self, path: &Path, content: Content) -> Result<()> {
        let path = inside(path);
        if self.0.len() == MAX_FILES {
            let cause = "the artifact passes the limit of 200,000 files";
            return Diagnostic::error(Code::Limit, cause)
                .fix("copy less, or ignore more in .sourceignore")
                .refuse();
        }
        if path.file_name().is_none()
            || self.has_folder(&path)
            || path.ancestors().skip(1).any(|folder| self.0.contains_key(folder))
        {
            return fault::error(wording(
                "in the artifact, {} would be both a file and a folder",
                [named(path.display())],
            ))
            .fix("end the destination with `/` to copy into a folder")
            .refuse();
        }
        self.0.insert(path, content);
        Ok(())
    }

    /// Lays the files out in a temporary folder, with a stub for each copy, and tells the `loader` where they are from.
    pub fn write(self, loader: &Loader, supervisor: &Supervisor) -> Result<Artifact> {
        let (folder, mut origins) = (supervisor.temp_folder()?, HashMap::new());
        for (path, content) in self.0 {
            let (bytes, origin) = match content {
                Content::CopyOf(origin) => (Vec::new(), Origin::Stub(loader.mounts.behind_stub(&origin))),
                Content::Made { bytes, from } => (bytes, Origin::MadeFrom(from)),
            };
            folder.write(&path, &bytes)?;
            origins.insert(folder.path().join(path), origin);
        }
        loader.mounts.add(folder.path().to_owned(), Mount::Composed(origins));
        Ok(Artifact::of_composed(folder))
    }
}
