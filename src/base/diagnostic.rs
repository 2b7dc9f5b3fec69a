//! Describes what went wrong, where, and how to fix it.
//!
//! A diagnostic never holds a value. Only one with [`Code::Program`] or [`Code::Redacted`] quotes another program,
//! and `secrecy/message` decides how much of that is safe.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::text::printable;
use super::wording::Wording;

pub type Result<T, E = Report> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// The kind of a finding, for callers that must tell one from another.
///
/// `check --format json` prints these names in kebab case, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// No key at hand opens the file.
    MissingKey,
    /// Each value decrypts, but the file as a whole was changed without sops.
    MacMismatch,
    /// Values were decrypted with no MAC to vouch for them.
    Unverified,
    /// A token was edited, cut off or moved.
    DamagedValue,
    /// The `sops` block is lost, cut off or malformed.
    DamagedMetadata,
    MergeConflict,
    /// A value or file is in clear, though a rule says that it is encrypted.
    NotEncrypted,
    /// Ciphertext is left in rendered output.
    Ciphertext,
    /// A file's recipients differ from its creation rule.
    Recipients,
    /// `.sops.yaml` is faulty.
    CreationRule,
    /// Text is not valid in its format.
    Syntax,
    /// A file or folder is missing or cannot be read.
    Unreadable,
    /// A path leads out of the folder that it must stay in.
    OutsideRoot,
    /// Input passes a limit that docs/security.md lists.
    Limit,
    /// The function's config is faulty.
    Config,
    /// kustomize may skip the function silently, since its config has no guard.
    Unguarded,
    /// A kustomization is faulty.
    Kustomization,
    Patch,
    Generator,
    /// kustomize cannot read the ciphertext, so only the renderer can render the tree.
    NeedsBuild,
    /// The input is valid, but unsops cannot keep its promise for it.
    Unsupported,
    /// Flux would refuse or mishandle this.
    Flux,
    /// Argo CD would refuse this.
    ArgoCd,
    /// An object names a Secret, a key or a dependency that the cluster lacks.
    BrokenReference,
    /// Nothing renders an encrypted file.
    Unused,
    /// Two units apply one object.
    AppliedTwice,
    /// Redaction left something out, or is the cause of a failure.
    Redacted,
    /// kustomize, Helm or git failed, or had something to say.
    Program,
    /// The machine lacks something, such as a program or a temporary folder.
    System,
    /// A line for `--verbose`.
    Detail,
}

/// One finding. It is shown as lines on stderr, as a KRM result, or by `check` as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// `Kind/name`, as far as those are not encrypted.
    pub resource: Option<String>,
    pub field: Option<String>,
    pub cause: String,
    /// The parts of `cause`, if it was put together from fixed words and names.
    pub wording: Option<Wording>,
    pub fix: Option<String>,
}

impl Diagnostic {
    pub fn error(code: Code, cause: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            file: None,
            line: None,
            resource: None,
            field: None,
            cause: cause.into(),
            wording: None,
            fix: None,
        }
    }

    pub fn warning(code: Code, cause: impl Into<String>) -> Self {
        Self::error(code, cause).severity(Severity::Warning)
    }

    /// An error whose names can be hidden one by one. Its fix and its field must hold no name.
    pub fn worded(code: Code, cause: impl Into<Wording>) -> Self {
        let wording = cause.into();
        Self { cause: wording.to_string(), wording: Some(wording), ..Self::error(code, "") }
    }

    /// A line that only `--verbose` shows.
    pub fn detail(text: impl Into<String>) -> Self {
        Self::error(Code::Detail, text).severity(Severity::Note)
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn file(mut self, file: impl Into<String>) -> Self {
        self.file = Some(file.into());
        self
    }

    /// Lines count from 1; a node that no file holds has line 0.
    pub fn line(mut self, line: u32) -> Self {
        self.line = (line > 0).then_some(line);
        self
    }

    pub fn resource(mut self, resource: Option<String>) -> Self {
        self.resource = resource;
        self
    }

    pub fn field(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into()).filter(|field| !field.is_empty());
        self
    }

    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn refuse<T>(self) -> Result<T> {
        Err(self.into())
    }

    /// The file, the line, the resource and the field, as far as they are known.
    pub fn place(&self) -> String {
        let file = self.file.iter().map(|file| match self.line {
            Some(line) => format!("{file}:{line}"),
            None => file.clone(),
        });
        file.chain(self.resource.clone()).chain(self.field.clone()).collect::<Vec<_>>().join(": ")
    }

    /// The resource, the field, the cause and the fix, without the file and line.
    pub fn message(&self) -> String {
        let place = self.resource.iter().chain(&self.field);
        let mut message: String = place.map(|part| format!("{part}: ")).collect();
        message.push_str(&self.cause);
        if let Some(fix) = &self.fix {
            message.push_str("\nfix: ");
            message.push_str(fix);
        }
        message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: "),
            (Some(file), None) => format!("{file}: "),
            (None, _) => String::new(),
        };
        // Names come from the repository, and must not drive the terminal or a CI runner.
        let lines: Vec<String> = (place + &self.message()).split('\n').map(printable).collect();
        write!(f, "{}: {}", self.severity.name(), lines.join("\n  | "))
    }
}

