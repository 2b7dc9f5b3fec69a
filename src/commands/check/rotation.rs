//! Finds the files that have lost a recipient and kept their data key.
//!
//! `sops updatekeys` leaves that behind. The recipient can unwrap the key from the old file in git's history, and open
//! the new file with it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::advice;
use super::findings::Findings;
use super::remedy::{Remedy, Step};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::commands::Context;
use crate::git::repository::{Kind, Repository};
use crate::review::diff::pair_files;
use crate::sops::EncryptedFile;
use crate::sops::creation_rules::CreationRules;
use crate::sops::keys::{Holder, WrappedKey};

/// `files` are the encrypted files below `paths`, each with its real path.
pub fn check(
    files: &[(&Path, Arc<EncryptedFile>)],
    paths: &[PathBuf],
    revision: &str,
    rules: &CreationRules<'_>,
    context: &Context,
    findings: &mut Findings,
) -> Result<()> {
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
    for (old, new) in pairs {
        let Some(finding) = finding(old, new, revision) else { continue };
        let path = files::clean(&context.loader.working_dir().join(&new.name));
        let config = advice::bypass(&path, rules);
        let remedy = Remedy::for_encrypted(new, vec![Step::Rotate(new.rotate_command())], config);
        findings.add_with_remedy(finding, remedy.then(", and then change the secrets"));
    }
    Ok(())
}

/// The encrypted files of `revision` that are among `files`, or that may have been moved there.
fn earlier_files(
    repository: &Repository,
    revision: &str,
    files: &[(&Path, Arc<EncryptedFile>)],
    context: &Context,
) -> Result<Vec<Arc<EncryptedFile>>> {
    let paths: HashSet<&Path> = files.iter().map(|(path, _)| *path).collect();
    let entries = repository.entries(&repository.merge_base(revision)?)?;
    let mut candidates: Vec<_> = entries.iter().filter(|entry| entry.kind != Kind::Submodule).collect();
    candidates.retain(|entry| {
        let path = repository.top.join(&entry.path);
        !entry.is_too_large() && (paths.contains(&*path) || !path.exists())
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
    let removed: String =
        holders(old).difference(&holders(new)).map(|holder| format!("\nremoved: {holder}")).collect();
    if removed.is_empty() || !old.has_same_data_key(new) {
        return None;
    }
    let cause = format!(
        "a recipient was removed since {revision}, and can still open this file, as its data key is the same{removed}"
    );
    Some(Diagnostic::error(Code::Recipients, cause).file(&new.name).line(new.metadata().next()?.line))
}

fn holders(file: &EncryptedFile) -> BTreeSet<Holder> {
    file.metadata().flat_map(|metadata| metadata.key_groups.keys()).map(WrappedKey::holder).collect()
}
