//! Decides how much of a unit's diagnostics may be shown.
//!
//! A secret variable can end up in any name, path or patch, and so in any message about them.

use std::collections::HashSet;

use super::message::{self, Failure};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::wording::{HIDDEN, Wording};
use crate::yaml::Node;

const UNMASK: &str = "`--unmask` prints the real message, which may hold secrets";

/// The faults that are about a stored file or this machine. Their cause and fix hold no value.
const ABOUT_STORED_FILES: [Code; 11] = [
    Code::MissingKey,
    Code::MacMismatch,
    Code::Unverified,
    Code::DamagedValue,
    Code::DamagedMetadata,
    Code::MergeConflict,
    Code::NotEncrypted,
    Code::Recipients,
    Code::Limit,
    Code::System,
    Code::Detail,
];

/// The names that a twin has met anywhere.
#[derive(Default)]
pub struct PublicNames<'a>(HashSet<&'a str>);

impl<'a> PublicNames<'a> {
    pub fn add(&mut self, name: &'a str) {
        self.0.insert(name);
    }

    /// Adds each key and value of `object`.
    pub fn add_object(&mut self, object: &'a Node) {
        self.0.extend(object.text());
        for (key, child) in object.keyed_children() {
            self.0.extend(key);
            self.add_object(child);
        }
    }

    pub fn add_message(&mut self, message: &'a Diagnostic) {
        self.0.extend(message.wording.iter().flat_map(Wording::names).chain(message.resource.as_deref()));
    }

    /// A name may be put together from several, as in `Secret flux-system/settings`.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
            || name.split(['/', ' ', '@']).all(|word| word.is_empty() || self.0.contains(word))
    }
}

/// What the twin of one unit has said.
pub struct TwinMessages<'a> {
    pub diagnostics: HashSet<&'a Diagnostic>,
    pub names: &'a PublicNames<'a>,
}

impl TwinMessages<'_> {
    /// `real`, or as much of it as is known to be public.
    ///
    /// `has_public_files` is whether the twin has read the same folders. If not, a file's name could hold a secret.
    pub fn public_form(&self, real: &Diagnostic, has_public_files: bool) -> Diagnostic {
        if self.diagnostics.contains(real) {
            return real.clone();
        }
        let resource = real
            .resource
            .clone()
            .map(|title| if self.names.contains(&title) { title } else { HIDDEN.to_owned() });
        let mut public = Diagnostic { resource, wording: None, ..real.clone() };
        if let Some(wording) = &real.wording {
            public.cause = wording.show(|name| self.names.contains(name));
        } else if !ABOUT_STORED_FILES.contains(&real.code) {
            return self.counterpart(real).unwrap_or_else(|| hidden(&public));
        }
        if real.file.is_some() && !has_public_files {
            // A fix may repeat the file's name.
            public = Diagnostic { file: None, line: None, fix: Some(UNMASK.to_owned()), ..public };
        } else if public.cause != real.cause {
            public.fix = Some(public.fix.map_or(UNMASK.to_owned(), |fix| format!("{fix}; {UNMASK}")));
        }
        public
    }

    /// The twin's message about the same fault.
    fn counterpart(&self, real: &Diagnostic) -> Option<Diagnostic> {
        let mut candidates: Vec<&Diagnostic> = self.diagnostics.iter().copied().collect();
        candidates.retain(|twin| {
            (twin.code, twin.severity, &twin.resource) == (real.code, real.severity, &real.resource)
        });
        candidates.sort_by_key(|twin| (&twin.cause, &twin.file, twin.line));
        candidates.into_iter().find_map(|twin| match message::failure(&real.cause, Some(&twin.cause)) {
            Failure::Same(_) => Some(twin.clone()),
            Failure::WithPlaceholders(cause) => {
                let cause =
                    format!("the message depends on a decrypted value. With placeholders, it is:\n{cause}");
                Some(
                    Diagnostic { cause, wording: None, ..twin.clone() }
                        .fix(format!("correct what it names; {UNMASK}")),
                )
            }
            Failure::Hidden => None,
        })
    }
}

fn hidden(message: &Diagnostic) -> Diagnostic {
    let cause = format!(
        "this {} may hold a secret, since a redacted render does not give it",
        message.severity.name()
    );
    Diagnostic::error(message.code, cause)
        .severity(message.severity)
        .resource(message.resource.clone())
        .fix(UNMASK)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::wording::{named, wording};

    #[test]
    fn only_what_the_twin_has_met_is_shown() {
        let needs = |name| Diagnostic::worded(Code::Flux, wording("it needs {}", [named(name)]));
        let helm = |said: &str| Diagnostic::error(Code::Program, format!("Helm failed: {said}"));
        let (mut names, twins) =
            (PublicNames::default(), [needs("only-in-a-message"), helm("bad port redacted01")]);
        ["Secret", "shop", "db"].into_iter().for_each(|name| names.add(name));
        names.add_message(&twins[0]);
        for (real, has_public_files, expected) in [
            (needs("only-in-a-message"), true, "it needs `only-in-a-message`"),
            (needs("Secret shop/db"), true, "it needs `Secret shop/db`"),
            (needs("Secret shop/pw"), true, "it needs `***`"),
            (needs("a` pw `b"), true, "it needs `***`"),
            (needs("db").resource(Some("Secret/pw".into())), true, "***: it needs `db`"),
            (needs("db").file("apps/a.yaml"), true, "apps/a.yaml: it needs `db`"),
            (needs("db").file("pw/a.yaml").fix("edit pw/a.yaml"), false, "error: it needs `db`"),
            (helm("bad port pw"), true, "bad port redacted01"),
            (helm("pw is too short"), true, "may hold a secret"),
            (Diagnostic::error(Code::MissingKey, "no key"), true, "no key"),
        ] {
            let twin = TwinMessages { diagnostics: twins.iter().collect(), names: &names };
            let shown = twin.public_form(&real, has_public_files).to_string();
            assert!(shown.contains(expected) && !shown.contains("pw"), "{shown}");
        }
    }
}
