//! Compares what two revisions render to, and shows no secret.
//!
//! [`git`] and [`export`] give the older revision as a folder. Once both are rendered, [`resources`] pairs their
//! objects, [`mask`] hides what the redacted twin does not show, and [`lines`] compares what is left. [`files`] adds
//! what only the encrypted files tell.

pub mod print;

mod files;
mod hunks;
mod lines;
mod model;
mod resources;

pub use files::pair_files;
pub use model::Diff;

use std::collections::HashSet;

use self::lines::Reencrypted;
use self::model::Entry;
use crate::secrecy::twin::WithTwin;
use crate::sops::Mode;

/// `mode` is that in which both sides were rendered. `is_plain_now` is asked about the old side's encrypted files.
pub fn compare(
    old: &WithTwin,
    new: &WithTwin,
    mode: Mode,
    is_plain_now: &dyn Fn(&str) -> bool,
) -> Vec<Entry> {
    let files = pair_files(&old.files, &new.files, |source| source.file());
    let reencrypted = if mode == Mode::Plaintext { Reencrypted::None } else { files::reencrypted(&files) };
    let mut entries = resources::compare(old, new, mode, &reencrypted);
    if mode != Mode::Plaintext && !old.twin.is_empty() && !new.twin.is_empty() {
        // Without keys nobody knows which way an encrypted boolean sends a template. The twins take the other way.
        let [old, new] = [old, new].map(|side| WithTwin {
            objects: side.twin.clone(),
            twin: side.objects.clone(),
            files: Vec::new(),
        });
        let identity = |entry: &Entry| (entry.subject.title(), entry.subject.kustomization.clone());
        let known: HashSet<_> = entries.iter().map(identity).collect();
        let others = resources::compare(&old, &new, mode, &reencrypted).into_iter();
        entries.extend(others.filter(|entry| !known.contains(&identity(entry))));
    }
    entries.extend(files::compare(&files, [old, new], mode, &reencrypted, is_plain_now));
    entries
}
