//! Fetches one revision of a remote repository into a temporary folder.

use std::path::{Path, PathBuf};

use super::program::{Git, Reply};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::http::PATIENCE;
use crate::base::parallel::OnceMap;
use crate::kustomize::tree::Repository;
use crate::process::{Supervisor, TempFolder};

/// Fetches each revision once. The folders hold only what the repositories hold, and are removed when this is dropped.
pub struct Checkouts<'a> {
    supervisor: &'a Supervisor,
    folders: OnceMap<Repository, Result<TempFolder>>,
    submodules: OnceMap<Repository, Result<()>>,
}

impl<'a> Checkouts<'a> {
    pub fn new(supervisor: &'a Supervisor) -> Self {
        Self { supervisor, folders: OnceMap::default(), submodules: OnceMap::default() }
    }

    pub fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        Ok(self.folders.get_or_init(repository.clone(), || self.fetch(repository))?.path().to_owned())
    }

    pub fn check_out_submodules(&self, repository: &Repository) -> Result<()> {
        let folder = self.checkout(repository)?;
        if !folder.join(".gitmodules").exists() {
            return Ok(());
        }
        self.submodules.get_or_init(repository.clone(), || {
            self.git(repository, &folder, &["submodule", "--quiet", "update", "--init", "--recursive"])
        })
    }

    fn fetch(&self, repository: &Repository) -> Result<TempFolder> {
        let folder = self.supervisor.temp_folder()?;
        let Repository { url, revision } = repository;
        // After `--`, git takes nothing for an option. Submodules with relative addresses need `origin`.
        let steps: [&[&str]; 4] = [
            &["init", "--quiet"],
            &["remote", "add", "--", "origin", url],
            &["fetch", "--quiet", "--depth=1", "--", url, revision],
            &["checkout", "--quiet", "FETCH_HEAD"],
        ];
        for arguments in steps {
            self.git(repository, folder.path(), arguments)?;
        }
        Ok(folder)
    }

    fn git(&self, repository: &Repository, folder: &Path, arguments: &[&str]) -> Result<()> {
        // Without these settings, git waits for a silent server without end.
        let patience = format!("http.lowSpeedTime={}", PATIENCE.as_secs());
        let arguments = [&["-c", "http.lowSpeedLimit=1", "-c", &patience], arguments].concat();
        let name = repository.name();
        let outcome = Git::in_folder(folder, self.supervisor).run(&arguments, b"");
        let Reply::Failure(said) = outcome.map_err(|faults| faults.in_file(&name))? else { return Ok(()) };
        let said = said.replace(&repository.url, &name);
        let cause = format!("git cannot fetch `{}` of this remote base:\n{said}", repository.revision);
        Diagnostic::error(Code::Program, cause)
            .file(name)
            .fix("correct the address and its `ref`, or give git the credentials for it")
            .refuse()
    }
}
