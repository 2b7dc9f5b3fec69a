//! Holds what all renders of one revision share.

use std::sync::OnceLock;

use super::config_search::{self, Config};
use super::job::Settings;
use super::repositories::Repositories;
use super::repositories::trust::Requests;
use super::sources::{Charts, Releases};
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::cluster::remotes::Remotes;
use crate::cluster::{Run, SuppliedFile};

pub struct Revision<'a> {
    pub supplied: Vec<SuppliedFile>,
    pub repositories: Repositories<'a>,
    pub charts: Charts<'a>,
    config_in_files: OnceLock<Result<Option<Config>>>,
}

/// What all revisions share.
#[derive(Default)]
pub struct Shared {
    remotes: Remotes,
    requests: Requests,
    releases: Releases,
}

impl<'a> Revision<'a> {
    pub fn new(settings: &Settings, shared: &'a Shared, run: Run<'a>) -> Result<Self> {
        Ok(Self {
            supplied: SuppliedFile::in_revision(&settings.supplied, run.loader)?,
            repositories: Repositories::new(settings, &shared.remotes, &shared.requests, run)?,
            charts: Charts::new(&shared.releases),
            config_in_files: OnceLock::new(),
        })
    }

    /// What an `argocd-cm` among the files of the working tree says.
    pub fn config_in_files(&self, loader: &Loader) -> Result<Option<Config>> {
        self.config_in_files
            .get_or_init(|| config_search::find(&self.repositories.working_tree, loader))
            .clone()
    }
}
