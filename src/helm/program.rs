//! Runs Helm, and turns its failure into a fault.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::process::{Output, Supervisor};

/// Helm gets this flag whenever it gets placeholders, since those meet no pattern or length in a chart's schema.
pub const SKIP_SCHEMA: &str = "--skip-schema-validation";

#[derive(Clone, Copy)]
pub struct Helm<'a> {
    pub program: &'a OsStr,
    pub supervisor: &'a Supervisor,
}

/// How to word a failure.
#[derive(Clone, Copy)]
pub struct FailureWording<'a> {
    /// As in "render the chart".
    pub task: &'a str,
    pub fix: &'a str,
    /// A temporary path that Helm may name. It is left out, so that the twin's message can equal the real one.
    pub temporary: Option<&'a Path>,
}

impl Helm<'_> {
    pub fn command(&self) -> Result<Command> {
        Ok(self.supervisor.command(self.program).map_err(|error| self.cannot_run(&error))?)
    }

    /// Runs a [`Self::command`] to its end, whatever its exit status is.
    pub fn output(&self, command: &mut Command, input: &[u8]) -> Result<Output> {
        Ok(self.supervisor.output(command, input).map_err(|error| self.cannot_run(&error))?)
    }

    /// Runs a [`Self::command`] that must succeed, and returns its stdout. Its warnings are dropped, since they quote
    /// values.
    pub fn run(
        &self,
        command: &mut Command,
        input: &[u8],
        failure: &FailureWording<'_>,
    ) -> Result<SecretBytes> {
        let output = self.output(command, input)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        failure.explain(&output).refuse()
    }

    /// Runs a whole command line to its end. Its first word may be a program that starts Helm, such as `env`.
    pub fn output_of_line(words: &[OsString], supervisor: &Supervisor) -> Result<Output> {
        let helm = Helm { program: words.first().map_or("".as_ref(), OsString::as_os_str), supervisor };
        helm.output(helm.command()?.args(words.iter().skip(1)), b"")
    }

    fn cannot_run(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::error(Code::System, format!("`{}` cannot be run: {error}", self.program.display()))
            .fix("install Helm, or correct its name")
    }
}

impl FailureWording<'_> {
    fn explain(&self, output: &Output) -> Diagnostic {
        let stdout = String::from_utf8_lossy(output.stdout.expose());
        let stderr = String::from_utf8_lossy(output.stderr.expose());
        // `--debug` would print the values, and there is no way to pass it.
        let errors = stderr.lines().filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
        // `helm repo update` gives the reason for its failure on stdout, indented.
        let reasons = stdout.lines().filter_map(|line| line.strip_prefix('\t'));
        let mut said = errors.chain(reasons).collect::<Vec<_>>().join("\n");
        if let Some(path) = self.temporary {
            said = said.replace(&*path.to_string_lossy(), "$TMPDIR");
        }
        Diagnostic::error(Code::Program, format!("Helm cannot {}:\n{said}", self.task)).fix(self.fix)
    }
}
