//! Tells what `git add --all` would commit, without touching the index or `.git`.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::program::{Git, records};
use super::repository::{Entry, Kind, Repository};
use crate::base::diagnostic::Result;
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

/// A file that is new or may have been edited, or a submodule that is checked out.
#[derive(Debug)]
pub struct Uncommitted {
    /// From the top folder.
    pub path: PathBuf,
    pub metadata: Metadata,
    /// What the index has at this path.
    staged: Option<Entry>,
}

impl Repository {
    pub(super) fn working_tree(&self) -> Result<WorkingTree> {
        let list = |flags: &[&str]| {
            self.git
                .fetching()
                .run(&[&["ls-files", "-z"], flags].concat(), b"")?
                .or_refuse(CANNOT_READ, CHECK_STATUS)
        };
        let edited = list(&["--modified", "--others", "--exclude-standard"])?;
        let mut paths: HashSet<PathBuf> =
            records(&edited).map(|path| OsStr::from_bytes(path).into()).collect();
        let mut staged = BTreeMap::new();
        for entry in self.entries_in(&list(&["--stage"])?)? {
            // The index lists a file with a merge conflict several times.
            if staged.contains_key(&entry.path)
                || (entry.kind == Kind::Submodule && self.checked_out(&entry.path).is_some())
            {
                paths.insert(entry.path.clone());
            }
            staged.insert(entry.path.clone(), entry);
        }
        let mut uncommitted = Vec::new();
        for path in paths {
            let staged = staged.remove(&path);
            if let Ok(metadata) = fs::symlink_metadata(self.top.join(&path)) {
                uncommitted.push(Uncommitted { path, metadata, staged });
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

    /// What git would store for `file`, which holds `bytes`. git may change line endings, or run a filter.
    pub(super) fn as_committed(&self, file: &Uncommitted, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let hash = |flag: OsString| run(&self.git, &["hash-object".into(), "--stdin".into(), flag], &bytes);
        // Most files are stored as they are, and then git need not write a copy of one that may hold plaintext.
        if hash(with_path("--path=", &file.path))? == hash("--no-filters".into())? {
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
        run(&git, &add, b"")?;
        Ok(run(&git, &["cat-file".into(), "blob".into(), with_path(":0:", &file.path)], b"")?
            .expose()
            .to_vec())
    }
}

fn run(git: &Git, arguments: &[OsString], input: &[u8]) -> Result<SecretBytes> {
    git.run(arguments, input)?.or_refuse(CANNOT_READ, CHECK_STATUS)
}

fn with_path(prefix: &str, path: &Path) -> OsString {
    [prefix.as_ref(), path.as_os_str()].into_iter().collect()
}
