//! `unsops merge`: git's merge driver for encrypted files, and the way to settle a conflict that it has reported.

use std::fs;
use std::path::{Path, PathBuf};

use super::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::loader::{Loader, read_regular};
use crate::base::secret::SecretBytes;
use crate::base::text::shell_path;
use crate::git::merge::{self as git, Markers};
use crate::sops::Mode;
use crate::sops::merge::{CONFLICT_OF_BASES, Merge, Side, Versions};

/// git has put the versions of the file at `path` into `files`, and expects the result in the place of ours.
pub fn as_driver(
    files: &Versions<PathBuf>,
    path: &Path,
    choice: Option<Side>,
    markers: &Markers,
    context: &Context,
) -> Result<()> {
    let read = |file: &PathBuf| -> Result<SecretBytes> {
        Ok(read_regular(file).map_err(|error| context.loader.unreadable(path, &error))?.into())
    };
    let bytes = Versions { base: read(&files.base)?, ours: read(&files.ours)?, theirs: read(&files.theirs)? };
    let name = name_for_user(path, context);
    let outcome = match open(&bytes, &name, context) {
        Ok(None) => {
            let files = [&files.ours, &files.base, &files.theirs];
            return git::merge_plain(files, markers, &context.supervisor)
                .map_err(|faults| faults.in_file(&name));
        }
        Ok(Some(merge)) => finish(&merge, &name, &files.ours, choice, context),
        Err(faults) => Err(faults),
    };
    match outcome {
        // git goes on whatever becomes of the bases. An older base would let the merge undo a removal unnoticed.
        Err(_) if choice == Some(Side::Neither) => write(&files.ours, CONFLICT_OF_BASES.as_bytes(), context),
        outcome => outcome,
    }
}

/// Merges the versions that git's index has of the file at `path`, into that file.
pub fn from_index(path: &Path, choice: Option<Side>, context: &Context) -> Result<()> {
    let [base, ours, theirs] = git::stages(&context.loader.working_dir().join(path), &context.supervisor)?;
    let name = path.display().to_string();
    let refusal =
        |cause: &str, fix: &str| Diagnostic::error(Code::Config, cause).file(&name).fix(fix).refuse();
    let (Some(ours), Some(theirs)) = (ours, theirs) else {
        return refusal(
            "git does not have two sides of this file",
            "name a file that `git status` lists as modified or added by both",
        );
    };
    let Some(merge) = open(&Versions { base: base.unwrap_or_default(), ours, theirs }, &name, context)?
    else {
        return refusal("this file is not encrypted", "settle its conflict in an editor");
    };
    if read_regular(path).is_ok_and(|current| merge.is_edited_by_hand(&current)) {
        let file = shell_path(&name);
        return refusal(
            "this file has been edited since the conflict, and a new merge would undo that",
            &format!(
                "to keep it as it is, run `git add {file}`; to drop the edit, run `git checkout --ours {file}` first"
            ),
        );
    }
    finish(&merge, &name, path, choice, context)
}

/// git runs a driver in the top folder, and tells it the folder in which the user will run the commands of a fix.
fn name_for_user(path: &Path, context: &Context) -> String {
    let top = context.loader.working_dir();
    let of_user =
        context.environment.path("GIT_PREFIX").and_then(|folder| Loader::new(top.join(folder), None).ok());
    of_user.map_or_else(|| path.display().to_string(), |loader| loader.name(&top.join(path)))
}

/// Returns `None` for a plain file. That needs no key, so it can be merged even under redaction.
fn open<'a>(bytes: &Versions<SecretBytes>, name: &str, context: &'a Context) -> Result<Option<Merge<'a>>> {
    let opened = match Merge::open(name, bytes.as_ref().map(SecretBytes::expose), context.opener(None)) {
        Ok(Some(_)) | Err(_) if context.mode != Mode::Plaintext => {
            Diagnostic::error(Code::Redacted, "a merge needs keys, and redaction reads none")
                .fix("unset UNSOPS_REDACT")
                .refuse()
        }
        opened => opened,
    };
    opened.map_err(|faults| not_merged(faults, name))
}

/// Writes the result to `target`. On a conflict that no `choice` settles, it writes the result and fails.
fn finish(
    merge: &Merge<'_>,
    name: &str,
    target: &Path,
    choice: Option<Side>,
    context: &Context,
) -> Result<()> {
    let merged = merge.finish(choice).map_err(|faults| not_merged(faults, name))?;
    write(target, merged.text.expose().as_bytes(), context)?;
    let Some(conflict) = merged.conflict.filter(|_| choice != Some(Side::Neither)) else { return Ok(()) };
    let side = if choice == Some(Side::Theirs) { "theirs" } else { "ours" };
    let cause = format!("{conflict}\nthe file has {side} there, and every other edit of both sides");
    let (message, file) = (Diagnostic::error(Code::MergeConflict, cause).file(name), shell_path(name));
    if choice.is_some() {
        context.warnings.add(message.severity(Severity::Note));
        return Ok(());
    }
    let fix = format!(
        "to keep ours, run `git add {file}`; to take theirs, run `unsops merge --take theirs {file} && git add {file}`; \
         for other values, run `sops edit {file} && git add {file}`"
    );
    message.fix(fix).refuse()
}

fn write(target: &Path, bytes: &[u8], context: &Context) -> Result<()> {
    context.supervisor.without_interruption(|| fs::write(target, bytes)).map_err(|error| {
        Diagnostic::error(Code::System, format!("the merge cannot be written: {error}"))
            .fix("check the disk, and merge again")
            .into()
    })
}

fn not_merged(faults: Report, name: &str) -> Report {
    let file = shell_path(name);
    let fix = format!(
        "mend the error above and run `unsops merge {file}`, or give up one side's edits by `git checkout --ours {file}` or \
         `git checkout --theirs {file}`; then run `git add {file}`"
    );
    let summary =
        Diagnostic::error(Code::MergeConflict, "the file is left as it is, without their edits").fix(fix);
    // The usual fix is for the file in the working tree, and these versions are in git.
    let for_merge = |fault: Diagnostic| match fault.code {
        Code::MacMismatch => fault.fix(format!(
            "find out who has edited it; to accept that, run `unsops merge --mac ignore {file}`"
        )),
        _ => fault,
    };
    faults.into_iter().map(for_merge).chain([summary]).collect::<Report>().in_file(name)
}
