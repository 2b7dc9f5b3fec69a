//! Turns what kustomize says on stderr into diagnostics that hold no secret.

use super::options::Options;
use super::run::Finished;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::kustomize::tree::Tree;
use crate::secrecy::message::{self, Failure};
use crate::sops::Mode;

const UNMASK: &str = "`unsops build --unmask` prints the real message, which may hold secrets";

/// kustomize warns of these fields in fixed words. Many trees have one, and they need not pay for a twin.
const DEPRECATED_FIELDS: [(&str, &str); 6] = [
    ("bases", "'resources' instead."),
    ("commonLabels", "'labels' instead."),
    ("imageTags", "'images' instead."),
    ("patchesJson6902", "'patches' instead."),
    ("patchesStrategicMerge", "'patches' instead."),
    ("vars", "'replacements' instead. [EXPERIMENTAL]"),
];

/// Words the fault for a run that failed. `run_twin` returns the twin's message, if the twin fails too.
pub fn explain(
    finished: &Finished,
    tree: &Tree,
    options: &Options,
    run_twin: impl FnOnce() -> Option<String>,
) -> Diagnostic {
    let (message, failed) = (finished.message(), format!("kustomize failed ({})", finished.output.status));
    if finished.output.status.success() {
        return Diagnostic::error(Code::Program, "kustomize never ran the function on the decrypted tree")
            .fix("render with `unsops build`");
    }
    if options.mode == Mode::Redacted && has_opened_values(finished, tree) {
        let cause = format!(
            "{failed} on the redacted tree. If the tree renders with keys, redaction is the cause:\n{message}"
        );
        return Diagnostic::error(Code::Redacted, cause)
            .fix("correct what it names, or leave unencrypted the value that kustomize must read");
    }
    if !must_hide(finished, tree, options) {
        return Diagnostic::error(Code::Program, format!("{failed}:\n{message}"))
            .fix("correct what it names");
    }
    let cause = match message::failure(&message, run_twin().as_deref()) {
        Failure::Same(twin) => format!("{failed}:\n{twin}"),
        Failure::WithPlaceholders(twin) => {
            format!(
                "{failed}, and its message depends on a decrypted value. With placeholders, it says:\n{twin}"
            )
        }
        Failure::Hidden => {
            let cause = format!("{failed}, and the failure depends on a decrypted value");
            return Diagnostic::error(Code::Program, cause).fix(UNMASK);
        }
    };
    Diagnostic::error(Code::Program, cause).fix(format!("correct what it names; {UNMASK}"))
}

/// What kustomize and its functions logged in a run that succeeded. `run_twin` returns the twin's log.
pub fn warnings_of(
    finished: &Finished,
    tree: &Tree,
    options: &Options,
    run_twin: impl FnOnce() -> Option<String>,
) -> Report {
    let (mut logged, mut warnings) = (finished.message(), Report::default());
    if must_hide(finished, tree, options) && !logged.lines().all(is_about_a_deprecated_field) {
        let log = message::log(&logged, &run_twin().unwrap_or_default());
        if log.has_secret_lines {
            let cause =
                "some lines of kustomize's log are hidden, since a run with placeholders does not give them";
            warnings.add(Diagnostic::warning(Code::Program, cause).fix(UNMASK));
        }
        logged = log.public_lines.join("\n");
    }
    if !logged.is_empty() {
        warnings.add(Diagnostic::warning(Code::Program, format!("kustomize says:\n{logged}")));
    }
    warnings
}

fn must_hide(finished: &Finished, tree: &Tree, options: &Options) -> bool {
    options.mode == Mode::Plaintext && !options.unmask && has_opened_values(finished, tree)
}

fn has_opened_values(finished: &Finished, tree: &Tree) -> bool {
    tree.has_secret_settings() || finished.opened.iter().any(|source| !source.values().is_empty())
}

fn is_about_a_deprecated_field(line: &str) -> bool {
    let advice = "Run 'kustomize edit fix' to update your Kustomization automatically.";
    DEPRECATED_FIELDS.iter().any(|(field, successor)| {
        line == format!("# Warning: '{field}' is deprecated. Please use {successor} {advice}")
    })
}
