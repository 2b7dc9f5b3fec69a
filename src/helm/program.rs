//! Runs Helm, and turns its failure into a fault.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

#[derive(Clone, Copy)]
pub struct Helm<'a> {
    pub program: &'a OsStr,
    pub supervisor: &'a Supervisor,
}

/// How to word a failure.
pub struct Failure<'a> {
    /// As in "render the chart".
    pub task: &'a str,
    pub fix: &'a str,
    /// A temporary path that Helm may name. It is left out, so that the twin's message can equal the real one.
    pub temporary: &'a Path,
}

impl Helm<'_> {
    /// Returns what Helm printed on stdout. Its warnings are dropped, since they quote values.
    pub fn run(
        &self,
        set_up: impl FnOnce(&mut Command) -> &mut Command,
        input: &[u8],
        failure: &Failure<'_>,
    ) -> Result<SecretBytes> {
        let command = self.supervisor.command(self.program);
        let output = command.and_then(|mut command| self.supervisor.output(set_up(&mut command), input));
        let output = output.map_err(|error| {
            Diagnostic::error(Code::System, format!("`{}` cannot be run: {error}", self.program.display()))
                .fix("install Helm, or name it with `--helm-command`")
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|said| String::from_utf8_lossy(said.expose()));
        // `--debug` would print the values, and there is no way to pass it.
        let errors = stderr.lines().filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
        // `helm repo update` gives the reason for its failure on stdout, indented.
        let reasons = stdout.lines().filter_map(|line| line.strip_prefix('\t'));
        let said = errors.chain(reasons).collect::<Vec<_>>().join("\n");
        let said = said.replace(&*failure.temporary.to_string_lossy(), "$TMPDIR");
        let cause = format!("Helm cannot {}:\n{said}", failure.task);
        Diagnostic::error(Code::Program, cause).fix(failure.fix).refuse()
    }
}
