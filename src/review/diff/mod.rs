//! Compares what two revisions render to, and shows no secret.
//!
//! [`parts`] chooses what has to be compared, by the [`edits`] to its inputs. [`resources`] pairs the objects of the two
//! revisions, [`masked`] keeps only what is public in them, and [`lines`] compares that. [`files`] adds what only the
//! encrypted files tell, [`hidden`] what placeholders may hide, and [`gaps`] what was not compared at all.
//! [`origins`] tells which secret a hidden value is, and [`readers`] what reads a changed one.

pub mod parts;
pub mod print;

mod edits;
mod files;
mod gaps;
mod hidden;
mod hunks;
mod images;
mod lines;
mod masked;
mod model;
mod notes;
mod origins;
mod put_off;
mod readers;
mod resources;
mod warnings;

pub use edits::Edits;
pub use files::pair_files;
pub use model::{Diff, GapIn, ListedGap};
pub use put_off::units_to_build;
pub use readers::parts_with_readers;
pub use warnings::drop_old_warnings;

use std::collections::HashSet;
use std::sync::Arc;

use self::hidden::HiddenEffects;
use self::lines::Reencrypted;
use self::model::Entry;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::cluster::{FrontEnd, Name, Outcome, Part};
use crate::secrecy::twin::{Object, WithTwin};
use crate::sops::Mode;

impl Diff {
    /// Adds the comparison of the clusters at `path`. `mode` is that in which both were rendered.
    pub fn add<F: FrontEnd>(&mut self, path: &str, [old, new]: [&Outcome; 2], mode: Mode, edits: &Edits<'_>) {
        self.warnings.add(new.warnings.clone());
        self.gaps.extend(gaps::list(old, new, path, edits));
        self.advice = self.advice.or(new.cluster.advice_on_edits.filter(|_| edits.exist()));
        let mut objects = old.cluster.parts().chain(new.cluster.parts()).flat_map(Part::objects);
        self.advice = self.advice.or_else(|| objects.find_map(|object| F::advice_for(object)));

        let mut entries = self.compare::<F>([old, new], mode, edits);
        let is_hidden_whole = |entry: &Entry| entry.subject.kind.is_none() && entry.subject.file.is_none();
        let is_explained = self.warnings.iter().any(|warning| warning.code == Code::NotEncrypted);
        if !is_explained && entries.iter().any(is_hidden_whole) {
            let cause =
                "some resources are hidden whole, since a render with placeholders does not give them";
            let fix = "if the same render fails with `--redact`, its message says why";
            self.warnings.add(Diagnostic::warning(Code::Redacted, cause).fix(fix));
        }
        entries.extend(HiddenEffects { kind: F::UNIT, path, mode, edits }.entries([old, new], &entries));
        self.entries.extend(entries.into_iter().map(|entry| Entry { path: path.to_owned(), ..entry }));
        self.warnings = std::mem::take(&mut self.warnings).without_repeats();
    }

    fn compare<F: FrontEnd>(&mut self, outcomes: [&Outcome; 2], mode: Mode, edits: &Edits<'_>) -> Vec<Entry> {
        let [old, mut new] = outcomes.map(Outcome::objects_to_compare);
        let decrypted_file = edits.decrypted_file(outcomes.map(|outcome| &outcome.cluster), &old.sources);
        if let Some(name) = &decrypted_file {
            // The file may be decrypted only for editing. The new twin takes its values for public, but the old one does not.
            new.twins.clone_from(&old.twins);
            let cause = "this file is no longer encrypted, and its values may be anywhere, so every new value is hidden";
            let fix = "if you have decrypted it to edit it, encrypt it again";
            self.warnings.add(Diagnostic::warning(Code::NotEncrypted, cause).file(name).fix(fix));
        }
        let left_out = files_left_out(outcomes, edits);
        let mut files = pair_files(&old.sources, &new.sources, |source| source.file());
        files.retain(|(old, new)| old.or(*new).is_some_and(|source| !left_out.contains(&source.file().name)));
        let reencrypted =
            if mode == Mode::Plaintext { Reencrypted::None } else { files::reencrypted(&files) };

        let [old_cluster, new_cluster] = outcomes.map(|outcome| &outcome.cluster);
        let notes =
            [notes::if_removed::<F>(old_cluster, new_cluster), notes::if_added(old_cluster, new_cluster)];
        let holds_plaintext = mode == Mode::Plaintext || decrypted_file.is_some();
        let mut entries =
            resources::compare(&old, &new, [&notes[0], &notes[1]], holds_plaintext, &reencrypted);
        if !holds_plaintext {
            // Without keys, nobody knows which way an encrypted boolean sends a template. The twins flip each boolean, so
            // comparing them covers the other branch.
            let identity = |entry: &Entry| {
                (entry.subject.title(), entry.subject.maker.clone(), entry.subject.unit.clone())
            };
            let known: HashSet<_> = entries.iter().map(identity).collect();
            let failed: HashSet<_> = outcomes.into_iter().flat_map(units_whose_twins_failed).collect();
            let others = resources::compare(
                &swapped(&old, &failed),
                &swapped(&new, &failed),
                [&[], &[]],
                false,
                &reencrypted,
            );
            entries.extend(others.into_iter().filter(|entry| !known.contains(&identity(entry))));
        }
        let is_decrypted = |name: &str| edits.is_decrypted(&edits.path(name));
        entries.extend(files::compare(&files, [&old, &new], mode, &reencrypted, &is_decrypted));
        entries
    }
}

/// The names of the files that only uncompared parts read.
fn files_left_out(outcomes: [&Outcome; 2], edits: &Edits<'_>) -> HashSet<String> {
    let parts = outcomes.iter().flat_map(|outcome| outcome.cluster.parts());
    let (compared, others): (Vec<&Part>, Vec<&Part>) =
        parts.partition(|part| part.is_selected && !part.is_gap());
    let [compared, others]: [HashSet<_>; 2] =
        [compared, others].map(|parts| parts.into_iter().flat_map(|part| part.inputs.files.keys()).collect());
    others.difference(&compared).map(|path| edits.name(path)).collect()
}

fn units_whose_twins_failed(outcome: &Outcome) -> impl Iterator<Item = Option<String>> {
    let failed = outcome.cluster.units.iter().enumerate().filter(move |(position, unit)| {
        unit.selected_objects().next().is_some()
            && outcome.twin_of(*position).is_none_or(|twin| twin.falls_short_of(unit))
    });
    failed.map(|(_, unit)| unit.name.as_ref().map(Name::to_string))
}

/// The twins in the place of the objects, without those of the `failed` units.
fn swapped(side: &WithTwin, failed: &HashSet<Option<String>>) -> WithTwin {
    let whole = |objects: &[Object]| {
        objects.iter().filter(|object| !failed.contains(&object.unit)).cloned().collect()
    };
    WithTwin {
        objects: whole(&side.twins),
        twins: whole(&side.objects),
        sources: Arc::default(),
        secret_units: side.secret_units.clone(),
    }
}
