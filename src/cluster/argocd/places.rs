//! Points each message to the file and line where its cause is most likely written.

use std::sync::Arc;

use super::walk::{Entry, Origin, Walked};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::parallel::OnceMap;
use crate::cluster::{Definitions, Message, Place, Run};
use crate::krm::Resource;

pub struct Places<'a> {
    walked: &'a Walked,
    run: Run<'a>,
    /// For the member at each position, where its files define each `Kind/name`.
    objects: OnceMap<usize, Arc<Definitions>>,
}

impl<'a> Places<'a> {
    pub fn new(walked: &'a Walked, run: Run<'a>) -> Self {
        Self { walked, run, objects: OnceMap::default() }
    }

    /// `diagnostic` is about the member at `position`.
    pub fn message(&self, diagnostic: Diagnostic, position: usize) -> Message {
        let needs_place = diagnostic.file.is_none() && diagnostic.code != Code::Detail && !self.run.is_twin;
        let of_object = || self.in_files(position, diagnostic.resource.as_ref()?).into_iter().next();
        let place = needs_place
            .then(|| of_object().unwrap_or_else(|| self.of_entry(&self.walked.members[position].entry)));
        Message { diagnostic, place, is_public: false }
    }

    /// Where an Application or a set is written, or else the one that gives it.
    pub fn of_entry(&self, entry: &Entry) -> Place {
        match &entry.origin {
            Origin::Root(place) => place.clone(),
            Origin::Member(parent) => {
                let written = self.in_files(*parent, &entry.definition.object.title().unwrap_or_default());
                written
                    .into_iter()
                    .next()
                    .unwrap_or_else(|| self.of_entry(&self.walked.members[*parent].entry))
            }
        }
    }

    /// Each place where a file of the member at `position` defines the object called `title`.
    pub fn in_files(&self, position: usize, title: &str) -> Vec<Place> {
        let files = &self.walked.members[position].product.record.inputs.files;
        self.objects
            .get_or_init(position, || Arc::new(Definitions::in_files(files, self.run.loader)))
            .of(title)
            .to_vec()
    }
}
