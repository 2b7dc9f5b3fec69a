//! Prints the findings of `check`, for people or for programs.

use serde_json::{Value, json};

use crate::base::diagnostic::{Diagnostic, Report, Severity};
use crate::base::text::{printable, printable_json};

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
    pub fn print(self, findings: &Report) -> String {
        match self {
            Self::Text => findings.grouped().iter().map(|finding| format!("{finding}\n")).collect(),
            Self::Json => printable_json(&findings.iter().map(object).collect()),
            Self::Github => findings.iter().map(workflow_command).collect(),
        }
    }
}

fn object(finding: &Diagnostic) -> Value {
    let Diagnostic { severity, code, file, line, resource, field, cause, fix } = finding;
    json!({ "severity": severity.name(), "code": code, "file": file, "line": line, "resource": resource, "field": field, "message": cause, "fix": fix })
}

fn workflow_command(finding: &Diagnostic) -> String {
    let escape = |text: &str| {
        let lines: Vec<String> = text.split('\n').map(|line| printable(line).replace('%', "%25")).collect();
        lines.join("%0A")
    };
    let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
    let file = finding
        .file
        .iter()
        .map(|file| format!("file={}", escape(file).replace(':', "%3A").replace(',', "%2C")));
    let place: Vec<String> = file.chain(finding.line.map(|line| format!("line={line}"))).collect();
    format!("::{level} {}::{}\n", place.join(","), escape(&finding.message()))
}
