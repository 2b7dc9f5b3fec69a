//! Writes the sops command that clears a finding, for one file or for many.

use regex::bytes::regex;

use crate::base::text::{shell_path, shell_word};
use crate::sops::{EncryptedFile, Rule, Syntax};

/// What to run on a file. It does not name the file, so files that need the same can share it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remedy {
    pub steps: Vec<Step>,
    /// The file's format, where its name does not tell sops.
    pub format: Option<&'static str>,
    /// A value for `SOPS_CONFIG`, where sops would not find the right rules by itself.
    pub config: Option<String>,
    /// The start of the sentence, if the command is not always the right thing to do.
    pub condition: &'static str,
    /// The rest of the sentence, after the command.
    pub then: &'static str,
    /// How to silence the finding instead.
    pub otherwise: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    /// Removes what an editor has added and sops cannot read. Holds Perl's substitutions.
    Tidy(String),
    Encrypt,
    UpdateKeys,
    /// Holds the [`EncryptedFile::rotate_command`].
    Rotate(String),
    /// Accepts a change that was made without sops.
    RenewMac,
    /// Encrypts the file anew by its creation rule. Nothing else changes a file's threshold or selection.
    EncryptAgain(Option<SelectionFlag>),
    /// Removes the field that sops's index, such as `["a"][0]`, names.
    Unset(String),
}

/// A flag of `sops encrypt` that takes the place of the creation rule's selection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SelectionFlag {
    name: String,
    pattern: String,
}

impl SelectionFlag {
    /// Returns `None` for a selection by comments, for which `sops encrypt` has no flag.
    pub fn of(selection: &Rule) -> Option<Self> {
        let (field, pattern) = selection.setting();
        let flag = Self { name: format!("--{}", field.replace('_', "-")), pattern: pattern.to_owned() };
        (!selection.matcher().by_comment).then_some(flag)
    }
}

impl Remedy {
    /// Has no steps for a file that was joined from several. sops sees only the first one's data key, and would
    /// write that over the others.
    pub fn for_encrypted(file: &EncryptedFile, mut steps: Vec<Step>, config: Option<String>) -> Self {
        if file.metadata().count() > 1 {
            steps.clear();
        }
        if !steps.is_empty() {
            steps.splice(..0, Step::tidy(&file.bytes, file.syntax));
        }
        Self { steps, format: file.unusual_format(), config, condition: "", then: "", otherwise: None }
    }

    pub fn only(self, condition: &'static str) -> Self {
        Self { condition, ..self }
    }

    pub fn then(self, then: &'static str) -> Self {
        Self { then, ..self }
    }

    pub fn otherwise(self, advice: String) -> Self {
        Self { otherwise: Some(advice), ..self }
    }

    /// One line for a shell, which carries out the steps on each of `files`.
    pub fn command(&self, files: &[&str]) -> String {
        let words: Vec<String> = files.iter().map(|file| shell_path(file)).collect();
        let words = words.join(" ");
        // Only `updatekeys` takes more than one file.
        if files.len() == 1 || self.steps == [Step::UpdateKeys] {
            return self.steps_on(&words);
        }
        format!("for file in {words}; do {}; done", self.steps_on("\"$file\""))
    }

    fn steps_on(&self, file: &str) -> String {
        let config = self.config.as_ref().map(|path| format!("SOPS_CONFIG={} ", shell_path(path)));
        let config = config.unwrap_or_default();
        let mut commands = Vec::new();
        for step in &self.steps {
            let variables = if matches!(step, Step::Tidy(_)) { "" } else { &config };
            commands.push(format!("{variables}{}", step.command(file, self.format)));
        }
        commands.join(" && ")
    }
}

impl Step {
    /// The step that must come first if sops is to read a file with these `bytes`. It changes no value.
    pub fn tidy(bytes: &[u8], syntax: Syntax) -> Option<Self> {
        let mut substitutions = Vec::new();
        // sops may have encrypted the first value of a dotenv file with the mark as a part of its key.
        let may_need_mark = syntax == Syntax::Dotenv && regex!(r"^\u{feff}.*=ENC\[").is_match(bytes);
        if matches!(syntax, Syntax::Json | Syntax::Dotenv)
            && regex!(r"^\u{feff}").is_match(bytes)
            && !may_need_mark
        {
            substitutions.push(r"s/^\xef\xbb\xbf//");
        }
        if syntax == Syntax::Dotenv {
            // sops never writes a CR after its metadata, so each CR in such a file was added later.
            if regex!(r"(?m)^sops_.*\r$").is_match(bytes) {
                substitutions.push(r"s/\r$//");
            }
            // sops passes over a line only if it is quite empty.
            if regex!(r"(?m)^\u{feff}?[ \t\r]+$").is_match(bytes) {
                substitutions.push(r"s/^\s+$//");
            }
        }
        (!substitutions.is_empty()).then(|| Self::Tidy(substitutions.join("; ")))
    }

    /// `file` is a word for the shell.
    fn command(&self, file: &str, format: Option<&str>) -> String {
        let input_type = format.map(|format| format!(" --input-type {format}")).unwrap_or_default();
        let types = format.map(|format| format!("{input_type} --output-type {format}")).unwrap_or_default();
        match self {
            // `sed -i` takes other arguments on macOS than on Linux.
            Self::Tidy(substitutions) => format!("perl -pi -e '{substitutions}' {file}"),
            Self::Encrypt => format!("sops encrypt --in-place{types} {file}"),
            Self::UpdateKeys => format!("sops updatekeys --yes{input_type} {file}"),
            Self::Rotate(command) => format!("{command} {file}"),
            Self::RenewMac => format!("sops --rotate --ignore-mac --in-place{types} {file}"),
            Self::Unset(index) => format!("sops unset{types} {file} {}", shell_word(index)),
            Self::EncryptAgain(selection) => encrypt_again(file, &types, selection.as_ref()),
        }
    }
}

/// `sops exec-file` hands the plaintext over in a named pipe, and starts its command only if the file opens. In
/// `sops decrypt | sops encrypt`, a user without the key would replace a dotenv file with an empty one.
///
/// The inner command gets its words from variables, because sops replaces every `{}` in it.
fn encrypt_again(file: &str, types: &str, selection: Option<&SelectionFlag>) -> String {
    let mut variables = format!("file={file}");
    let mut encrypt = format!("sops encrypt{types}");
    if let Some(SelectionFlag { name, pattern }) = selection {
        variables += &format!(" pattern={}", shell_word(pattern));
        encrypt += &format!(r#" {name} "$pattern""#);
    }
    format!(
        r#"{variables} sops exec-file{types} {file} '{encrypt} --filename-override "$file" --output "$file" {{}}'"#
    )
}