/// Every fault that a step found, not just the first.
#[derive(Clone, Debug, Default)]
pub struct Report(Vec<Diagnostic>);

impl Report {
    pub fn add(&mut self, faults: impl Into<Self>) {
        self.0.extend(faults.into().0);
    }

    /// Returns the value of a step that worked. If the step failed, its faults are added to this report.
    pub fn collect<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|faults| self.add(faults)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails with this report if it holds any fault, and otherwise returns `value`.
    pub fn or_ok<T>(self, value: T) -> Result<T> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    /// Returns both values, or the faults of whichever steps failed.
    pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
        match (first, second) {
            (Ok(first), Ok(second)) => Ok((first, second)),
            (first, second) => Err(first.err().into_iter().chain(second.err()).flatten().collect()),
        }
    }

    /// Names `file` in each diagnostic that names none yet.
    pub fn in_file(mut self, file: &str) -> Self {
        for diagnostic in &mut self.0 {
            diagnostic.file.get_or_insert_with(|| file.to_owned());
        }
        self
    }

    /// Gives each diagnostic the `code` of what the caller was reading.
    pub fn with_code(self, code: Code) -> Self {
        self.map(|diagnostic| Diagnostic { code, ..diagnostic })
    }

    pub fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        self.0.into_iter().map(change).collect()
    }

    pub fn without_repeats(self) -> Self {
        let mut seen = HashSet::new();
        self.into_iter().filter(|diagnostic| seen.insert(diagnostic.clone())).collect()
    }

    /// For a person to read: the files that lack the same keys, or the same creation rule, share one diagnostic, which lists them.
    pub fn grouped(&self) -> Self {
        let (mut groups, mut positions) = (Vec::<(&Diagnostic, Vec<&str>)>::new(), HashMap::new());
        for diagnostic in self.iter() {
            let position = match diagnostic.code {
                Code::MissingKey => *positions.entry((&diagnostic.cause, None)).or_insert(groups.len()),
                Code::CreationRule if diagnostic.line.is_none() => {
                    *positions.entry((&diagnostic.cause, diagnostic.fix.as_ref())).or_insert(groups.len())
                }
                _ => groups.len(),
            };
            match groups.get_mut(position) {
                Some((_, others)) => {
                    others.extend(diagnostic.file.as_deref().or(diagnostic.resource.as_deref()))
                }
                None => groups.push((diagnostic, Vec::new())),
            }
        }
        let join = |(first, others): (&Diagnostic, Vec<&str>)| match others.len() {
            0 => first.clone(),
            count => Diagnostic {
                cause: format!("{}\nthe same goes for {count} more:\n  {}", first.cause, others.join("\n  ")),
                ..first.clone()
            },
        };
        groups.into_iter().map(join).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }
}

impl From<Diagnostic> for Report {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl FromIterator<Diagnostic> for Report {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl IntoIterator for Report {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.grouped().iter().try_for_each(|diagnostic| writeln!(f, "unsops: {diagnostic}"))
    }
}

impl std::error::Error for Report {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_start_a_line_or_move_the_cursor() {
        let shown = Diagnostic::error(Code::Syntax, "bad").file("a\x1b[2J\n::error").line(3);
        assert_eq!(shown.to_string(), "error: a\\u{1b}[2J\n  | :\\:error:3: bad");
    }
}
