//! Writes the files of a commit, as they are stored, into a temporary folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use super::repository::{Entry, Kind, Repository};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::MAX_FILE_BYTES;
use crate::process::{Supervisor, TempFolder};
use crate::sops::{ciphertext_in, mentions_token};

const MAX_EXPORT_BYTES: u64 = 4 << 30;
/// Up to this size, an export is kept in memory. A container's /dev/shm has 64 MiB by default.
const SMALL_EXPORT_BYTES: u64 = 8 << 20;
const PAGE_BYTES: u64 = 4096;

/// The export repeats the checkout's absolute path below its folder, so that `../..` stays inside that folder.
pub struct Export {
    folder: TempFolder,
    /// Every token in the commit.
    pub tokens: HashSet<String>,
    size: u64,
    /// Each link, with its target.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Export {
    pub fn of(repository: &Repository<'_>, commit: &str, supervisor: &Supervisor) -> Result<Self> {
        let entries = repository.entries(commit)?;
        let folder =
            if is_small(&entries) { supervisor.temp_folder()? } else { supervisor.temp_folder_on_disk()? };
        let mut export = Self { folder, tokens: HashSet::new(), size: 0, links: Vec::new() };
        export.add(repository, &entries)?;
        // Links come last, so that no file can be written through one.
        export.folder.change(|| export.links.iter().try_for_each(|(link, target)| symlink(target, link)))?;
        Ok(export)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Where the export has the working tree's absolute `path`.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        self.folder().components().chain(path.components().skip(1)).collect()
    }

    fn add(&mut self, repository: &Repository<'_>, entries: &[Entry]) -> Result<()> {
        let top = self.place_of(&repository.top);
        let (submodules, files): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| entry.kind == Kind::Submodule);
        let (too_large, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|entry| entry.size > MAX_FILE_BYTES);
        self.size += files.iter().map(|entry| entry.size).sum::<u64>();
        if self.size > MAX_EXPORT_BYTES {
            return Diagnostic::error(
                Code::Limit,
                "the files of the revision pass the limit of 4 GiB together",
            )
            .fix("keep the manifests in a smaller repository")
            .refuse();
        }
        // The top folder of a checkout is recognised by its `.git`.
        let mut folders = HashSet::from([Path::new(".git")]);
        folders.extend(entries.iter().filter_map(|entry| entry.path.parent()));
        self.folder.change(|| folders.iter().try_for_each(|folder| fs::create_dir_all(top.join(folder))))?;

        repository.read(&files, |entry, content| {
            if entry.kind == Kind::Link {
                let target = Path::new(OsStr::from_bytes(content));
                // An absolute link must not lead back into the working tree.
                let target = if target.starts_with(&repository.top) {
                    self.place_of(target)
                } else {
                    target.to_owned()
                };
                self.links.push((top.join(&entry.path), target));
                return Ok(());
            }
            if mentions_token(content) {
                let text = String::from_utf8_lossy(content);
                self.tokens.extend(ciphertext_in(&text).map(|(_, token)| token.to_owned()));
            }
            self.folder.change(|| create(&top, entry)?.write_all(content))
        })?;
        // A render refuses such a file by its size alone, so it needs no content.
        self.folder
            .change(|| too_large.iter().try_for_each(|entry| create(&top, entry)?.set_len(entry.size)))?;
        for entry in submodules {
            if let Some(submodule) = repository.submodule(&entry.path) {
                self.add(&submodule, &submodule.entries(&entry.id)?)?;
            }
        }
        Ok(())
    }
}

/// The size of a submodule is not known yet.
fn is_small(entries: &[Entry]) -> bool {
    entries.iter().all(|entry| entry.kind != Kind::Submodule)
        && entries.iter().map(|entry| entry.size + PAGE_BYTES).sum::<u64>() <= SMALL_EXPORT_BYTES
}

fn create(top: &Path, entry: &Entry) -> io::Result<File> {
    let mode = if entry.kind == Kind::Executable { 0o700 } else { 0o600 };
    File::options().write(true).create(true).truncate(true).mode(mode).open(top.join(&entry.path))
}
