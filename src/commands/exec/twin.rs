//! Decides how much of what Helm says may be shown, by running the same command again with placeholders.
//!
//! A template can change a secret in any way before an error quotes it, so only the twin's words are safe. The twin is
//! a dry run, and cannot meet the errors that a cluster gives later. Those are masked, but only once a dry run on the
//! plaintext has shown that rendering is not what failed.

use std::cell::OnceCell;

use super::inputs::Inputs;
use super::served::Served;
use super::source::Use;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::commands::context::Context;
use crate::helm::errors::{ERROR_START, SchemaError, failed_template};
use crate::helm::program::Helm;
use crate::secrecy::message::{self, Failure};
use crate::sops::Mode;

const TO_SEE_IT: &str =
    "to see all that Helm says, which may hold secrets, run it on what `sops decrypt` prints";

pub struct Twin {
    inputs: Inputs,
    context: Context,
    output: OnceCell<Output>,
}

/// What the twin has printed. It is empty if the twin cannot be run.
#[derive(Default)]
struct Output {
    stdout: String,
    stderr: String,
}

impl Twin {
    /// Nothing is run until Helm has said something.
    pub fn new(inputs: Inputs, context: &Context) -> Self {
        let Context { environment, supervisor, loader, mac, cache, .. } = context;
        let context = Context::new(environment.clone(), supervisor.clone(), loader.clone(), Mode::Twin, *mac);
        Self { inputs, context: Context { cache: cache.fork(None), ..context }, output: OnceCell::new() }
    }

    /// The words from which on Helm's stderr must wait for the twin.
    ///
    /// What Helm logs while it works on a cluster cannot wait, since it may be asking the user to log in.
    pub fn start_of_held_text(&self) -> &'static str {
        if self.knows_only_public_text() { "" } else { ERROR_START }
    }

    /// What to show in place of the text that was held back.
    pub fn public_form(&self, held: &[u8], has_failed: bool, real: &Served) -> String {
        let held = real.with_file_names(held);
        if !has_failed && !self.knows_only_public_text() {
            return real.mask().apply(&held);
        }
        let (real_log, real_error) = split(&held);
        let (twin_log, twin_error) = split(&self.output().stderr);
        let log = message::log(real_log, twin_log);
        let mut shown: String = log.public_lines.iter().map(|line| format!("{line}\n")).collect();
        if log.has_secret_lines {
            let cause =
                "some lines of Helm's log are hidden, since a run with placeholders does not give them";
            shown += &format!("unsops: {}\n", Diagnostic::warning(Code::Program, cause).fix(TO_SEE_IT));
        }
        if !real_error.is_empty() {
            shown += &self.public_error(real_error, twin_error, real);
        }
        shown
    }

    /// What to show of the report of `helm lint`, and what to say about the rest of it.
    pub fn public_report(&self, report: &[u8], real: &Served) -> (String, String) {
        let report = real.with_file_names(report);
        let log = message::log(&report, &self.output().stdout);
        if !log.has_secret_lines {
            return (report, String::new());
        }
        let public_lines = log.public_lines.iter().map(|line| format!("{line}\n")).collect();
        let cause =
            "some lines of Helm's report are hidden, since a run with placeholders does not give them";
        let fault = match SchemaError::find(&report) {
            Some(error) => error.without_values(&real.opened),
            None => Diagnostic::warning(Code::Program, cause).fix(TO_SEE_IT),
        };
        (public_lines, format!("unsops: {fault}\n"))
    }

    fn public_error(&self, real_error: &str, twin_error: &str, real: &Served) -> String {
        let fault = match message::failure(real_error, Some(twin_error).filter(|error| !error.is_empty())) {
            Failure::Same(twin_error) => return self.masked(twin_error, real),
            Failure::WithPlaceholders(twin_error) => {
                let cause = "Helm's message depends on a decrypted value, and is shown with placeholders";
                let warning = Diagnostic::warning(Code::Program, cause).fix(TO_SEE_IT);
                return format!("{}unsops: {warning}\n", self.masked(twin_error, real));
            }
            Failure::Hidden if self.has_failed_after_rendering(real) => return real.mask().apply(real_error),
            Failure::Hidden => match SchemaError::find(real_error) {
                Some(error) => error.without_values(&real.opened),
                None => hidden(real_error),
            },
        };
        format!("unsops: {fault}\n")
    }

    fn output(&self) -> &Output {
        self.output.get_or_init(|| self.run().unwrap_or_default())
    }

    fn run(&self) -> Option<Output> {
        let served = Served::new(&self.inputs, &self.context).ok()?;
        let output = Helm::output_of_line(&served.line.dry_run(), &self.context.supervisor).ok()?;
        Some(Output {
            stdout: served.with_file_names(output.stdout.expose()),
            stderr: served.with_file_names(output.stderr.expose()),
        })
    }

    fn has_failed_after_rendering(&self, real: &Served) -> bool {
        !real.line.needs_no_cluster()
            && Helm::output_of_line(&real.line.dry_run(), &self.context.supervisor)
                .is_ok_and(|output| output.status.success())
    }

    /// False if the twin reads a cluster, where an earlier release may hold the same secrets, or a decrypted login.
    fn knows_only_public_text(&self) -> bool {
        let reads_a_login =
            self.inputs.files.iter().any(|file| file.encrypted.is_some() && file.used_as == Use::Unknown);
        self.inputs.line.needs_no_cluster() && !reads_a_login
    }

    fn masked(&self, twin_error: &str, real: &Served) -> String {
        if self.knows_only_public_text() { twin_error.to_owned() } else { real.mask().apply(twin_error) }
    }
}

/// Splits Helm's stderr into its log and its error.
fn split(stderr: &str) -> (&str, &str) {
    stderr.split_at(stderr.find(ERROR_START).unwrap_or(stderr.len()))
}

fn hidden(error: &str) -> Diagnostic {
    let fault = Diagnostic::error(Code::Program, "Helm failed, and the failure depends on a decrypted value")
        .fix(TO_SEE_IT);
    match failed_template(error) {
        Some((template, line)) => fault.file(template).line(line),
        None => fault,
    }
}
