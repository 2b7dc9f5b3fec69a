//! Decides how much of what kustomize and Helm say on stderr may be shown.
//!
//! Their messages quote values whole, cut short, reformatted and hashed, so no search finds them all. For a failure,
//! the tree is therefore built once more with placeholders. The message of that *twin* cannot hold a secret.

use super::options::Options;
use super::run::Finished;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::kustomize::tree::Tree;
use crate::secrecy::mask::Mask;
use crate::sops::Mode;

const UNMASK: &str = "`unsops build --unmask` prints the real message, which may hold secrets";

/// Every placeholder holds these letters, also where a message has cut it short.
const PLACEHOLDER_STEM: &str = "redact";

/// Words the fault for a run that failed. `twin` builds the twin, and returns its message if it fails too.
///
/// The real message is shown only if nothing was decrypted, or with `--unmask`. The twin's is shown only if it is about
/// the same fault.
pub fn explain(
    finished: &Finished,
    tree: &Tree,
    options: &Options,
    twin: impl FnOnce() -> Option<String>,
) -> Diagnostic {
    let (message, failed) = (finished.message(), format!("kustomize failed ({})", finished.output.status));
    let has_opened_values =
        tree.has_secret_settings() || finished.opened.iter().any(|source| !source.values().is_empty());
    if finished.output.status.success() {
        return Diagnostic::error(Code::Program, "kustomize never ran the function on the decrypted tree")
            .fix("render with `unsops build`");
    }
    if has_opened_values && options.mode == Mode::Redacted {
        let cause = format!(
            "{failed} on the redacted tree. If the tree renders with keys, redaction is the cause:\n{message}"
        );
        return Diagnostic::error(Code::Redacted, cause)
            .fix("correct what it names, or leave unencrypted the value that kustomize must read");
    }
    if !has_opened_values || options.unmask {
        return Diagnostic::error(Code::Program, format!("{failed}:\n{message}"))
            .fix("correct what it names");
    }
    match twin() {
        Some(twin) if is_same_message(&twin, &message) => {
            Diagnostic::error(Code::Program, format!("{failed}:\n{twin}"))
                .fix(format!("correct what it names; {UNMASK}"))
        }
        Some(twin) if is_same_fault(&twin, &message) => {
            let cause = format!(
                "{failed}, and its message depends on a decrypted value. With placeholders, it says:\n{twin}"
            );
            Diagnostic::error(Code::Program, cause).fix(format!("correct what it names; {UNMASK}"))
        }
        _ => Diagnostic::error(
            Code::Program,
            format!("{failed}, and the failure depends on a decrypted value"),
        )
        .fix(UNMASK),
    }
}

/// Whether the twin's message can be shown in place of the real one, with nothing lost.
pub fn is_same_message(twin: &str, message: &str) -> bool {
    words(twin).eq(words(message)) && !twin.contains(PLACEHOLDER_STEM)
}

/// Whether the twin says nothing that the real message does not, apart from placeholders.
///
/// Otherwise the twin met another fault, perhaps one that its placeholders caused, and its message would mislead.
pub fn is_same_fault(twin: &str, message: &str) -> bool {
    let mut real = words(message);
    words(twin).filter(|word| !word.contains(PLACEHOLDER_STEM)).all(|word| real.any(|other| other == word))
}

/// The words that have letters alone. That leaves out what differs from run to run, such as hashes and addresses.
fn words(message: &str) -> impl Iterator<Item = &str> {
    let is_word = |word: &&str| word.len() > 1 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    message.split(|c: char| !c.is_alphanumeric()).filter(is_word)
}

/// What kustomize said in a run that worked. That is mostly about deprecated fields, and is masked.
pub fn warnings_of(finished: &Finished, tree: &Tree) -> Report {
    let message = finished.message();
    if message.is_empty() {
        return Report::default();
    }
    let mut names: Vec<String> = finished.opened.iter().map(|source| source.file().name.clone()).collect();
    names.extend(tree.files.all().iter().map(|file| file.path.display().to_string()));
    let masked = Mask::new(&finished.opened, Vec::new(), names).apply(message.as_bytes());
    Diagnostic::warning(Code::Program, format!("kustomize says:\n{}", String::from_utf8_lossy(&masked)))
        .into()
}
