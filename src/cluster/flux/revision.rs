//! Holds what all renders of one revision share.

use std::path::Path;
use std::sync::Arc;

use super::job::{Job, Settings, SuppliedFile};
use super::reconcile::hierarchy::Hierarchy;
use super::reconcile::inventory::Inventories;
use super::releases::{Charts, Followed, Releases};
use super::sources::Sources;
use super::sources::remote::Remotes;
use crate::base::diagnostic::Result;
use crate::cluster::Run;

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
        let mut supplied = Vec::new();
        for file in &flux.supplied {
            match run.loader.if_tracked(Path::new(&file.name)) {
                None => supplied.push(file.clone()),
                Some(path) if path.exists() => {
                    supplied.push(SuppliedFile {
                        name: file.name.clone(),
                        bytes: run.loader.read(&path)?.into(),
                    });
                }
                // The file is new, so the base revision lacks its objects.
                Some(_) => {}
            }
        }
        Ok(Self {
            supplied,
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
