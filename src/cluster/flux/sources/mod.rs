//! Finds the files of a Flux source: in the working tree, in a folder that the user names, or by fetching them.
//!
//! The [`locator`] follows a source's objects to a [`location`], and asks for each [`remote`] that it lacks on the way.
//! A location becomes an [`artifact`], which tells the files that Flux would have.

pub mod artifact;
pub mod location;
pub mod locator;
pub mod remote;
pub mod trust;

mod composition;
mod copying;
mod generator;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use self::artifact::Artifact;
use self::composition::Composition;
use self::copying::Copier;
use self::generator::{ArtifactGenerator, Plans, split_alias};
use self::location::Location;
use self::remote::login_in;
use self::trust::Trusted;
use super::spec::fields;
use super::spec::objects::Objects;
use super::spec::reference::flux_system;
use crate::base::diagnostic::Result;
use crate::base::mounts::Mount;
use crate::base::parallel::OnceMap;
use crate::cluster::checkout;
use crate::cluster::remotes::{Fetched, RemoteSource, Remotes};
use crate::cluster::{Name, NamePattern, Run};
use crate::git::clone::LocalClone;
use crate::sops::Mode;
use crate::yaml::Node;

pub struct Sources<'a> {
    run: Run<'a>,
    /// The top folder of the repository in which the request's path lies.
    pub checkout: PathBuf,
    /// For a change under review, what its base revision has.
    pub trusted: OnceLock<Trusted>,
    mapped: Vec<(NamePattern, PathBuf)>,
    remotes: &'a Remotes,
    is_offline: bool,
    /// git is asked only once this is needed.
    clone: OnceLock<LocalClone>,
    /// A generator may list hundreds of artifacts, and each round looks for each of them. So it is read once. The key is
    /// the pointer to its object, and the object is kept so that no other gets that pointer.
    generators: OnceMap<usize, (Arc<Node>, Result<Arc<ArtifactGenerator>>)>,
    plans: OnceMap<(usize, Option<Location>), Result<Arc<Plans>>>,
    artifacts: OnceMap<Location, Result<Arc<Artifact>>>,
}

impl<'a> Sources<'a> {
    /// If `is_offline`, nothing is fetched from a server.
    pub fn new(
        mapped_folders: &[(NamePattern, PathBuf)],
        remotes: &'a Remotes,
        is_offline: bool,
        run: Run<'a>,
    ) -> Result<Self> {
        let mapped = checkout::mapped_folders(mapped_folders, run.loader)?;
        let path = run.loader.resolve(run.path)?;
        let checkout = checkout::find(&path, last_match(&mapped, &flux_system()), run.loader.working_dir());
        let (trusted, clone, generators, plans, artifacts) = Default::default();
        Ok(Self { run, checkout, trusted, mapped, remotes, is_offline, clone, generators, plans, artifacts })
    }

    pub fn fetch(&self, remote: &RemoteSource, objects: &Objects) -> Result<Fetched> {
        self.remotes.fetch(remote, &|secret| login_in(secret, objects), self.is_offline, self.run)
    }

    /// Whether a change under review could send a secret away by putting it into the address of `remote`.
    pub fn may_leak_through(&self, remote: &RemoteSource) -> bool {
        self.run.mode == Mode::Plaintext
            && self.trusted.get().is_some_and(|trusted| !trusted.has_address(remote.address()))
    }

    pub fn allows_login_of(&self, source: &Node) -> bool {
        self.trusted.get().is_none_or(|trusted| trusted.allows_login_of(source))
    }

    pub fn artifact(&self, location: &Location) -> Result<Arc<Artifact>> {
        self.artifacts.get_or_init(location.clone(), || self.make_artifact(location).map(Arc::new))
    }

    /// The commit or digest of the folder at `location`. For one of the user's own, that is the commit that git is on.
    pub fn revision(&self, location: &Location) -> Option<String> {
        let Location::Folder(folder) = location else { return None };
        let head =
            || LocalClone::at(&self.run.loader.in_working_tree(&folder.root), self.run.supervisor).head();
        folder.revision.clone().or_else(head)
    }

    fn make_artifact(&self, location: &Location) -> Result<Artifact> {
        let Run { loader, supervisor, .. } = self.run;
        match location {
            Location::Folder(folder) => {
                if folder.revision.is_some() {
                    loader.mounts.add(folder.root.clone(), Mount::Fetched);
                }
                let base = Artifact::of_folder(folder, loader)?;
                if folder.includes.is_empty() {
                    return Ok(base);
                }
                let mut composition = Composition::of(&base, loader)?;
                for include in &folder.includes {
                    composition.include(include, &*self.artifact(&include.source)?, loader)?;
                }
                composition.write(loader, supervisor)?.with_patterns(folder.ignore.as_deref(), loader)
            }
            Location::Generated { sources, copies } => {
                let mut composition = Composition::default();
                for copy in copies {
                    let Some(source) = sources.get(split_alias(&copy.from)?.0) else { continue };
                    Copier::new(copy, &*self.artifact(source)?, loader)?.copy_into(&mut composition)?;
                }
                Ok(composition.write(loader, supervisor)?.with_default_patterns())
            }
        }
    }

    fn generator(&self, object: &Arc<Node>) -> Result<Arc<ArtifactGenerator>> {
        let read = || (Arc::clone(object), fields::read_spec(object).map(Arc::new));
        self.generators.get_or_init(Arc::as_ptr(object).addr(), read).1
    }

    /// The artifacts of the generator `object`. `searched` is where its path pattern points.
    fn plans(&self, object: &Arc<Node>, searched: Option<Location>) -> Result<Arc<Plans>> {
        let generator = self.generator(object)?;
        self.plans.get_or_init((Arc::as_ptr(object).addr(), searched.clone()), || {
            let artifact = searched.map(|location| self.artifact(&location)).transpose()?;
            generator.plans(artifact.as_deref(), self.run.loader).map(Arc::new)
        })
    }

    fn mapped_folder(&self, name: &Name) -> Option<&PathBuf> {
        last_match(&self.mapped, name)
    }

    fn top_of_clone(&self) -> PathBuf {
        self.run.loader.in_working_tree(&self.checkout)
    }

    fn local_clone(&self) -> &LocalClone {
        self.clone.get_or_init(|| LocalClone::at(&self.top_of_clone(), self.run.supervisor))
    }
}

fn last_match<'a>(mapped: &'a [(NamePattern, PathBuf)], name: &Name) -> Option<&'a PathBuf> {
    mapped.iter().rfind(|(pattern, _)| pattern.matches(name)).map(|(_, folder)| folder)
}
