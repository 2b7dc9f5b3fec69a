//! Finds the folder on this machine that stands for a Flux source.

pub mod artifact;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use self::artifact::Artifact;
use super::fault;
use super::spec::objects::Objects;
use super::spec::reference::{Reference, flux_system};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::parallel::OnceMap;
use crate::base::wording::{named, wording};
use crate::cluster::Name;
use crate::cluster::Run;
use crate::git::address::{remote_addresses, repository_address};

pub const GIT_REPOSITORY: &str = "GitRepository";

pub struct Sources<'a> {
    run: Run<'a>,
    /// The top folder of the repository in which the request's path lies.
    pub checkout: PathBuf,
    mapped: HashMap<Name, PathBuf>,
    /// The addresses of the checkout's remotes. git is asked only once they are needed.
    remotes: OnceLock<Vec<String>>,
    artifacts: OnceMap<Location, Result<Arc<Artifact>>>,
}

/// All that an artifact is made from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    root: PathBuf,
    /// The source's `spec.ignore`.
    ignore: String,
}

impl<'a> Sources<'a> {
    pub fn new(mapped_folders: &[(Name, PathBuf)], run: Run<'a>) -> Result<Self> {
        let mut mapped = HashMap::new();
        for (name, folder) in mapped_folders {
            let found = match run.loader.if_tracked(folder) {
                // The folder is new, so the base revision has no copy of this source.
                Some(in_export) if !in_export.exists() && run.loader.working_dir().join(folder).exists() => {
                    continue;
                }
                in_export => in_export.unwrap_or_else(|| run.loader.working_dir().join(folder)),
            };
            if !found.is_dir() {
                return Diagnostic::error(Code::Unreadable, "`--source` names this, and it is not a folder")
                    .file(run.loader.name(folder))
                    .fix(format!("name the folder that holds a copy of {name}"))
                    .refuse();
            }
            mapped.insert(name.clone(), run.loader.resolve(&found)?);
        }
        let path = run.loader.resolve(run.path)?;
        let checkout = find_checkout(&path, mapped.get(&flux_system()), run.loader.working_dir());
        Ok(Self { run, checkout, mapped, remotes: OnceLock::new(), artifacts: OnceMap::default() })
    }

    /// Where `source` is, if it is on this machine. `of_roots` are the sources of the root Kustomizations.
    pub fn locate(&self, source: &Reference, of_roots: &[Reference], objects: &Objects) -> Option<Location> {
        let address_of = |source: &Reference| {
            let object = objects.get(source).filter(|_| source.kind == GIT_REPOSITORY)?;
            object.text_at(&["spec", "url"]).map(repository_address)
        };
        let has_address_of_checkout = |address: String| {
            let mut unmapped = of_roots.iter().filter(|root| !self.mapped.contains_key(&root.name));
            unmapped.any(|root| address_of(root).as_ref() == Some(&address))
                || self.remotes().contains(&address)
        };
        let root = match self.mapped.get(&source.name) {
            Some(folder) => folder,
            None if of_roots.contains(source) => &self.checkout,
            None if address_of(source).is_some_and(has_address_of_checkout) => &self.checkout,
            None => return None,
        };
        let ignore = objects.get(source).and_then(|object| object.text_at(&["spec", "ignore"]));
        Some(Location { root: root.clone(), ignore: ignore.unwrap_or_default().to_owned() })
    }

    pub fn artifact(&self, location: &Location) -> Result<Arc<Artifact>> {
        let make = || Artifact::new(location.root.clone(), &location.ignore, self.run.loader).map(Arc::new);
        self.artifacts.get_or_init(location.clone(), make)
    }

    fn remotes(&self) -> &[String] {
        self.remotes.get_or_init(|| {
            remote_addresses(&self.run.loader.in_working_tree(&self.checkout), self.run.supervisor)
        })
    }
}

/// The fault for a source that is needed, and that is not on this machine.
pub fn unmapped(source: &Reference) -> Diagnostic {
    fault::error(wording("its source, {}, is not this checkout", [named(source)]))
        .fix("name a copy of the source with `--source NAMESPACE/NAME=DIR`, or go without by `--skip KUSTOMIZATION`")
}

/// The first of these that holds `path`: the folder mapped to Flux's own source, git's top folder, the working folder.
fn find_checkout(path: &Path, mapped: Option<&PathBuf>, working_dir: &Path) -> PathBuf {
    let top_of_git = path.ancestors().find(|folder| folder.join(".git").exists());
    let own_folder = path.ancestors().find(|folder| folder.is_dir());
    let candidates = [mapped.map(PathBuf::as_path), top_of_git, Some(working_dir), own_folder];
    candidates.into_iter().flatten().find(|folder| path.starts_with(folder)).unwrap_or(path).to_owned()
}
