//! Finds the files of a repository: in the working tree, in a folder that the user names, or by fetching them.

pub mod checkout;
pub mod locator;
pub mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::checkout::Checkout;
use self::trust::{Requests, Trust};
use super::job::Settings;
use super::spec::source::address;
use crate::base::diagnostic::Result;
use crate::base::parallel::{self, OnceMap};
use crate::cluster::remotes::Remotes;
use crate::cluster::{Run, checkout as user_folders};
use crate::git::clone::LocalClone;
use crate::helm::pull::{Fixes, Puller};

const PULL_FIXES: Fixes = Fixes {
    when_pull_fails: "check the address and the version; `--supply FILE` can give the repository's Secret, \
                      and `--source URL=DIR` names a copy",
    when_redacted: "render with keys, or name a copy of the chart with `--source URL=DIR`",
};

pub struct Repositories<'a> {
    /// The repository in which the request's path lies.
    pub working_tree: Arc<Checkout>,
    pub clone: LocalClone,
    pub puller: Puller<'a>,
    pub trust: Trust<'a>,
    run: Run<'a>,
    mapped: Vec<(String, PathBuf)>,
    remotes: &'a Remotes,
    /// The other checkouts, by their top folders.
    checkouts: OnceMap<PathBuf, Arc<Checkout>>,
}

impl<'a> Repositories<'a> {
    pub fn new(
        settings: &Settings,
        remotes: &'a Remotes,
        requests: &'a Requests,
        run: Run<'a>,
    ) -> Result<Self> {
        let mapped = user_folders::mapped_folders(&settings.sources, run.loader)?;
        let root = user_folders::find(&run.loader.resolve(run.path)?, None, run.loader.working_dir());
        let clone = LocalClone::at(&run.loader.in_working_tree(&root), run.supervisor);
        Ok(Self {
            working_tree: Arc::new(user_folder(root, &clone)),
            clone,
            puller: Puller::new(run.environment, PULL_FIXES),
            trust: Trust::new(requests),
            run,
            mapped,
            remotes,
            checkouts: OnceMap::default(),
        })
    }

    /// The folder that `--source` names for `url`.
    fn mapped_folder(&self, url: &str) -> Option<&PathBuf> {
        self.mapped.iter().rfind(|(mapped, _)| address(mapped) == address(url)).map(|(_, folder)| folder)
    }

    fn checkout_of_user(&self, root: &Path) -> Arc<Checkout> {
        if root == self.working_tree.root {
            return Arc::clone(&self.working_tree);
        }
        self.checkouts.get_or_init(root.to_owned(), || {
            let clone = LocalClone::at(&self.run.loader.in_working_tree(root), self.run.supervisor);
            Arc::new(user_folder(root.to_owned(), &clone))
        })
    }
}

fn user_folder(root: PathBuf, clone: &LocalClone) -> Checkout {
    let (revision, ignored) = parallel::join(|| clone.head(), || clone.ignored());
    Checkout { root, revision, ignored, ..Checkout::default() }
}
