//! Holds what all renders of one revision share.

use std::sync::{Arc, OnceLock};

use super::build::BuildCache;
use super::job::{Flux, SuppliedFile};
use super::reconcile::inventory::Inventories;
use super::releases::{Charts, Logins};
use super::sources::Sources;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::cluster::Run;

pub struct Revision<'a> {
    /// The real render.
    pub run: Run<'a>,
    pub supplied: Vec<SuppliedFile>,
    pub sources: Arc<Sources<'a>>,
    pub inventories: Inventories<'a>,
    pub builds: BuildCache,
    pub charts: Charts<'a>,
    /// For a change under review, the only logins that may be sent.
    pub trusted_logins: OnceLock<Logins>,
}

impl<'a> Revision<'a> {
    pub fn new(flux: &Flux, run: Run<'a>) -> Result<Self> {
        let sources = Arc::new(Sources::new(&flux.sources, run)?);
        let mut supplied = flux.supplied.clone();
        for file in &mut supplied {
            // A supplied file that is committed to this repository has an earlier revision too.
            let committed = run.loader.in_export(&files::clean(&run.loader.working_dir().join(&file.name)));
            if let Some(Ok(bytes)) = committed.map(|path| run.loader.read(&path)) {
                file.bytes = bytes.into();
            }
        }
        Ok(Self {
            run,
            supplied,
            inventories: Inventories::new(Arc::clone(&sources), run),
            builds: BuildCache::default(),
            charts: Charts::new(Arc::clone(&sources), run),
            sources,
            trusted_logins: OnceLock::new(),
        })
    }
}
