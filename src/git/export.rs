//! Writes a revision into a temporary folder: the files of a commit, or those that git would commit.
//!
//! Two kinds of file are *deferred*: they are empty in the folder, and get their content when a render reads them.
//! A file that a partial clone lacks has to be fetched, and an uncommitted one may be large or hold plaintext.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::repository::{Entry, Kind, Repository};
use super::uncommitted::{Uncommitted, WorkingTree};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::MAX_FILE_BYTES;
use crate::base::loader::{Exported, read_regular};
use crate::process::TempFolder;
use crate::sops::{ciphertext_in, mentions_token};

const MAX_EXPORT_BYTES: u64 = 4 << 30;
/// Up to this size, an export is kept in memory. A container's /dev/shm has 64 MiB by default.
const SMALL_EXPORT_BYTES: u64 = 8 << 20;
const PAGE_BYTES: u64 = 4096;

/// The export repeats the checkout's absolute path below its folder, so that `../..` stays inside that folder.
/// The maps here go by the absolute path in the working tree.
#[derive(Debug)]
pub struct Export {
    folder: TempFolder,
    top: PathBuf,
    is_working_tree: bool,
    /// Every token in the files that git need not fetch.
    pub tokens: HashSet<String>,
    /// git's hash of each file and link. An uncommitted one has none.
    ids: HashMap<PathBuf, Option<String>>,
    /// The files that git tracks, here or in a later revision.
    pub tracked: BTreeSet<PathBuf>,
    deferred: HashMap<PathBuf, Deferred>,
    /// The commit of each submodule whose files git does not have.
    absent_submodules: HashMap<PathBuf, String>,
    size: u64,
    /// Each link, with its target.
    links: Vec<(PathBuf, PathBuf)>,
}

#[derive(Debug)]
struct Deferred {
    repository: Repository,
    source: Source,
    content: OnceLock<Result<Vec<u8>>>,
}

#[derive(Debug)]
enum Source {
    Remote(Entry),
    WorkingTree(Box<Uncommitted>),
}

impl Export {
    pub fn of_commit(repository: &Repository, commit: &str) -> Result<Self> {
        let files = WorkingTree { staged: repository.entries(commit)?, uncommitted: Vec::new() };
        Self::new(repository, files, false)
    }

    pub fn of_working_tree(repository: &Repository) -> Result<Self> {
        Self::new(repository, repository.working_tree()?, true)
    }

    /// The files that may differ from those of `other`, or that only one of the two has.
    pub fn touched(&self, other: &Self) -> BTreeSet<PathBuf> {
        let may_differ = |path: &&PathBuf| match (self.ids.get(*path), other.ids.get(*path)) {
            (Some(Some(id)), Some(Some(other_id))) => id != other_id,
            _ => true,
        };
        self.ids.keys().chain(other.ids.keys()).filter(may_differ).cloned().collect()
    }

    /// The submodules whose files are not here, unless `other` lacks those of the very same commit.
    pub fn unknown_submodules(&self, other: &Self) -> BTreeSet<&PathBuf> {
        let absent = self.absent_submodules.iter();
        absent
            .filter(|(path, id)| other.absent_submodules.get(*path) != Some(id))
            .map(|(path, _)| path)
            .collect()
    }

    fn new(repository: &Repository, files: WorkingTree, is_working_tree: bool) -> Result<Self> {
        let supervisor = &repository.git.supervisor;
        let folder = if is_small(&files.staged) {
            supervisor.temp_folder()?
        } else {
            supervisor.temp_folder_on_disk()?
        };
        let mut export = Self {
            folder,
            top: repository.top.clone(),
            is_working_tree,
            tokens: HashSet::new(),
            ids: HashMap::new(),
            tracked: BTreeSet::new(),
            deferred: HashMap::new(),
            absent_submodules: HashMap::new(),
            size: 0,
            links: Vec::new(),
        };
        export.add(repository, files)?;
        // Links come last, so that no file can be written through one.
        export.folder.change(|| export.links.iter().try_for_each(|(link, target)| symlink(target, link)))?;
        Ok(export)
    }

    fn add(
        &mut self,
        repository: &Repository,
        WorkingTree { staged, uncommitted }: WorkingTree,
    ) -> Result<()> {
        // The top folder of a checkout is recognised by its `.git`.
        let mut folders = HashSet::from([Path::new(".git")]);
        let paths = staged.iter().map(|entry| &entry.path).chain(uncommitted.iter().map(|file| &file.path));
        folders.extend(paths.filter_map(|path| path.parent()));
        let top = self.place_of(&repository.top);
        self.folder.change(|| folders.iter().try_for_each(|folder| fs::create_dir_all(top.join(folder))))?;
        self.add_stored(repository, &staged)?;
        uncommitted.into_iter().try_for_each(|file| self.add_uncommitted(repository, file))
    }

    fn add_stored(&mut self, repository: &Repository, entries: &[Entry]) -> Result<()> {
        let mut at_hand = Vec::new();
        for entry in entries {
            let path = repository.top.join(&entry.path);
            self.tracked.insert(path.clone());
            if entry.kind != Kind::Submodule {
                self.ids.insert(path.clone(), Some(entry.id.clone()));
            }
            match (entry.kind, entry.size) {
                (Kind::Submodule, _) => self.add_submodule(repository, entry, entries)?,
                (Kind::Link, None) => self.add_link(&path, as_path(repository.fetch(entry)?.expose())),
                (kind, None) => self.defer(path, kind, repository, Source::Remote(entry.clone()))?,
                (_, Some(size)) if entry.is_too_large() => self.add_too_large(&path, size)?,
                (_, Some(size)) => {
                    self.size += size;
                    at_hand.push(entry);
                }
            }
        }
        if self.size > MAX_EXPORT_BYTES {
            return Diagnostic::error(
                Code::Limit,
                "the files of the revision pass the limit of 4 GiB together",
            )
            .fix("keep the manifests in a smaller repository")
            .refuse();
        }
        repository.read(&at_hand, |entry, content| {
            let path = repository.top.join(&entry.path);
            if entry.kind == Kind::Link {
                self.add_link(&path, as_path(content));
                return Ok(());
            }
            self.add_tokens(content);
            self.write(&path, entry.kind, content)
        })
    }

