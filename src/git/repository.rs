//! Asks git for commits and their files.
//!
//! Nothing here writes into the repository, except that git stores what it fetches for a partial clone.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::program::{Git, records};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::MAX_FILE_BYTES;
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

const FETCH_HISTORY: &str =
    "run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`";
const LACKS_FILES: &str = "git does not have all the files of the revision to compare with";
const FETCH_FILES: &str = "in a partial clone, run `git fetch --refetch --no-filter`";

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top folder of the working tree.
    pub top: PathBuf,
    pub(super) git: Git,
}

/// One file of a commit, or of the index.
#[derive(Clone, Debug)]
pub struct Entry {
    /// From the top folder.
    pub path: PathBuf,
    pub kind: Kind,
    /// The hash of the file's content, or a submodule's commit.
    pub id: String,
    /// `None` if git does not have the content, as in a partial clone.
    pub size: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Executable,
    Link,
    Submodule,
}

impl Repository {
    /// The repository in which the absolute `path` lies, or would lie if it existed.
    pub fn around(path: &Path, supervisor: &Supervisor) -> Result<Self> {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let top = Git::in_folder(folder, supervisor).run(&["rev-parse", "--show-toplevel"], b"")?.or_refuse(
            "there is no git repository here, so there is no revision to compare with",
            "run this in a clone, or make one with `git init` and commit the files",
        )?;
        Ok(Self::at(OsStr::from_bytes(top.expose().trim_ascii_end()).into(), supervisor))
    }

    pub(super) fn at(top: PathBuf, supervisor: &Supervisor) -> Self {
        Self { git: Git::in_folder(&top, supervisor), top }
    }

    /// The newest commit that `revision` and `HEAD` have in common.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let Some(head) = self.commit_of("HEAD")? else {
            return fault("this repository has no commit yet").fix("commit the files first").refuse();
        };
        if revision == "HEAD" {
            return Ok(head);
        }
        let commit = self.commit_of(revision)?;
        // During a merge, the next commit will have a second parent.
        let heads: Vec<String> = [head].into_iter().chain(self.commit_of("MERGE_HEAD")?).collect();
        let heads: Vec<&str> = heads.iter().map(String::as_str).collect();
        if let Some(commit) = &commit
            && let Some(base) = self.line(&[&["merge-base", commit], &heads[..]].concat())?
        {
            return Ok(base);
        }
        let (cause, fix) = match commit {
            None => (format!("git knows no revision `{revision}`"), "correct it, or run `git fetch`"),
            Some(_) => (format!("`{revision}` and HEAD have no commit in common"), "name another revision"),
        };
        if self.line(&["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true") {
            return fault(format!("{cause} in this shallow clone")).fix(FETCH_HISTORY).refuse();
        }
        fault(cause).fix(fix).refuse()
    }

    fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    /// The files that git tracks though an ignore file matches them, each by its absolute path.
    pub fn ignored_but_tracked(&self) -> Result<Vec<PathBuf>> {
        let listing =
            self.git.run(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], b"")?;
        let listing = listing.output().unwrap_or_default();
        Ok(records(&listing).map(|path| self.top.join(OsStr::from_bytes(path))).collect())
    }

    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>> {
        let listing = self.git.fetching().run(&["ls-tree", "-r", "-z", "--full-tree", commit], b"")?;
        self.entries_in(&listing.or_refuse(LACKS_FILES, FETCH_FILES)?)
    }

    /// Reads what `git ls-tree` or `git ls-files --stage` has printed, and asks for the size of each file.
    pub(super) fn entries_in(&self, listing: &SecretBytes) -> Result<Vec<Entry>> {
        let entries: Option<Vec<Entry>> = records(listing).map(Entry::parse).collect();
        let mut entries = entries.ok_or_else(lacks_files)?;
        let ids: String = entries.iter().map(|entry| format!("{}\n", entry.id)).collect();
        let sizes = self.git.run(&["cat-file", "--buffer", "--batch-check=%(objectsize)"], ids.as_bytes())?;
        let sizes = sizes.or_refuse(LACKS_FILES, FETCH_FILES)?;
        for (entry, size) in entries.iter_mut().zip(String::from_utf8_lossy(sizes.expose()).lines()) {
            entry.size = size.parse().ok();
        }
        Ok(entries)
    }

    /// Calls `visit` with the content of each of `entries`, none of which may be larger than the limit for a file.
    pub fn read(
        &self,
        mut entries: &[&Entry],
        mut visit: impl FnMut(&Entry, &[u8]) -> Result<()>,
    ) -> Result<()> {
        while !entries.is_empty() {
            // git's output is held in memory, so it is asked for a portion at a time.
            let mut size = 0;
            let is_full = |entry: &&Entry| {
                size += entry.size.unwrap_or(0);
                size > MAX_FILE_BYTES
            };
            let portion;
            (portion, entries) =
                entries.split_at(entries.iter().position(is_full).unwrap_or(entries.len()).max(1));
            let ids: String = portion.iter().map(|entry| format!("{}\n", entry.id)).collect();
            let output = self.git.run(&["cat-file", "--buffer", "--batch=%(objectsize)"], ids.as_bytes())?;
            let output = output.or_refuse(LACKS_FILES, FETCH_FILES)?;
            let mut rest = output.expose();
            for entry in portion {
                let content;
                (content, rest) =
                    entry.size.and_then(|size| split_content(rest, size)).ok_or_else(lacks_files)?;
                visit(entry, content)?;
            }
        }
        Ok(())
    }

    /// The content of `entry`, which git fetches if it does not have it.
    pub(super) fn fetch(&self, entry: &Entry) -> Result<SecretBytes> {
        self.git.fetching().run(&["cat-file", "blob", &entry.id], b"")?.or_refuse(
            "this partial clone lacks the file, and git cannot fetch it",
            "give git access to the clone's remote, or clone without `--filter`",
        )
    }

    /// The absolute path of `name` in the repository's `.git`, wherever that is.
    pub(super) fn git_path(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.git.run(&["rev-parse", "--git-path", name], b"")?.output();
        Ok(path.map(|path| self.top.join(OsStr::from_bytes(path.expose().trim_ascii_end()))))
    }

    /// The one line that git prints, or `None` if git fails.
    pub(super) fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.git.run(arguments, b"")?.output();
        Ok(output.map(|output| String::from_utf8_lossy(output.expose()).trim().to_owned()))
    }
}

