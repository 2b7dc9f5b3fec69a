//! Fetches the remote bases and files that kustomizations name, each once.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::environment::Environment;
use crate::base::http::{self, PATIENCE};
use crate::base::parallel::OnceMap;
use crate::kustomize::tree::{Repository, without_credentials};
use crate::process::{Supervisor, TempFolder};

/// The checkouts are removed when this is dropped. They hold only what the repositories hold.
pub struct Fetcher<'a> {
    environment: &'a Environment,
    supervisor: &'a Supervisor,
    checkouts: OnceMap<Repository, Result<TempFolder>>,
    submodules: OnceMap<Repository, Result<()>>,
    downloads: OnceMap<String, Result<Vec<u8>>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(environment: &'a Environment, supervisor: &'a Supervisor) -> Self {
        let (checkouts, submodules, downloads) = Default::default();
        Self { environment, supervisor, checkouts, submodules, downloads }
    }

    pub fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        let fetch = || {
            let folder = self.supervisor.temp_folder()?;
            let (url, revision) = (repository.url.as_str(), repository.revision.as_str());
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
        };
        Ok(self.checkouts.get_or_init(repository.clone(), fetch)?.path().to_owned())
    }

    pub fn check_out_submodules(&self, repository: &Repository) -> Result<()> {
        let folder = self.checkout(repository)?;
        if !folder.join(".gitmodules").exists() {
            return Ok(());
        }
        let update =
            || self.git(repository, &folder, &["submodule", "--quiet", "update", "--init", "--recursive"]);
        self.submodules.get_or_init(repository.clone(), update)
    }

    pub fn download(&self, address: &str) -> Result<Vec<u8>> {
        self.downloads.get_or_init(address.to_owned(), || {
            http::download(address, self.environment)
                .map_err(|error| error.for_file(without_credentials(address)).into())
        })
    }

    fn git(&self, repository: &Repository, folder: &Path, arguments: &[&str]) -> Result<()> {
        let fault = |code, cause: String, fix: &str| {
            Report::from(Diagnostic::error(code, cause).file(repository.name()).fix(fix))
        };
        let run = || {
            let mut command = self.supervisor.command("git")?;
            // Under a git hook, these would point git at the user's own repository.
            for name in
                ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"]
            {
                command.env_remove(name);
            }
            command.args([
                "-c",
                "http.lowSpeedLimit=1",
                "-c",
                &format!("http.lowSpeedTime={}", PATIENCE.as_secs()),
            ]);
            self.supervisor.output(command.args(arguments).current_dir(folder), &[])
        };
        let output = run()
            .map_err(|error| fault(Code::System, format!("git cannot be run: {error}"), "install git"))?;
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(output.stderr.expose().trim_ascii())
            .replace(&repository.url, &repository.name());
        let cause = format!("git cannot fetch `{}` of this remote base:\n{said}", repository.revision);
        Err(fault(
            Code::Program,
            cause,
            "correct the address and its `ref`, or give git the credentials for it",
        ))
    }
}
