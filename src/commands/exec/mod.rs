//! `unsops exec`: runs a command with its encrypted inputs decrypted, in memory.
//!
//! [`inputs`] finds what the command line names, [`source`] reads it, and [`served`] decrypts it for the command.
//! [`stderr`] masks what the command says, and for Helm a [`twin`] decides what may be shown.

mod boundary;
mod inputs;
mod served;
mod source;
mod stderr;
mod twin;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use self::boundary::Boundary;
use self::inputs::Inputs;
use self::served::Served;
use self::twin::Twin;
use super::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::helm::command_line::CommandLine;
use crate::helm::program::Helm;
use crate::process::{OnSignal, Supervisor};
use crate::sops::Mode;

/// How unsops was given the command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// By `unsops exec`, whose user chose each argument.
    Exec,
    /// By the link named `helm`, to which a server such as Argo CD passes what others wrote.
    HelmLink,
}

/// A command whose inputs have all been decrypted.
pub struct Prepared {
    served: Served,
    /// `None` unless the command is a Helm that renders secrets.
    twin: Option<Twin>,
}

/// Decrypts all that `command`, a program and its arguments, will read.
pub fn prepare(command: &[OsString], caller: Caller, context: &Context) -> Result<Prepared> {
    let line = CommandLine::parse(command);
    // UNSOPS_ROOT binds every read, so it takes the place of this boundary.
    let boundary = (caller == Caller::HelmLink && context.loader.boundary().is_none()).then(|| {
        Boundary::new(context.loader.working_dir(), line.local_chart().map(|chart| line.words[chart].path()))
    });
    let inputs = Inputs::read(line, boundary.as_ref(), context)?;
    let served = Served::new(&inputs, context)?;
    let renders_secrets =
        inputs.line.renders_a_chart() && context.mode == Mode::Plaintext && !served.opened.is_empty();
    Ok(Prepared { served, twin: renders_secrets.then(|| Twin::new(inputs, context)) })
}

impl Prepared {
    /// Runs the command to its end. If nothing had to be decrypted, the command takes this process's place.
    pub fn run(self, supervisor: &Supervisor) -> Result<ExitStatus> {
        let mut arguments = self.served.line.texts().into_iter();
        let program = arguments.next().unwrap_or_default();
        let cannot_run = |error: io::Error| {
            Diagnostic::error(Code::System, format!("`{}` cannot be run: {error}", program.display()))
                .fix("install it, or correct its name")
        };
        if self.served.is_empty() {
            return cannot_run(Command::new(&program).args(arguments).exec()).refuse();
        }
        if let Some(twin) = self.twin.as_ref().filter(|_| self.served.line.reports_on_stdout()) {
            let output = Helm::output_of_line(&self.served.line.texts(), supervisor)?;
            let (report, mut messages) = twin.public_report(output.stdout.expose(), &self.served);
            messages += &twin.public_form(output.stderr.expose(), !output.status.success(), &self.served);
            // A closed stream does not change the command's exit status.
            let _ = io::stdout().write_all(report.as_bytes());
            let _ = io::stderr().write_all(messages.as_bytes());
            return Ok(output.status);
        }
        let mut command = supervisor.command(&program).map_err(cannot_run)?;
        command.args(arguments).stderr(Stdio::piped());
        let child = supervisor.spawn(&mut command, OnSignal::Forward).map_err(cannot_run)?;
        let hold_from = self.twin.as_ref().map(Twin::start_of_held_text);
        let (status, held) = stderr::copy_until_exit(child, &self.served, hold_from).map_err(cannot_run)?;
        if let Some(twin) = self.twin.filter(|_| !held.is_empty()) {
            // A closed stderr does not change the command's exit status.
            let _ =
                io::stderr().write_all(twin.public_form(&held, !status.success(), &self.served).as_bytes());
        }
        Ok(status)
    }
}

/// The `helm` that comes after this program on PATH.
pub fn next_helm(environment: &Environment, supervisor: &Supervisor) -> Result<PathBuf> {
    let unsops = supervisor.own_program().and_then(fs::canonicalize).ok();
    let helms: Vec<PathBuf> = environment.programs("helm").collect();
    let later = helms
        .iter()
        .rposition(|path| fs::canonicalize(path).ok() == unsops)
        .map_or(0, |position| position + 1);
    let next = helms.get(later).cloned();
    next.ok_or_else(|| {
        Diagnostic::error(Code::System, "unsops is linked as `helm`, and no other `helm` follows it on PATH")
            .fix("put Helm's folder after the link's")
            .into()
    })
}
