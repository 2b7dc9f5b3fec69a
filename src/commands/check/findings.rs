//! Gathers the findings, and words their fixes: for each file alone, or once for all files with one cause.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::remedy::Remedy;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};

const SPLIT_FIRST: &str = "sops cannot work on files that were joined, so split this one, and check again";

#[derive(Default)]
pub struct Findings {
    findings: Vec<Finding>,
    seen: HashSet<Diagnostic>,
}

/// A finding with a remedy gets its fix only when it is known which files share the command.
struct Finding {
    diagnostic: Diagnostic,
    remedy: Option<Remedy>,
}

/// Findings for which this is equal are shown as one.
#[derive(PartialEq, Eq, Hash)]
enum Cause<'a> {
    Shared { severity: Severity, cause: &'a str, fix: &'a str },
    Single(&'a Diagnostic),
}

impl Findings {
    pub fn add(&mut self, diagnostics: impl Into<Report>) {
        for diagnostic in diagnostics.into() {
            self.push(diagnostic, None);
        }
    }

    /// Returns the value of a step that worked. If the step failed, its faults become findings about `file`.
    pub(super) fn collect<T>(&mut self, result: Result<T>, file: &str) -> Option<T> {
        result.map_err(|faults| self.add(faults.in_file(file))).ok()
    }

    /// `diagnostic` must name the file that `remedy` is for.
    pub(super) fn add_with_remedy(&mut self, diagnostic: Diagnostic, remedy: Remedy) {
        if remedy.steps.is_empty() {
            self.add(diagnostic.fix(SPLIT_FIRST));
        } else {
            self.push(diagnostic, Some(remedy));
        }
    }

    fn push(&mut self, diagnostic: Diagnostic, remedy: Option<Remedy>) {
        if self.seen.insert(diagnostic.clone()) {
            self.findings.push(Finding { diagnostic, remedy });
        }
    }

    pub fn severities(&self) -> impl Iterator<Item = Severity> {
        self.findings.iter().map(|finding| finding.diagnostic.severity)
    }

    /// Every finding, each with a command for its own file.
    pub fn by_file(&self) -> Report {
        self.findings.iter().map(|finding| join(finding, &[])).collect()
    }

    /// For a person to read: the files with one cause share one finding, which lists them, and one command.
    pub fn by_cause(&self) -> Report {
        let groups = group_by(&self.findings, Finding::cause);
        let joined = groups
            .iter()
            .filter_map(|(_, group)| group.split_first())
            .map(|(first, others)| join(first, others));
        joined.collect::<Report>().grouped()
    }
}

impl From<Report> for Findings {
    fn from(report: Report) -> Self {
        let mut findings = Self::default();
        findings.add(report);
        findings
    }
}

impl Finding {
    fn cause(&self) -> Cause<'_> {
        let Diagnostic { severity, code, cause, fix, .. } = &self.diagnostic;
        // These fixes are about a whole tree, and name no file in it.
        let is_about_tree =
            matches!(code, Code::NeedsBuild | Code::Ciphertext) && *severity != Severity::Error;
        match (&self.remedy, fix) {
            (Some(remedy), _) => Cause::Shared { severity: *severity, cause, fix: remedy.then },
            (None, Some(fix)) if is_about_tree => Cause::Shared { severity: *severity, cause, fix },
            (None, _) => Cause::Single(&self.diagnostic),
        }
    }
}

fn join(first: &Finding, others: &[&Finding]) -> Diagnostic {
    let mut joined = first.diagnostic.clone();
    if !others.is_empty() {
        joined.cause += &format!("\nthe same goes for {} more:", others.len());
        joined.cause.extend(others.iter().map(|other| format!("\n  {}", other.diagnostic.place())));
    }
    let Some(remedy) = &first.remedy else { return joined };
    let mut fix =
        format!("{}run `{}`{}", remedy.condition, command(&[&[first], others].concat()), remedy.then);
    fix.extend(remedy.otherwise.iter().map(|advice| format!("; {advice}")));
    joined.fix(fix)
}

/// Files with one cause may still need different flags, so the line has one part for each remedy.
fn command(findings: &[&Finding]) -> String {
    let mut parts = Vec::new();
    for (remedy, group) in group_by(findings, |finding| &finding.remedy) {
        let files: Vec<&str> =
            group.iter().filter_map(|finding| finding.diagnostic.file.as_deref()).collect();
        parts.extend(remedy.as_ref().map(|remedy| remedy.command(&files)));
    }
    parts.join("; ")
}

/// Keeps the order in which each key first comes up.
fn group_by<'a, T, K: Eq + Hash>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<(K, Vec<&'a T>)> {
    let mut groups = Vec::new();
    let mut positions = HashMap::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        if position == groups.len() {
            groups.push((key(item), Vec::new()));
        }
        groups[position].1.push(item);
    }
    groups
}