impl Entry {
    /// Reads `MODE TYPE ID` or `MODE ID STAGE`, a tab and a path. A path that would lead out of its folder is not taken.
    pub fn parse(record: &[u8]) -> Option<Self> {
        let (fields, path) = record.split_at(memchr::memchr(b'\t', record)?);
        let fields: Vec<&str> = str::from_utf8(fields).ok()?.split_whitespace().collect();
        let ([mode, "blob" | "commit", id] | [mode, id, _]) = fields[..] else { return None };
        let kind = match mode {
            "160000" => Kind::Submodule,
            "120000" => Kind::Link,
            "100755" => Kind::Executable,
            _ => Kind::File,
        };
        let path = PathBuf::from(OsStr::from_bytes(&path[1..]));
        let is_plain =
            path.components().all(|step| matches!(step, Component::Normal(name) if name != ".git"));
        (is_plain && path.file_name().is_some()).then(|| Self { path, kind, id: id.to_owned(), size: None })
    }

    /// Such a file is refused by its size alone, so nothing needs its content.
    pub fn is_too_large(&self) -> bool {
        self.size.is_some_and(|size| size > MAX_FILE_BYTES)
    }
}

/// Splits off one answer of `git cat-file`: a line with the size, the content, and a line break.
pub fn split_content(output: &[u8], size: u64) -> Option<(&[u8], &[u8])> {
    let rest = output.strip_prefix(format!("{size}\n").as_bytes())?;
    let (content, rest) = rest.split_at_checked(usize::try_from(size).ok()?)?;
    Some((content, rest.strip_prefix(b"\n")?))
}

fn lacks_files() -> Diagnostic {
    fault(LACKS_FILES).fix(FETCH_FILES)
}

fn fault(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Program, cause)
}
