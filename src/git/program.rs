//! Starts git. Every call goes through here, so that git always works on the folder that it is asked about.
//!
//! git keeps the rest of the user's environment. A fetch needs the credentials, proxies, `GIT_SSH_COMMAND` and
//! `GIT_CONFIG_*` in it, and may ask for a password on the terminal, as it does under kustomize. The locale stays
//! too, because git's messages are only shown, and never parsed.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::process::{Child, Output, Supervisor};

/// The variables that tie git to one repository. A hook inherits some of them, and under those a fetch into a
/// temporary folder would write into the user's own repository.
const REPOSITORY_VARIABLES: [&str; 15] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// git, as it is run in one folder.
#[derive(Clone, Debug)]
pub struct Git {
    folder: PathBuf,
    pub supervisor: Supervisor,
    variables: Vec<(&'static str, OsString)>,
    may_fetch: bool,
}

/// How a run of git has ended.
pub enum Reply {
    Output(SecretBytes),
    /// git has failed, with this message.
    Failure(String),
}

impl Git {
    pub fn in_folder(folder: &Path, supervisor: &Supervisor) -> Self {
        Self {
            folder: folder.to_owned(),
            supervisor: supervisor.clone(),
            variables: Vec::new(),
            may_fetch: false,
        }
    }

    pub fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Lets git fetch and store what a partial clone lacks. Otherwise git reports such an object as missing.
    pub fn fetching(&self) -> Self {
        Self { may_fetch: true, ..self.clone() }
    }

    /// Fails only if git cannot be started.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Reply> {
        let output = self.start(arguments).and_then(|git| git.output(input));
        Ok(output.map_err(cannot_run)?.into())
    }

    /// As [`Self::run`], but this stops git and returns `None` once `must_stop` says so.
    pub fn run_unless(&self, arguments: &[&str], must_stop: impl Fn() -> bool) -> Result<Option<Reply>> {
        let output = self.start(arguments).and_then(|git| git.output_unless(must_stop));
        Ok(output.map_err(cannot_run)?.map(Reply::from))
    }

    fn start(&self, arguments: &[impl AsRef<OsStr>]) -> io::Result<Child> {
        let mut git = self.supervisor.command("git")?;
        for name in REPOSITORY_VARIABLES {
            git.env_remove(name);
        }
        git.envs(self.variables.clone());
        if !self.may_fetch {
            git.env("GIT_NO_LAZY_FETCH", "1");
        }
        self.supervisor.spawn_piped(git.current_dir(&self.folder).args(arguments))
    }
}

fn cannot_run(error: io::Error) -> Diagnostic {
    Diagnostic::error(Code::System, format!("git cannot be run: {error}")).fix("install git")
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        match output.status.success() {
            true => Self::Output(output.stdout),
            false => Self::Failure(String::from_utf8_lossy(output.stderr.expose()).trim().to_owned()),
        }
    }
}

impl Reply {
    pub fn output(self) -> Option<SecretBytes> {
        match self {
            Self::Output(output) => Some(output),
            Self::Failure(_) => None,
        }
    }

    /// git's output, or else a fault that has git's message below `cause`.
    pub fn or_refuse(self, cause: &str, fix: &str) -> Result<SecretBytes> {
        match self {
            Self::Output(output) => Ok(output),
            Self::Failure(said) => {
                Diagnostic::error(Code::Program, format!("{cause}\n{said}").trim_end()).fix(fix).refuse()
            }
        }
    }
}

/// The records of a listing that git has printed with `-z`.
pub fn records(listing: &SecretBytes) -> impl Iterator<Item = &[u8]> {
    listing.expose().split(|byte| *byte == 0).filter(|record| !record.is_empty())
}
