//! Compares what two revisions render to, and shows no secret.
//!
//! [`git`] and [`export`] give the older revision as a folder. Once both are rendered, [`resources`] pairs their
//! objects, [`mask`] hides what the redacted twin does not show, and [`lines`] compares what is left. [`files`] adds
//! what only the encrypted files tell.

pub mod git;
pub mod print;

mod export;
mod files;
mod hunks;
mod lines;
mod mask;
mod model;
mod pairing;
mod pieces;
mod resources;

pub use export::Export;
pub use files::pair_files;
pub use model::{Diff, Object, Side};

use self::lines::Reencrypted;
use crate::sops::Mode;

/// `mode` is that in which both sides were rendered.
pub fn compare(old: &Side, new: &Side, mode: Mode) -> Vec<model::Entry> {
    let files = pair_files(&old.files, &new.files, |source| source.file());
    let reencrypted =
        if mode == Mode::Plaintext { Reencrypted::default() } else { files::reencrypted(&files) };
    let mut entries = resources::compare(old, new, mode, &reencrypted);
    entries.extend(files::compare(&files, [old, new], mode, &reencrypted));
    entries
}
