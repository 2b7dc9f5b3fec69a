//! Fetches single commits of a remote repository with the user's own git, into a temporary one.

use std::fs;

use regex::regex;

use super::program::{Git, Reply};
use super::refs::Refs;
use super::repository::Repository;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::http::{Deadline, PATIENCE};
use crate::kustomize::tree::without_credentials;
use crate::process::{Supervisor, TempFolder};

const MAX_PACK_BYTES: u64 = 1 << 30;
/// A secret may be part of a URL, so git gets it in this variable and writes it to no file.
const URL_VARIABLE: &str = "UNSOPS_REMOTE_URL";
const REMOTE: &str = "unsops";
const FETCHED: &str = "refs/fetched";

pub struct Server {
    /// Holds what has been fetched.
    pub repository: Repository,
    folder: TempFolder,
    url: String,
    deadline: Deadline,
}

impl Server {
    pub fn new(url: &str, deadline: Deadline, supervisor: &Supervisor) -> Result<Self> {
        // With any other address, git would read a folder of this machine or run a helper.
        if !regex!(r"^(https?://|ssh://|\w[\w.-]*@\w[\w.-]*:[^:])").is_match(url) {
            return Err(cannot_fetch(url, "its address does not start with https://, http:// or ssh://"));
        }
        let folder = supervisor.temp_folder_on_disk()?;
        let git = Git::in_folder(folder.path(), supervisor);
        if let Reply::Failure(said) = git.run(&["init", "--quiet", "--bare", "--template="], b"")? {
            return Err(cannot_fetch(url, &said));
        }
        // Several fetches run at once, so none may ask for a password on the terminal.
        let git = git.with_variable("GIT_TERMINAL_PROMPT", "0").with_variable(URL_VARIABLE, url);
        let repository =
            Repository { top: folder.path().to_owned(), git: git.with_variable("GIT_DIR", folder.path()) };
        Ok(Self { repository, folder, url: url.to_owned(), deadline })
    }

    pub fn refs(&self) -> Result<Refs> {
        Ok(Refs::parse(&self.talk(&["ls-remote", REMOTE])?))
    }

    /// Fetches the ref or commit `wanted` without its history, and returns the commit.
    pub fn fetch(&self, wanted: &str) -> Result<String> {
        let flags = ["--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--keep"];
        self.talk(&[&["fetch"], &flags[..], &[REMOTE, &format!("+{wanted}:{FETCHED}")]].concat())?;
        let commit =
            self.repository.line(&["rev-parse", "--verify", "--quiet", &format!("{FETCHED}^{{commit}}")])?;
        commit.ok_or_else(|| cannot_fetch(&self.url, "its ref does not name a commit"))
    }

    fn talk(&self, arguments: &[&str]) -> Result<String> {
        let url = format!("--config-env=remote.{REMOTE}.url={URL_VARIABLE}");
        // Without these settings, git waits for a silent server without end.
        let patience = format!("http.lowSpeedTime={}", PATIENCE.min(self.deadline.left()).as_secs() + 1);
        let arguments = [&[&url, "-c", "http.lowSpeedLimit=1", "-c", &patience], arguments].concat();
        let is_late = || self.deadline.left().is_zero();
        let reason = match self.repository.git.run_unless(&arguments, || is_late() || self.is_too_large())? {
            Some(Reply::Output(output)) => return Ok(String::from_utf8_lossy(output.expose()).into_owned()),
            Some(Reply::Failure(said)) => said.replace(&self.url, &without_credentials(&self.url)),
            None if is_late() => self.deadline.reason(),
            None => "it is larger than the limit of 1 GiB".to_owned(),
        };
        Err(cannot_fetch(&self.url, &reason))
    }

    fn is_too_large(&self) -> bool {
        let packs = fs::read_dir(self.folder.path().join("objects/pack")).into_iter().flatten().flatten();
        packs.filter_map(|pack| pack.metadata().ok()).map(|pack| pack.len()).sum::<u64>() > MAX_PACK_BYTES
    }
}

pub fn cannot_fetch(url: &str, reason: &str) -> Report {
    Diagnostic::error(Code::Program, format!("{} cannot be fetched: {reason}", without_credentials(url)))
        .fix("check the address and its ref, and that `git ls-remote` reaches it without a question")
        .into()
}
