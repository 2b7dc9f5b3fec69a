//! Compares what two revisions render to, and shows no secret.
//!
//! [`resources`] pairs the objects of the two revisions, [`masked`] keeps only what is public in them, and [`lines`]
//! compares that. [`files`] adds what only the encrypted files tell.

pub mod print;

mod files;
mod hunks;
mod lines;
mod masked;
mod model;
mod resources;

pub use files::pair_files;
pub use model::Diff;

use std::collections::HashSet;
use std::sync::Arc;

use self::lines::Reencrypted;
use self::model::Entry;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::warnings::Warnings;
use crate::secrecy::twin::WithTwin;
use crate::sops::Mode;

/// `mode` is that in which both sides were rendered. `is_plain_now` is asked about the old side's encrypted files.
pub fn compare(
    old: &WithTwin,
    mut new: WithTwin,
    mode: Mode,
    is_plain_now: &dyn Fn(&str) -> bool,
    warnings: &Warnings,
) -> Vec<Entry> {
    let decrypted_file = old.sources.iter().map(|source| &source.file().name).find(|name| is_plain_now(name));
    if let Some(name) = decrypted_file {
        // The file may be decrypted only for editing. The new twin takes its values for public, but the old one does not.
        new.twins.clone_from(&old.twins);
        let cause =
            "this file is no longer encrypted, and its values may be anywhere, so every new value is hidden";
        warnings.add(
            Diagnostic::warning(Code::NotEncrypted, cause)
                .file(name)
                .fix("if you have decrypted it to edit it, encrypt it again"),
        );
    }
    let files = pair_files(&old.sources, &new.sources, |source| source.file());
    let reencrypted = if mode == Mode::Plaintext { Reencrypted::None } else { files::reencrypted(&files) };
    let holds_plaintext = mode == Mode::Plaintext || decrypted_file.is_some();
    let mut entries = resources::compare(old, &new, holds_plaintext, &reencrypted);
    if !holds_plaintext && !old.twins.is_empty() && !new.twins.is_empty() {
        // Without keys, nobody knows which way an encrypted boolean sends a template. The twins flip each boolean, so
        // comparing them covers the other branch.
        let identity = |entry: &Entry| (entry.subject.title(), entry.subject.unit.clone());
        let known: HashSet<_> = entries.iter().map(identity).collect();
        let others = resources::compare(&swapped(old), &swapped(&new), false, &reencrypted);
        entries.extend(others.into_iter().filter(|entry| !known.contains(&identity(entry))));
    }
    entries.extend(files::compare(&files, [old, &new], mode, &reencrypted, is_plain_now));
    if entries.iter().any(|entry| entry.subject.kind.is_none() && entry.subject.file.is_none()) {
        let cause = "some resources are hidden whole, since a render with placeholders does not give them";
        let fix = "if the same render fails with `--redact`, its message says why";
        warnings.add(Diagnostic::warning(Code::Redacted, cause).fix(fix));
    }
    entries
}

fn swapped(side: &WithTwin) -> WithTwin {
    WithTwin {
        objects: side.twins.clone(),
        twins: side.objects.clone(),
        sources: Arc::default(),
        secret_units: side.secret_units.clone(),
    }
}
