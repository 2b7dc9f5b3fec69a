//! Does git's part of a merge: sets up the driver, reads a conflict from the index, and merges plain files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::program::{Git, Reply};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

pub const DRIVER: &str = "unsops";

/// How a conflict is marked in a plain file.
pub struct Markers {
    pub size: Option<u16>,
    /// What git calls ours, the base and theirs. It tells a driver from 2.44 on.
    pub labels: Option<[String; 3]>,
}

/// `program` is the shell word that starts unsops.
pub fn set_up_driver(program: &str, folder: &Path, supervisor: &Supervisor) -> Result<()> {
    let program = program.replace('%', "%%");
    let command =
        |flags: &str| format!("{program} merge {flags}--marker-size %L --labels %X %S %Y -- %O %A %B %P");
    let settings = [
        (format!("merge.{DRIVER}.name"), "SOPS files, by key".to_owned()),
        (format!("merge.{DRIVER}.driver"), command("")),
        // Where two branches have several bases, git merges those first, and goes on whatever their conflicts.
        (format!("merge.{DRIVER}.recursive"), format!("{DRIVER}-bases")),
        (format!("merge.{DRIVER}-bases.driver"), command("--take neither ")),
    ];
    settings.iter().try_for_each(|(name, value)| {
        let reply = Git::in_folder(folder, supervisor).run(&["config", "--local", name, value], b"")?;
        reply.or_refuse("git cannot store the merge driver", "run this in a clone").map(drop)
    })
}

/// The base, ours and theirs of the file at the absolute `path`, as far as the index has a conflict for it.
pub fn stages(path: &Path, supervisor: &Supervisor) -> Result<[Option<SecretBytes>; 3]> {
    let git =
        Git::in_folder(path.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("/")), supervisor);
    let read = |stage: u8| {
        let mut object = OsString::from(format!(":{stage}:./"));
        object.push(path.file_name().unwrap_or_default());
        git.run(&["cat-file".into(), "blob".into(), object], b"").map(Reply::output)
    };
    Ok([read(1)?, read(2)?, read(3)?])
}

/// Merges `files`, which are ours, the base and theirs, into the first, as git does without a driver.
pub fn merge_plain(files: [&PathBuf; 3], markers: &Markers, supervisor: &Supervisor) -> Result<()> {
    let mut arguments: Vec<OsString> = vec!["merge-file".into()];
    arguments.extend(markers.size.map(|size| format!("--marker-size={size}").into()));
    // This is the algorithm of `git merge`. The release that brought the labels also brought this flag.
    arguments.extend(markers.labels.is_some().then(|| "--diff-algorithm=histogram".into()));
    for label in markers.labels.clone().unwrap_or(["ours", "base", "theirs"].map(String::from)) {
        arguments.extend(["-L".into(), label.into()]);
    }
    arguments.push("--".into());
    arguments.extend(files.map(Into::into));
    match Git::in_folder(Path::new("."), supervisor).run(&arguments, b"")? {
        Reply::Output(_) => Ok(()),
        Reply::Failure(_) => {
            Diagnostic::error(Code::MergeConflict, "a file that is not encrypted has a conflict")
                .fix("settle it as any other")
                .refuse()
        }
    }
}
