//! Finds the files that have lost a recipient and kept their data key.
//!
//! `sops updatekeys` leaves that behind. The recipient can unwrap the key from the old file in git's history, and open
//! the new file with it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files::MAX_FILE_BYTES;
use crate::base::text::shell_path;
use crate::commands::Context;
use crate::diff::git::{Kind, Repository};
use crate::diff::pair_files;
use crate::sops::EncryptedFile;

/// `files` are the encrypted files below `paths`, each with its real path.
pub fn check(
    files: &[(&Path, Arc<EncryptedFile>)],
    paths: &[PathBuf],
    revision: &str,
    context: &Context,
) -> Result<Report> {
    let mut tops = HashSet::new();
    let mut earlier = Vec::new();
    for path in paths {
        let repository = Repository::around(&context.loader.resolve(path)?, &context.supervisor)?;
        if tops.insert(repository.top.clone()) {
            earlier.extend(earlier_files(&repository, revision, files, context)?);
        }
    }
    let current: Vec<_> = files.iter().map(|(_, file)| Arc::clone(file)).collect();
    let pairs = pair_files(&earlier, &current, |file| file).into_iter().filter_map(|(old, new)| old.zip(new));
    Ok(pairs.filter_map(|(old, new)| finding(old, new, revision)).collect())
}

/// The encrypted files of `revision` that are among `files`, or that may have been moved there.
fn earlier_files(
    repository: &Repository<'_>,
    revision: &str,
    files: &[(&Path, Arc<EncryptedFile>)],
    context: &Context,
) -> Result<Vec<Arc<EncryptedFile>>> {
    let paths: HashSet<&Path> = files.iter().map(|(path, _)| *path).collect();
    let entries = repository.entries(&repository.merge_base(revision)?)?;
    let mut candidates: Vec<_> = entries.iter().filter(|entry| entry.kind != Kind::Submodule).collect();
    candidates.retain(|entry| {
        let path = repository.top.join(&entry.path);
        entry.size <= MAX_FILE_BYTES && (paths.contains(&*path) || !path.exists())
    });
    let mut earlier = Vec::new();
    repository.read(&candidates, |entry, content| {
        let name = context.loader.name(&repository.top.join(&entry.path));
        earlier.extend(EncryptedFile::parse(&name, content).ok().flatten().map(Arc::new));
        Ok(())
    })?;
    Ok(earlier)
}

fn finding(old: &EncryptedFile, new: &EncryptedFile, revision: &str) -> Option<Diagnostic> {
    let [before, now] = [old, new].map(|file| {
        let keys = file.metadata().flat_map(|metadata| metadata.key_groups.keys());
        keys.map(|key| key.identity()).collect::<BTreeSet<_>>()
    });
    let removed = before
        .difference(&now)
        .map(|(kind, recipient)| format!("\nremoved: {} {recipient:.200}", kind.list_name()));
    let removed: String = removed.collect();
    if removed.is_empty() || !old.has_same_data_key(new) {
        return None;
    }
    let cause = format!(
        "a recipient was removed since {revision}, and can still open this file, as its data key is the same{removed}"
    );
    let fix =
        format!("run `{} {}`, and then change the secrets", new.rotate_command(), shell_path(&new.name));
    Some(
        Diagnostic::error(Code::Recipients, cause).file(&new.name).line(new.metadata().next()?.line).fix(fix),
    )
}
