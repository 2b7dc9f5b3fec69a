//! Writes one commit of a repository into the cache: from the user's clone if that has it, and else from the server.
//!
//! A snapshot holds each file as git stores it, and no symbolic link.

use std::fs::File;
use std::path::Path;

use super::address::submodule_url;
use super::clone::LocalClone;
use super::refs::{Refs, Revision};
use super::remote::{Server, cannot_fetch};
use super::repository::{Entry, Kind, Repository};
use crate::base::diagnostic::Result;
use crate::base::http::Deadline;
use crate::process::{CachedFolder, Supervisor, TempFolder};

const MAX_SNAPSHOT_BYTES: u64 = 1 << 30;
const MAX_NESTED_SUBMODULES: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub url: String,
    pub revision: Revision,
    pub has_submodules: bool,
}

pub struct Snapshots<'a> {
    pub supervisor: &'a Supervisor,
    pub deadline: Deadline,
    /// Refuses if the network may not be used.
    pub allow_network: &'a dyn Fn() -> Result<()>,
}

impl Snapshots<'_> {
    /// Returns the commit, and the folder with its files. `clone` is a clone of that repository, if there is one.
    pub fn take(&self, source: &Source, clone: Option<&LocalClone>) -> Result<(String, CachedFolder)> {
        if let Some(clone) = clone
            && let Some(commit) = clone.commit(&source.url, &source.revision)
            && is_whole(&clone.repository, &commit)
        {
            return self.store(source, &clone.repository, commit);
        }
        let remote = self.connect(&source.url)?;
        let refs =
            if matches!(source.revision, Revision::Commit(_)) { Refs::default() } else { remote.refs()? };
        let Some((wanted, commit)) = refs.find(&source.revision) else {
            return Err(cannot_fetch(
                &source.url,
                &format!("it has nothing that matches `{}`", source.revision),
            ));
        };
        match self.supervisor.find_cached(&folder_name(source, commit)) {
            Some(folder) => Ok((commit.clone(), folder)),
            None => self.store(source, &remote.repository, remote.fetch(wanted)?),
        }
    }

    fn connect(&self, url: &str) -> Result<Server> {
        (self.allow_network)()?;
        Server::new(url, self.deadline, self.supervisor)
    }

    fn store(
        &self,
        source: &Source,
        repository: &Repository,
        commit: String,
    ) -> Result<(String, CachedFolder)> {
        let folder = self.supervisor.cached(&folder_name(source, &commit), |folder| {
            let mut writer =
                Writer { snapshots: self, folder, has_submodules: source.has_submodules, size: 0 };
            writer.write(repository, &source.url, &commit, Path::new(""), 0)
        })?;
        Ok((commit, folder))
    }
}

struct Writer<'a> {
    snapshots: &'a Snapshots<'a>,
    folder: &'a TempFolder,
    has_submodules: bool,
    size: u64,
}

impl Writer<'_> {
    /// Writes the files of `commit` at `place`. `depth` counts the submodules that lead there.
    fn write(
        &mut self,
        repository: &Repository,
        url: &str,
        commit: &str,
        place: &Path,
        depth: usize,
    ) -> Result<()> {
        let entries = repository.entries(commit)?;
        let files = entries.iter().filter(|entry| matches!(entry.kind, Kind::File | Kind::Executable));
        let (too_large, files): (Vec<&Entry>, Vec<&Entry>) = files.partition(|entry| entry.is_too_large());
        self.size += files.iter().filter_map(|entry| entry.size).sum::<u64>();
        if self.size > MAX_SNAPSHOT_BYTES || depth > MAX_NESTED_SUBMODULES {
            return Err(cannot_fetch(
                url,
                "its files pass the limit of 1 GiB, or its submodules that of 10 levels",
            ));
        }
        repository.read(&files, |entry, content| self.folder.write(&place.join(&entry.path), content))?;
        // A render refuses such a file by its size alone, so it needs no content.
        for Entry { path, size, .. } in too_large {
            self.folder.write(&place.join(path), b"")?;
            let path = self.folder.path().join(place).join(path);
            self.folder.change(|| File::create(path)?.set_len(size.unwrap_or(0)))?;
        }
        let has_submodules = self.has_submodules;
        for submodule in entries.iter().filter(|entry| has_submodules && entry.kind == Kind::Submodule) {
            let Some(written) = repository.url_of(&submodule.path, &entries)? else { continue };
            let (url, place) = (submodule_url(&written, url), place.join(&submodule.path));
            match repository.with_commit_of(submodule, &entries)? {
                Some(local) => self.write(&local, &url, &submodule.id, &place, depth + 1)?,
                None => {
                    let remote = self.snapshots.connect(&url)?;
                    self.write(&remote.repository, &url, &remote.fetch(&submodule.id)?, &place, depth + 1)?;
                }
            }
        }
        Ok(())
    }
}

/// A partial clone may have a commit and lack its files.
fn is_whole(repository: &Repository, commit: &str) -> bool {
    let arguments = ["rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit];
    repository.line(&arguments).is_ok_and(|missing| missing.is_some_and(|missing| missing.is_empty()))
}

fn folder_name(source: &Source, commit: &str) -> String {
    format!("{commit}{}", if source.has_submodules { "-with-submodules" } else { "" })
}
