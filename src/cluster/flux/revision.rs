//! Holds what all renders of one revision share.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::job::{Flux, Job, SuppliedFile};
use super::reconcile::hierarchy::Hierarchy;
use super::reconcile::inventory::Inventories;
use super::releases::{Charts, Logins, Releases};
use super::sources::Sources;
use crate::base::diagnostic::Result;
use crate::cluster::Run;

pub struct Revision<'a> {
    pub supplied: Vec<SuppliedFile>,
    pub sources: Arc<Sources<'a>>,
    pub inventories: Inventories<'a>,
    pub charts: Charts<'a>,
    /// For a change under review, the only logins that may be sent.
    pub trusted_logins: OnceLock<Logins>,
}

impl<'a> Revision<'a> {
    pub fn new(flux: &Flux, run: Run<'a>) -> Result<Self> {
        let sources = Arc::new(Sources::new(&flux.sources, run)?);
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
            trusted_logins: OnceLock::new(),
        })
    }

    /// What renders the HelmReleases of a cluster that has settled, or `None` if they are left as they are.
    pub fn releases<'r>(&'r self, job: Job<'r>, hierarchy: &'r Hierarchy) -> Option<Releases<'r>> {
        let (options, trusted_logins) = (job.flux.helm.as_ref()?, self.trusted_logins.get());
        Some(Releases { options, job, hierarchy, charts: &self.charts, trusted_logins })
    }
}
