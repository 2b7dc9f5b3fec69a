//! Holds what all renders of one revision share.

use std::sync::Arc;

use super::job::{Job, Settings};
use super::reconcile::hierarchy::Hierarchy;
use super::reconcile::inventory::Inventories;
use super::releases::{Charts, Followed, Releases};
use super::sources::Sources;
use crate::base::diagnostic::Result;
use crate::cluster::remotes::Remotes;
use crate::cluster::{Run, SuppliedFile};

pub struct Revision<'a> {
    pub supplied: Vec<SuppliedFile>,
    pub sources: Arc<Sources<'a>>,
    pub inventories: Inventories<'a>,
    pub charts: Charts<'a>,
    followed: &'a Followed,
}

/// What all revisions share.
#[derive(Default)]
pub struct Shared {
    remotes: Remotes,
    followed: Followed,
}

impl<'a> Revision<'a> {
    pub fn new(flux: &Settings, shared: &'a Shared, run: Run<'a>) -> Result<Self> {
        let sources = Arc::new(Sources::new(&flux.sources, &shared.remotes, flux.no_remote_bases, run)?);
        Ok(Self {
            supplied: SuppliedFile::in_revision(&flux.supplied, run.loader)?,
            inventories: Inventories::new(Arc::clone(&sources), run),
            charts: Charts::new(Arc::clone(&sources), run),
            sources,
            followed: &shared.followed,
        })
    }

    /// What renders the HelmReleases of a cluster, or `None` if they are left as they are.
    pub fn releases<'r>(&'r self, job: Job<'r>, hierarchy: &'r Hierarchy) -> Option<Releases<'r>> {
        let (options, locator) = (job.flux.helm.as_ref()?, hierarchy.locator(&self.sources));
        Some(Releases { options, job, locator, charts: &self.charts, followed: self.followed })
    }
}
