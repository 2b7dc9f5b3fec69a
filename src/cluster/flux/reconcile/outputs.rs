//! Holds what each Kustomization and each maker has given so far.

use std::collections::HashMap;
use std::sync::Arc;

use crate::cluster::flux::makers::Made;
use crate::cluster::flux::post_build::{Output, PostBuild};
use crate::cluster::{Maker, Name, Reference};

#[derive(Clone, Default)]
pub struct Outputs {
    pub post_builds: HashMap<Name, Arc<PostBuild>>,
    /// By the Kustomization that a maker belongs to, since two may apply namesakes with different specs.
    made: HashMap<Name, HashMap<Reference, Arc<Made>>>,
}

impl Outputs {
    pub fn of_unit(&self, name: &Name) -> Option<&Output> {
        self.post_builds.get(name)?.output.as_ref().ok()
    }

    pub fn of_maker(&self, owner: &Name, maker: &Maker) -> Option<&Arc<Made>> {
        self.made.get(owner)?.get(&maker.reference)
    }

    /// Returns whether this has changed anything.
    pub fn set_made(&mut self, owner: &Name, maker: &Maker, made: Option<Arc<Made>>) -> bool {
        if self.of_maker(owner, maker).map(Arc::as_ptr) == made.as_ref().map(Arc::as_ptr) {
            return false;
        }
        let of_owner = self.made.entry(owner.clone()).or_default();
        match made {
            Some(made) => of_owner.insert(maker.reference.clone(), made),
            None => of_owner.remove(&maker.reference),
        };
        true
    }
}
