//! `unsops exec`: runs a command with its encrypted inputs decrypted, in memory.
//!
//! [`source`] reads what the command line names, and [`inputs`] decrypts that. [`chart`] does the same for a local
//! chart of Helm's.

mod boundary;
mod chart;
mod inputs;
mod probe;
mod scheme;
mod source;
mod stderr;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::{fs, io};

use self::boundary::Boundary;
use self::inputs::{Inputs, Served};
use super::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::helm::command_line::{CommandLine, Word};
use crate::process::{OnSignal, Supervisor};
use crate::sops::Opener;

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
    program: OsString,
    arguments: Vec<OsString>,
    /// Empty if the command can read all of its inputs as they are.
    served: Served,
}

/// Decrypts all that `command`, a program and its arguments, will read.
pub fn prepare(command: &[OsString], caller: Caller, context: &Context) -> Result<Prepared> {
    let mut line = CommandLine::parse(command);
    // UNSOPS_ROOT binds every read, so it takes the place of this boundary.
    let boundary = (caller == Caller::HelmLink && context.loader.boundary().is_none()).then(|| {
        Boundary::new(context.loader.working_dir(), chart::find(&line).map(|(_, word)| word.path()))
    });
    let mut inputs = Inputs::read(&line, boundary.as_ref(), context)?;
    let named_key = inputs.named_key.take();
    let mut served = Served::default();
    inputs.serve(&mut line, &mut served, &context.supervisor)?;

    let opener = Opener { cache: named_key.as_ref().unwrap_or(&context.cache), ..context.opener(None) };
    if let Some((position, chart)) = chart::decrypt(&line, opener, context)? {
        let word = &line.words[position];
        let chart = Inputs::of_chart(position, word, context.loader.name(word.path()), chart);
        chart.serve(&mut line, &mut served, &context.supervisor)?;
    }
    let mut words = line.words.iter().map(Word::text);
    Ok(Prepared { program: words.next().unwrap_or_default(), arguments: words.collect(), served })
}

impl Prepared {
    /// Runs the command to its end. If nothing had to be decrypted, the command takes this process's place.
    pub fn run(self, supervisor: &Supervisor) -> Result<ExitStatus> {
        let cannot_run = |error: io::Error| {
            Diagnostic::error(Code::System, format!("`{}` cannot be run: {error}", self.program.display()))
                .fix("install it, or correct its name")
        };
        if self.served.is_empty() {
            return cannot_run(Command::new(&self.program).args(&self.arguments).exec()).refuse();
        }
        let mut command = supervisor.command(&self.program).map_err(cannot_run)?;
        command.args(&self.arguments).stderr(Stdio::piped());
        let child = supervisor.spawn(&mut command, OnSignal::Forward).map_err(cannot_run)?;
        Ok(stderr::copy_until_exit(child, &self.served).map_err(cannot_run)?)
    }
}

/// The `helm` that comes after this program on PATH.
pub fn next_helm(environment: &Environment, supervisor: &Supervisor) -> Result<PathBuf> {
    let own = supervisor.own_program().and_then(fs::canonicalize).ok();
    let is_own = |path: &PathBuf| fs::canonicalize(path).ok() == own;
    let helms: Vec<PathBuf> = environment.programs("helm").collect();
    let later = helms.iter().rposition(is_own).map_or(0, |position| position + 1);
    let next = helms.get(later).cloned();
    next.ok_or_else(|| {
        Diagnostic::error(Code::System, "unsops is linked as `helm`, and no other `helm` follows it on PATH")
            .fix("put Helm's folder after the link's")
            .into()
    })
}
