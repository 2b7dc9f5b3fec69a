//! Prints the findings of `check`, for people or for programs.

use std::path::Path;

use serde_json::{Value, json};

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::files;
use crate::base::text::{printable, printable_json};
use crate::commands::Context;
use crate::commands::check::Findings;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// An array of objects
    Json,
    /// Workflow commands, which GitHub Actions shows on the lines of a pull request
    Github,
}

impl Format {
    pub fn print(self, findings: &Findings, context: &Context) -> String {
        match self {
            Self::Text => findings.by_cause().iter().map(|finding| format!("{finding}\n")).collect(),
            Self::Json => printable_json(&findings.by_file().iter().map(object).collect()),
            Self::Github => {
                findings.by_file().iter().map(|finding| workflow_command(finding, context)).collect()
            }
        }
    }
}

fn object(finding: &Diagnostic) -> Value {
    let Diagnostic { severity, code, file, line, resource, field, cause, fix, .. } = finding;
    json!({ "severity": severity.name(), "code": code, "file": file, "line": line, "resource": resource, "field": field, "message": cause, "fix": fix })
}

fn workflow_command(finding: &Diagnostic, context: &Context) -> String {
    let escape = |text: &str| {
        let lines: Vec<String> = text.split('\n').map(|line| printable(line).replace('%', "%25")).collect();
        lines.join("%0A")
    };
    let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
    let file = finding.file.iter().map(|file| {
        format!("file={}", escape(&name_in_repository(file, context)).replace(':', "%3A").replace(',', "%2C"))
    });
    let place: Vec<String> = file.chain(finding.line.map(|line| format!("line={line}"))).collect();
    format!("::{level} {}::{}\n", place.join(","), escape(&finding.message()))
}

/// GitHub reads a path from the top of the repository, whichever folder the step runs in.
///
/// This does not ask git, which a job's container may lack. Without git, the checkout has no `.git` either.
fn name_in_repository(name: &str, context: &Context) -> String {
    let working_dir = context.loader.working_dir();
    let path = files::clean(&working_dir.join(name));
    let workspace = context.environment.path("GITHUB_WORKSPACE").and_then(|path| path.canonicalize().ok());
    let checkouts =
        working_dir.ancestors().chain(path.ancestors()).filter(|folder| folder.join(".git").exists());
    let inside = checkouts.chain(workspace.as_deref()).find_map(|top| path.strip_prefix(top).ok());
    // A finding about rendered output has `stdin` for its file.
    inside.filter(|_| name != "stdin").unwrap_or(Path::new(name)).display().to_string()
}
