//! Writes one commit of a repository into the cache: from the user's clone if that has it, and else from the server.
//!
//! A snapshot holds each file as git stores it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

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
    /// Whether symbolic links are kept. One may lead anywhere, so whoever reads such a snapshot must confine each path.
    pub has_links: bool,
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
            let mut writer = Writer { snapshots: self, folder, source, size: 0, links: Vec::new() };
            writer.write(repository, &source.url, &commit, Path::new(""), 0)?;
            writer.write_links()
        })?;
        Ok((commit, folder))
    }
}

struct Writer<'a> {
    snapshots: &'a Snapshots<'a>,
    folder: &'a TempFolder,
    source: &'a Source,
    size: u64,
    /// Each with its target. They are written last, so that no file is written through one.
    links: Vec<(PathBuf, PathBuf)>,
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
        let is_link =
            |entry: &&Entry| self.source.has_links && entry.kind == Kind::Link && !entry.is_too_large();
        repository.read(&entries.iter().filter(is_link).collect::<Vec<_>>(), |entry, target| {
            self.links.push((place.join(&entry.path), OsStr::from_bytes(target).into()));
            Ok(())
        })?;
        let has_submodules = self.source.has_submodules;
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

    fn write_links(&self) -> Result<()> {
        let top = self.folder.path();
        self.folder.change(|| {
            // With all folders made first, a link cannot take the place of a folder that another link lies in.
            self.links
                .iter()
                .filter_map(|(link, _)| link.parent())
                .try_for_each(|folder| fs::create_dir_all(top.join(folder)))?;
            self.links.iter().try_for_each(|(link, target)| symlink(target, top.join(link)))
        })
    }
}

/// A partial clone may have a commit and lack its files.
fn is_whole(repository: &Repository, commit: &str) -> bool {
    let arguments = ["rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit];
    repository.line(&arguments).is_ok_and(|missing| missing.is_some_and(|missing| missing.is_empty()))
}

fn folder_name(source: &Source, commit: &str) -> String {
    let submodules = if source.has_submodules { "-with-submodules" } else { "" };
    format!("{commit}{submodules}{}", if source.has_links { "-with-links" } else { "" })
}