    fn add_submodule(&mut self, repository: &Repository, entry: &Entry, entries: &[Entry]) -> Result<()> {
        if let Some(submodule) = repository.with_commit_of(entry, entries)? {
            let files = WorkingTree { staged: submodule.entries(&entry.id)?, uncommitted: Vec::new() };
            return self.add(&submodule, files);
        }
        let path = repository.top.join(&entry.path);
        self.folder.change(|| fs::create_dir_all(self.place_of(&path)))?;
        self.absent_submodules.insert(path, entry.id.clone());
        Ok(())
    }

    fn add_uncommitted(&mut self, repository: &Repository, file: Uncommitted) -> Result<()> {
        let path = repository.top.join(&file.path);
        if file.staged.is_some() {
            self.tracked.insert(path.clone());
        }
        self.ids.insert(path.clone(), None);
        if let Ok(target) = fs::read_link(&path) {
            self.add_link(&path, &target);
            return Ok(());
        }
        if file.metadata.len() > MAX_FILE_BYTES {
            return self.add_too_large(&path, file.metadata.len());
        }
        self.add_tokens(&read_regular(&path).unwrap_or_default());
        let kind =
            if file.metadata.permissions().mode() & 0o100 == 0 { Kind::File } else { Kind::Executable };
        self.defer(path, kind, repository, Source::WorkingTree(Box::new(file)))
    }

    fn defer(&mut self, path: PathBuf, kind: Kind, repository: &Repository, source: Source) -> Result<()> {
        self.write(&path, kind, b"")?;
        self.deferred
            .insert(path, Deferred { repository: repository.clone(), source, content: OnceLock::new() });
        Ok(())
    }

    /// A render refuses such a file by its size alone, so it needs no content.
    fn add_too_large(&self, path: &Path, size: u64) -> Result<()> {
        self.folder.change(|| File::create(self.place_of(path))?.set_len(size))
    }

    fn add_link(&mut self, path: &Path, target: &Path) {
        // An absolute link must not lead back into the working tree.
        let target = if target.starts_with(&self.top) { self.place_of(target) } else { target.to_owned() };
        self.links.push((self.place_of(path), target));
    }

    fn add_tokens(&mut self, content: &[u8]) {
        if mentions_token(content) {
            let text = String::from_utf8_lossy(content);
            self.tokens.extend(ciphertext_in(&text).map(|(_, token)| token.to_owned()));
        }
    }

    fn write(&self, path: &Path, kind: Kind, content: &[u8]) -> Result<()> {
        let mut options = File::options();
        options.write(true).create(true).truncate(true).mode(if kind == Kind::Executable {
            0o700
        } else {
            0o600
        });
        self.folder.change(|| options.open(self.place_of(path))?.write_all(content))
    }
}

impl Exported for Export {
    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn top(&self) -> &Path {
        &self.top
    }

    fn tracks(&self, path: &Path) -> bool {
        self.tracked.range(path.to_owned()..).next().is_some_and(|file| file.starts_with(path))
    }

    fn deferred_content(&self, path: &Path) -> Option<Result<Vec<u8>>> {
        let Deferred { repository, source, content } = self.deferred.get(path)?;
        let read = || match source {
            Source::Remote(entry) => Ok(repository.fetch(entry)?.expose().to_vec()),
            Source::WorkingTree(file) => {
                let unreadable = |error| {
                    Diagnostic::error(Code::Unreadable, format!("cannot be read: {error}"))
                        .fix("let this user read the file")
                };
                repository.as_committed(file, read_regular(path).map_err(unreadable)?)
            }
        };
        Some(content.get_or_init(read).clone())
    }

    fn write_deferred(&self) -> Result<()> {
        for path in self.deferred.keys() {
            self.write(path, Kind::File, &self.deferred_content(path).transpose()?.unwrap_or_default())?;
        }
        Ok(())
    }

    fn why_missing(&self, path: &Path) -> Option<Diagnostic> {
        let (cause, fix) = if path.ancestors().any(|folder| self.absent_submodules.contains_key(folder)) {
            (
                "this is in a submodule, and git does not have the commit that the revision names",
                "run `git submodule update --init --recursive`, and `git fetch` in the submodule",
            )
        } else if !self.is_working_tree || !path.exists() || self.place_of(path).exists() {
            return None;
        } else if path.starts_with(&self.top) {
            (
                "the render needs this, and git would not commit it, since it is ignored, is an empty folder, or is in another clone",
                "commit it, encrypted if it holds secrets; `git check-ignore -v` names the rule that ignores it",
            )
        } else {
            ("the render needs this, and it lies outside the repository", "move it into the repository")
        };
        Some(Diagnostic::error(Code::Unreadable, cause).fix(fix))
    }
}

/// The size of a submodule is not known yet.
fn is_small(staged: &[Entry]) -> bool {
    staged.iter().all(|entry| entry.kind != Kind::Submodule)
        && staged.iter().map(|entry| entry.size.unwrap_or(0) + PAGE_BYTES).sum::<u64>() <= SMALL_EXPORT_BYTES
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
