//! `unsops merge`: git's merge driver for encrypted files, and the way to settle a conflict that it has reported.

use std::fs;
use std::path::{Path, PathBuf};

use super::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::read_regular;
use crate::base::secret::SecretBytes;
use crate::base::text::shell_path;
use crate::git::merge::{self as git, Markers};
use crate::sops::Mode;
use crate::sops::merge::{Merged, Side, Versions, merge};

/// How many keys a message lists.
const MAX_KEYS: usize = 50;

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
    match run(&bytes, path, &files.ours, choice, context) {
        Ok(false) => {
            git::merge_plain([&files.ours, &files.base, &files.theirs], markers, &context.supervisor)
        }
        // As for a binary file, git is left with the older base. The merge that follows reports what is wrong.
        Err(_) if choice == Some(Side::Neither) => write(&files.ours, bytes.base.expose(), context),
        outcome => outcome.map(drop),
    }
}

/// Merges the versions that git's index has of the file at `path`, into that file.
pub fn from_index(path: &Path, choice: Option<Side>, context: &Context) -> Result<()> {
    let [base, ours, theirs] = git::stages(&context.loader.working_dir().join(path), &context.supervisor)?;
    let refusal = |cause: &str, fix: &str| {
        Diagnostic::error(Code::Config, cause).file(context.loader.name(path)).fix(fix).refuse()
    };
    let (Some(ours), Some(theirs)) = (ours, theirs) else {
        return refusal(
            "git does not have two sides of this file",
            "name a file that `git status` lists as modified or added by both",
        );
    };
    match run(&Versions { base: base.unwrap_or_default(), ours, theirs }, path, path, choice, context)? {
        true => Ok(()),
        false => refusal("this file is not encrypted", "settle its conflict in an editor"),
    }
}

/// Writes the merge to `target`, and returns whether the file is encrypted. A conflict is a fault, also if it is written.
fn run(
    bytes: &Versions<SecretBytes>,
    path: &Path,
    target: &Path,
    choice: Option<Side>,
    context: &Context,
) -> Result<bool> {
    let name = path.display().to_string();
    let bytes =
        Versions { base: &bytes.base, ours: &bytes.ours, theirs: &bytes.theirs }.map(SecretBytes::expose);
    let outcome = match merge(&name, bytes, choice, context.opener(None)) {
        Ok(Some(_)) | Err(_) if context.mode != Mode::Plaintext => {
            Diagnostic::error(Code::Redacted, "a merge needs keys, and redaction reads none")
                .fix("unset UNSOPS_REDACT")
                .refuse()
        }
        outcome => outcome,
    };
    let Some(merged) = outcome.map_err(|faults| not_merged(faults, &name))? else { return Ok(false) };
    write(target, merged.text.expose().as_bytes(), context)?;
    if merged.conflicts.is_empty() || choice.is_some() { Ok(true) } else { conflict(&merged, &name).refuse() }
}

fn write(target: &Path, bytes: &[u8], context: &Context) -> Result<()> {
    context.supervisor.without_interruption(|| fs::write(target, bytes)).map_err(|error| {
        Diagnostic::error(Code::System, format!("the merge cannot be written: {error}"))
            .fix("check the disk, and merge again")
            .into()
    })
}

fn conflict(Merged { conflicts, is_binary, .. }: &Merged, name: &str) -> Diagnostic {
    let (mut cause, file) = (String::from("both sides have changed"), shell_path(name));
    if *is_binary || conflicts.iter().any(String::is_empty) {
        cause += " this file, and it cannot be merged by key\nit holds our version";
    } else {
        cause += " these keys:";
        cause.extend(conflicts.iter().take(MAX_KEYS).map(|field| format!("\n  {field}")));
        cause.extend(
            (conflicts.len() > MAX_KEYS).then(|| format!("\n  and {} more", conflicts.len() - MAX_KEYS)),
        );
        cause += "\nthe file has our values for them, and every other edit of both sides";
    }
    Diagnostic::error(Code::MergeConflict, cause).file(name).fix(format!(
        "to keep ours, run `git add {file}`; to take theirs, run `unsops merge --take theirs {file} && git add {file}`; \
         for other values, run `sops edit {file}` first"
    ))
}

fn not_merged(faults: Report, name: &str) -> Report {
    let file = shell_path(name);
    let fix = format!(
        "mend that and run `unsops merge {file}`, where `--take ours` or `--take theirs` settles different settings; or give up \
         one side's edits by `git checkout --ours {file}` or `git checkout --theirs {file}`; then run `git add {file}`"
    );
    let summary =
        Diagnostic::error(Code::MergeConflict, "it is not merged, and has none of their edits").fix(fix);
    faults.into_iter().chain([summary]).collect::<Report>().in_file(name)
}
