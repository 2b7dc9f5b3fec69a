//! Gathers the objects and messages of each Kustomization into a unit, once the cluster has settled.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::build::incompatibilities;
use super::job::Job;
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::variable_of;
use super::reconcile::{Reconciler, State};
use super::releases::Releases;
use super::revision::Revision;
use super::sources::unmapped;
use super::spec::kustomization::KIND;
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity};
use crate::base::wording::Wording;
use crate::cluster::{Message, Name, Place, Status, Unit};

pub struct Gatherer<'a> {
    pub job: Job<'a>,
    pub revision: &'a Revision<'a>,
    pub hierarchy: &'a Hierarchy,
    pub reconciler: &'a Reconciler<'a>,
    /// What there is to say about the objects and Kustomizations that each one waits for.
    pub waits: HashMap<Name, Report>,
}

impl Gatherer<'_> {
    /// The units for the members at the positions in `relevant`.
    pub fn units(&self, relevant: &HashSet<usize>) -> Vec<Unit> {
        let (mut members, mut units) = (Vec::new(), Vec::new());
        for (position, member) in self.hierarchy.members.iter().enumerate() {
            if relevant.contains(&position)
                && let Some(unit) = self.unit(member)
            {
                members.push(member);
                units.push(unit);
            }
        }
        if let Some(options) = self.job.helm {
            let releases = Releases {
                options,
                job: self.job,
                hierarchy: self.hierarchy,
                charts: &self.revision.charts,
                trusted_logins: self.revision.trusted_logins.get(),
            };
            self.add_releases(&mut units, &members, &releases);
        }
        units
    }

    fn unit(&self, member: &Member) -> Option<Unit> {
        let (kustomization, name, reconciler) = (&member.kustomization, member.name(), self.reconciler);
        let is_selected = reconciler.selection.is_named(name);
        let mut messages = self.waits.get(name).cloned().unwrap_or_default();
        messages.add(member.warnings.clone());
        messages.add(reconciler.warnings_of(name));
        if !is_selected {
            messages = messages.into_iter().filter(|message| message.severity != Severity::Warning).collect();
        }
        let mut titles = Vec::new();
        let status = match reconciler.state(member, self.hierarchy) {
            State::NotNeeded => return None,
            State::Skipped if reconciler.selection.is_named_expressly(name) && !self.job.run.is_twin => {
                messages.add(unmapped(&kustomization.source()?));
                Status::Failed
            }
            State::Skipped => Status::Skipped(kustomization.source()?.to_string()),
            State::Waiting(_) => Status::Failed,
            State::Failed(faults) => {
                messages.add(faults);
                Status::Failed
            }
            State::Rendered(output) => {
                let built = reconciler.builds.get(name)?.output.as_ref().ok()?;
                // These are shown for an unselected Kustomization too, since Flux could not give others what they need.
                messages.add(incompatibilities::of_spec(kustomization, &built.encrypted_files));
                titles.clone_from(&output.titles);
                Status::Rendered(output.objects.clone())
            }
        };
        Some(Unit {
            name: Some(name.clone()),
            path: kustomization.path().to_owned(),
            other_folders: kustomization.spec.iter().flat_map(|spec| spec.components.clone()).collect(),
            depth: member.depth,
            ordinal: member.ordinal,
            is_suspended: kustomization.spec.as_ref().is_ok_and(|spec| spec.suspend),
            is_selected,
            status,
            titles,
            messages: messages.into_iter().map(|diagnostic| self.message(diagnostic, member)).collect(),
            ..Unit::default()
        })
    }

    fn add_releases(&self, units: &mut [Unit], members: &[&Member], releases: &Releases<'_>) {
        let outputs: Vec<_> =
            units.iter().map(|unit| if unit.is_selected { unit.objects() } else { &[] }).collect();
        for (position, released) in releases.render_all(&outputs) {
            let unit = &mut units[position];
            if let Status::Rendered(objects) = &mut unit.status {
                objects.extend(released.objects.into_iter().map(Arc::new));
            }
            if released.messages.iter().any(|message| message.severity == Severity::Error) {
                unit.failed_releases += 1;
            }
            for diagnostic in released.messages {
                unit.messages
                    .push(Message { is_about_a_chart: true, ..self.message(diagnostic, members[position]) });
            }
            unit.skipped_releases.extend(released.skipped);
        }
    }

    fn message(&self, mut diagnostic: Diagnostic, member: &Member) -> Message {
        // A hand edit goes unnoticed in a Flux cluster, so its user may meet a bad MAC here for the first time.
        if let (Code::MacMismatch, Some(fix)) = (diagnostic.code, &mut diagnostic.fix) {
            *fix += "; Flux does not check the MAC, and with `--mac ignore` neither does unsops";
        }
        let needs_place =
            diagnostic.file.is_none() && diagnostic.code != Code::Detail && !self.job.run.is_twin;
        let place = needs_place
            .then(|| self.place_in_files(&diagnostic, member).unwrap_or_else(|| self.definition(member)));
        Message { diagnostic, place, is_about_a_chart: false }
    }

    /// The place of the variable that `diagnostic` names first, or else that of its object.
    fn place_in_files(&self, diagnostic: &Diagnostic, member: &Member) -> Option<Place> {
        let (title, inventory) =
            (diagnostic.resource.as_ref()?, self.revision.inventories.of_member(member)?);
        let first_name = diagnostic.wording.iter().flat_map(Wording::names).next();
        let variable = first_name.map(|name| variable_of(name.trim_start_matches("${")));
        variable
            .and_then(|name| inventory.place_of_variable(title, name))
            .or(inventory.place_of_object(title))
            .cloned()
    }

    /// Where the Kustomization itself is written.
    fn definition(&self, member: &Member) -> Place {
        let title = format!("{KIND}/{}", member.name().name);
        // A root may be defined in its own folder.
        let definer = member.parent.map_or(member, |parent| &self.hierarchy.members[parent]);
        let inventory = self.revision.inventories.of_member(definer);
        match inventory.as_ref().and_then(|inventory| inventory.place_of_object(&title)) {
            Some(place) => place.clone(),
            None if member.parent.is_some() => self.definition(definer),
            None => Place { file: self.job.run.loader.name(self.job.run.path), line: 0 },
        }
    }
}
