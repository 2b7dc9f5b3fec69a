//! Stands in for git and Helm under a kustomize that unsops started. The renderer decides what happens.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};

use anyhow::{Context as _, Result, bail};

use super::invocation::{self, Invocation};
use super::streams::{write_stderr, write_stdout};
use crate::render::callback::{CHANNEL_VARIABLE, Reply, Request};

pub fn git(channel: &Path, invocation: &Invocation) -> Result<()> {
    let request =
        Request::Git { folder: invocation::working_dir()?, arguments: invocation.arguments().to_vec() };
    match request.send(channel)? {
        Reply::Items(_) => Ok(()),
        // Someone else's function wants the real git.
        Reply::NotMine => {
            let unsops = invocation.supervisor.own_program()?;
            let is_other = |path: &std::path::PathBuf| path.canonicalize().is_ok_and(|real| real != unsops);
            let git =
                invocation.environment.programs("git").find(is_other).context("`git` is not on PATH")?;
            replace_process(git.as_os_str(), invocation.arguments())
        }
        _ => stopped(),
    }
}

pub fn helm(channel: &Path, invocation: &Invocation) -> Result<()> {
    match (Request::Helm { arguments: invocation.arguments().to_vec() }).send(channel)? {
        Reply::RunHelm(program) => replace_process(&program, invocation.arguments()),
        Reply::HelmHasRun(output) => {
            write_stdout(output.stdout.expose())?;
            write_stderr(String::from_utf8_lossy(output.stderr.expose()));
            process::exit(output.status.code().unwrap_or(1))
        }
        _ => stopped(),
    }
}

/// The failure by which kustomize is made to stop. Nobody sees this message, since the renderer gives its own.
pub fn stopped<T>() -> Result<T> {
    bail!("the renderer has stopped this build")
}

fn replace_process(program: &OsStr, arguments: &[OsString]) -> Result<()> {
    let error = Command::new(program).args(arguments).env_remove(CHANNEL_VARIABLE).exec();
    Err(error).with_context(|| format!("`{}` cannot be run", program.display()))
}
