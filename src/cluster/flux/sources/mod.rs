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
            if !run.loader.working_dir().join(folder).is_dir() {
                return Diagnostic::error(Code::Unreadable, "`--source` names this, and it is not a folder")
                    .file(run.loader.name(folder))
                    .fix(format!("name the folder that holds a copy of {name}"))
                    .refuse();
            }
            let real = run.loader.resolve(folder)?;
            // A folder that is committed to this repository has an earlier revision too.
            mapped.insert(
                name.clone(),
                run.loader.in_export(&real).filter(|earlier| earlier.is_dir()).unwrap_or(real),
            );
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
            let supervisor = self.run.supervisor;
            let output = supervisor.command("git").and_then(|mut git| {
                git.args(["config", "--local", "--get-regexp", r"^remote\..*\.url$"]);
                supervisor.output(git.current_dir(self.run.loader.in_working_tree(&self.checkout)), &[])
            });
            // Without git, or outside a repository, there are no remotes.
            let listing = output.map(|output| output.stdout).unwrap_or_default();
            let lines = String::from_utf8_lossy(listing.expose());
            lines
                .lines()
                .filter_map(|line| line.split_once(' '))
                .map(|(_, url)| repository_address(url))
                .collect()
        })
    }
}

/// The fault for a source that is needed, and that is not on this machine.
pub fn unmapped(source: &Reference) -> Diagnostic {
    fault::error(wording("its source, {}, is not this checkout", [named(source)]))
        .fix("name a copy of the source with `--source NAMESPACE/NAME=DIR`")
}

/// The first of these that holds `path`: the folder mapped to Flux's own source, git's top folder, the working folder.
fn find_checkout(path: &Path, mapped: Option<&PathBuf>, working_dir: &Path) -> PathBuf {
    let top_of_git = path.ancestors().find(|folder| folder.join(".git").exists());
    let own_folder = path.ancestors().find(|folder| folder.is_dir());
    let candidates = [mapped.map(PathBuf::as_path), top_of_git, Some(working_dir), own_folder];
    candidates.into_iter().flatten().find(|folder| path.starts_with(folder)).unwrap_or(path).to_owned()
}

/// `host/path`, which is the same whether a repository is reached by HTTPS or by SSH.
fn repository_address(url: &str) -> String {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_is_the_same() {
        for url in [
            "https://git.example/Org/repo",
            "https://me:token@git.example/org/repo.git/",
            "ssh://git@git.example:2222/org/repo.git",
            "git@git.example:org/repo.git",
        ] {
            assert_eq!(repository_address(url), "git.example/org/repo");
        }
    }
}
