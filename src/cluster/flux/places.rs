//! Points each message of a Kustomization to the file and line where its cause is most likely written.

use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::{Inventories, variable_of};
use super::spec::kustomization::KIND;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::base::wording::Wording;
use crate::cluster::{Message, Place, Reference, Run};

pub struct Places<'a> {
    pub run: Run<'a>,
    pub hierarchy: &'a Hierarchy,
    pub inventories: &'a Inventories<'a>,
}

impl Places<'_> {
    pub fn add_to(&self, messages: Report, member: &Member) -> Vec<Message> {
        messages.into_iter().map(|diagnostic| self.message(diagnostic, member)).collect()
    }

    fn message(&self, mut diagnostic: Diagnostic, member: &Member) -> Message {
        // A hand edit goes unnoticed in a Flux cluster, so its user may meet a bad MAC here for the first time.
        if let (Code::MacMismatch, Some(fix)) = (diagnostic.code, &mut diagnostic.fix) {
            *fix += "; Flux does not check the MAC, and with `--mac ignore` neither does unsops";
        }
        let needs_place = diagnostic.file.is_none() && diagnostic.code != Code::Detail && !self.run.is_twin;
        let place = needs_place
            .then(|| self.place_in_files(&diagnostic, member).unwrap_or_else(|| self.definition(member)));
        Message { diagnostic, place, is_public: false }
    }

    /// The place of the variable that `diagnostic` names first, or else that of its object.
    fn place_in_files(&self, diagnostic: &Diagnostic, member: &Member) -> Option<Place> {
        let (title, inventory) = (diagnostic.resource.as_ref()?, self.inventories.of_member(member)?);
        let first_name = diagnostic.wording.iter().flat_map(Wording::names).next();
        let variable = first_name.map(|name| variable_of(name.trim_start_matches("${")));
        variable
            .and_then(|name| inventory.place_of_variable(title, name))
            .or(inventory.place_of_object(title))
            .cloned()
    }

    /// Where the Kustomization itself is written, or else its maker.
    fn definition(&self, member: &Member) -> Place {
        let title = member
            .made_by
            .as_ref()
            .map_or_else(|| format!("{KIND}/{}", member.name().name), Reference::title);
        // A root may be defined in its own folder.
        let definer = member.parent.map_or(member, |parent| &self.hierarchy.members[parent]);
        let inventory = self.inventories.of_member(definer);
        match inventory.as_ref().and_then(|inventory| inventory.place_of_object(&title)) {
            Some(place) => place.clone(),
            None if member.parent.is_some() => self.definition(definer),
            None => Place { file: self.run.loader.name(self.run.path), line: 0 },
        }
    }
}
