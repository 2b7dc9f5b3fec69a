//! Asks git for commits and their files. Nothing here writes into the repository.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::program;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::MAX_FILE_BYTES;
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

const FETCH_HISTORY: &str =
    "run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`";

pub struct Repository<'a> {
    /// The top folder of the working tree.
    pub top: PathBuf,
    supervisor: &'a Supervisor,
}

/// One file of a commit.
pub struct Entry {
    /// From the top folder.
    pub path: PathBuf,
    pub kind: Kind,
    /// The hash of the file's content, or a submodule's commit.
    pub id: String,
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Executable,
    Link,
    Submodule,
}

impl<'a> Repository<'a> {
    /// The repository in which the absolute `path` lies, or would lie if it existed.
    pub fn around(path: &Path, supervisor: &'a Supervisor) -> Result<Self> {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let inside = Self { top: folder.to_owned(), supervisor };
        match inside.run(&["rev-parse", "--show-toplevel"], b"")? {
            Ok(top) => Ok(Self { top: OsStr::from_bytes(top.expose().trim_ascii_end()).into(), supervisor }),
            Err(said) => {
                failure("there is no git repository here, so there is no revision to compare with", &said)
                    .fix("run this in a clone, or make one with `git init` and commit the files")
                    .refuse()
            }
        }
    }

    /// The submodule at `path`, if it is checked out.
    pub fn submodule(&self, path: &Path) -> Option<Self> {
        let top = self.top.join(path);
        top.join(".git").exists().then_some(Self { top, supervisor: self.supervisor })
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
        if let Some(commit) = &commit
            && let Some(base) = self.line(&["merge-base", commit, &head])?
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
        let listing = self
            .run(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], b"")?
            .unwrap_or_default();
        let paths = listing.expose().split(|byte| *byte == 0).filter(|path| !path.is_empty());
        Ok(paths.map(|path| self.top.join(OsStr::from_bytes(path))).collect())
    }

    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>> {
        let listing = self.run(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit], b"")?;
        let listing = listing.map_err(|said| lacks_files(&said))?;
        let records = listing.expose().split(|byte| *byte == 0).filter(|record| !record.is_empty());
        records.map(|record| Entry::parse(record).ok_or_else(|| lacks_files("").into())).collect()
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
                size += entry.size;
                size > MAX_FILE_BYTES
            };
            let portion;
            (portion, entries) =
                entries.split_at(entries.iter().position(is_full).unwrap_or(entries.len()).max(1));
            let ids: String = portion.iter().map(|entry| format!("{}\n", entry.id)).collect();
            let output = self.run(&["cat-file", "--batch=%(objectsize)"], ids.as_bytes())?;
            let output = output.map_err(|said| lacks_files(&said))?;
            let mut rest = output.expose();
            for entry in portion {
                let content;
                (content, rest) = split_content(rest, entry.size).ok_or_else(|| lacks_files(""))?;
                visit(entry, content)?;
            }
        }
        Ok(())
    }

    /// The one line that git prints, or `None` if git fails.
    fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        Ok(self
            .run(arguments, b"")?
            .ok()
            .map(|output| String::from_utf8_lossy(output.expose()).trim().to_owned()))
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Result<SecretBytes, String>> {
        program::run(&self.top, arguments, input, self.supervisor)
    }
}

impl Entry {
    /// Reads `MODE TYPE ID SIZE`, a tab and a path. A path that would lead out of its folder is not taken.
    fn parse(record: &[u8]) -> Option<Self> {
        let (fields, path) = record.split_at(memchr::memchr(b'\t', record)?);
        let [mode, _, id, size] = str::from_utf8(fields).ok()?.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (kind, size) = match mode {
            "160000" => (Kind::Submodule, 0),
            "120000" => (Kind::Link, size.parse().ok()?),
            "100755" => (Kind::Executable, size.parse().ok()?),
            _ => (Kind::File, size.parse().ok()?),
        };
        let path = PathBuf::from(OsStr::from_bytes(&path[1..]));
        let is_plain =
            path.components().all(|step| matches!(step, Component::Normal(name) if name != ".git"));
        is_plain.then(|| Self { path, kind, id: id.to_owned(), size })
    }
}

/// Splits off one answer of `git cat-file`: a line with the size, the content, and a line break.
fn split_content(output: &[u8], size: u64) -> Option<(&[u8], &[u8])> {
    let rest = output.strip_prefix(format!("{size}\n").as_bytes())?;
    let (content, rest) = rest.split_at_checked(usize::try_from(size).ok()?)?;
    Some((content, rest.strip_prefix(b"\n")?))
}

fn lacks_files(said: &str) -> Diagnostic {
    failure("git does not have all the files of the revision to compare with", said)
        .fix("in a submodule, run `git fetch`; in a partial clone, run `git fetch --refetch --no-filter`")
}

fn failure(cause: &str, said: &str) -> Diagnostic {
    fault(format!("{cause}\n{said}").trim_end())
}

fn fault(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Program, cause)
}
