//! Tells what `git add --all` would commit, without touching the index or `.git`.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::program::{Git, records};
use super::repository::{Entry, Kind, Repository};
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel;
use crate::base::secret::SecretBytes;

const CANNOT_READ: &str = "git cannot tell what it would commit";
const CHECK_STATUS: &str = "check that `git status` works";

/// With these settings, git writes a temporary index without running a hook or writing anywhere else.
const TEMPORARY_INDEX: [&str; 4] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false"];

pub struct WorkingTree {
    /// The files that are as the index has them. That includes those which a sparse checkout leaves out.
    pub staged: Vec<Entry>,
    pub uncommitted: Vec<Uncommitted>,
}

/// A file or link that is new, or may have been edited.
#[derive(Debug)]
pub struct Uncommitted {
    /// From the top folder.
    pub path: PathBuf,
    pub metadata: Metadata,
    /// What the index has at this path.
    pub staged: Option<Entry>,
    /// Whether `.gitattributes` has git run a filter on it, or change more than its line endings.
    is_filtered: bool,
}

impl Repository {
    pub(super) fn working_tree(&self) -> Result<WorkingTree> {
        let list = |flags: &[&str]| {
            self.git
                .fetching()
                .run(&[&["ls-files", "-z"], flags].concat(), b"")?
                .or_refuse(CANNOT_READ, CHECK_STATUS)
        };
        let list_edited = || {
            let edited = list(&["--modified", "--others", "--exclude-standard"])?;
            Ok((self.filtered(&edited)?, edited))
        };
        let (edited, index) = parallel::join(list_edited, || self.entries_in(&list(&["--stage"])?));
        let ((filtered, edited), index) = Report::both(edited, index)?;
        let mut paths: HashSet<PathBuf> =
            records(&edited).map(|path| OsStr::from_bytes(path).into()).collect();
        let mut staged = BTreeMap::new();
        for entry in index {
            // The index lists a file with a merge conflict several times.
            paths.extend(staged.insert(entry.path.clone(), entry).map(|earlier| earlier.path));
        }
        let mut uncommitted = Vec::new();
        for path in paths {
            let entry = staged.remove(&path);
            let Ok(metadata) = fs::symlink_metadata(self.top.join(&path)) else { continue };
            if !metadata.is_dir() {
                uncommitted.push(Uncommitted {
                    is_filtered: filtered.contains(&path),
                    path,
                    metadata,
                    staged: entry,
                });
            } else if let Some(submodule) = entry.filter(|entry| entry.kind == Kind::Submodule) {
                // git would store the commit that is checked out there, and no edit to its files.
                let head = self
                    .checked_out(&path)
                    .map(|checkout| checkout.line(&["rev-parse", "HEAD"]))
                    .transpose()?;
                staged.insert(path, Entry { id: head.flatten().unwrap_or(submodule.id), ..submodule });
            }
        }
        // If a link has taken the place of a folder, git still seems to find that folder's files.
        let links: HashSet<PathBuf> = uncommitted
            .iter()
            .filter(|file| file.metadata.is_symlink())
            .map(|file| file.path.clone())
            .collect();
        let is_behind_link = |path: &Path| path.ancestors().skip(1).any(|folder| links.contains(folder));
        uncommitted.retain(|file| !is_behind_link(&file.path));
        let staged = staged.into_values().filter(|entry| !is_behind_link(&entry.path)).collect();
        Ok(WorkingTree { staged, uncommitted })
    }

    /// Those of the `listed` files that have an attribute by which git changes more than line endings.
    fn filtered(&self, listed: &SecretBytes) -> Result<HashSet<PathBuf>> {
        let arguments = ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"];
        let answer =
            self.git.fetching().run(&arguments, listed.expose())?.or_refuse(CANNOT_READ, CHECK_STATUS)?;
        // git gives a path, an attribute and its value in turn.
        let fields: Vec<&[u8]> = answer.expose().split(|byte| *byte == 0).collect();
        let set =
            fields.as_chunks().0.iter().filter(|[_, _, value]| !matches!(*value, b"unspecified" | b"unset"));
        Ok(set.map(|[path, ..]| OsStr::from_bytes(path).into()).collect())
    }

    /// What git would store for `file`, which holds `bytes`. git may change line endings, or run a filter.
    pub(super) fn as_committed(&self, file: &Uncommitted, bytes: Vec<u8>) -> Result<Vec<u8>> {
        // Most files are stored as they are, and then git need not write a copy of one that may hold plaintext.
        if !file.is_filtered && !bytes.contains(&b'\r') {
            return Ok(bytes);
        }
        let folder = self.git.supervisor.temp_folder()?;
        let git = self.git.fetching().with_variable("GIT_INDEX_FILE", folder.path().join("index"));
        let git = git.with_variable("GIT_OBJECT_DIRECTORY", folder.path());
        let git = git
            .with_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.git_path("objects")?.unwrap_or_default());
        let mut add: Vec<OsString> =
            TEMPORARY_INDEX.iter().flat_map(|setting| ["-c", setting]).map(Into::into).collect();
        add.extend(["update-index".into(), "--add".into()]);
        // Under `text=auto`, git keeps the line endings of a file that it has already stored with CRLF.
        if let Some(Entry { kind: Kind::File | Kind::Executable, id, .. }) = &file.staged {
            add.extend(["--cacheinfo".into(), with_path(&format!("100644,{id},"), &file.path)]);
        }
        add.extend(["--".into(), file.path.clone().into()]);
        run(&git, &add)?;
        Ok(run(&git, &["cat-file".into(), "blob".into(), with_path(":0:", &file.path)])?.expose().to_vec())
    }
}

fn run(git: &Git, arguments: &[OsString]) -> Result<SecretBytes> {
    git.run(arguments, b"")?.or_refuse(CANNOT_READ, CHECK_STATUS)
}

fn with_path(prefix: &str, path: &Path) -> OsString {
    [prefix.as_ref(), path.as_os_str()].into_iter().collect()
}
