//! Decides how much of a message may be shown, by what the cluster's redacted twin shows.
//!
//! A secret variable can end up in any name, path or patch, and so in any message about them.

use std::collections::{HashMap, HashSet};

use super::cluster::Cluster;
use super::outcome::Status;
use super::spec::name::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::wording::HIDDEN;
use crate::secrecy::message::{Failure, failure};
use crate::yaml::Node;

const UNMASK: &str = "`--unmask` prints the real message, which may hold secrets";

/// The faults that are about a stored file or this machine. Their text comes from no value.
const ALWAYS_PUBLIC: [Code; 11] = [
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

pub enum Public<'a> {
    /// No secret has been read, or the user has asked to see all.
    Everything,
    Only(Shown<'a>),
}

/// What the twin shows. A twin that failed as a whole shows nothing.
#[derive(Default)]
pub struct Shown<'a> {
    messages: HashMap<&'a Name, HashSet<&'a Diagnostic>>,
    /// Each key and value of its objects and specs.
    words: HashSet<&'a str>,
    /// kustomize's output, in which the variables have not been expanded.
    built: HashMap<&'a Name, &'a str>,
}

impl<'a> Public<'a> {
    pub fn of_twin(twin: Option<&'a Cluster>) -> Self {
        let mut shown = Shown::default();
        let Some(twin) = twin else { return Self::Only(shown) };
        for member in &twin.hierarchy.members {
            shown.words.extend([&*member.name().namespace, &*member.name().name]);
            shown.add_words(&member.kustomization.node);
        }
        twin.hierarchy.objects.all().for_each(|object| shown.add_words(object));
        for findings in &twin.findings {
            shown.messages.insert(&findings.entry.name, findings.messages.iter().collect());
            if let Status::Rendered(objects) = &findings.entry.status {
                objects.iter().for_each(|object| shown.add_words(object));
            }
        }
        for (name, build) in &twin.builds {
            shown.built.extend(build.output.as_ref().map(|built| (name, built.text.expose())));
        }
        Self::Only(shown)
    }

    /// `text`, or a mark in its place. `owner` is the Kustomization that it is about.
    pub fn name(&self, text: &str, owner: &Name) -> String {
        match self {
            Self::Only(shown) if !shown.has(text, owner) => HIDDEN.to_owned(),
            _ => text.to_owned(),
        }
    }

    pub fn message(&self, message: &Diagnostic, owner: &Name) -> Diagnostic {
        let Self::Only(shown) = self else { return message.clone() };
        let twins = shown.messages.get(owner);
        if twins.is_some_and(|twins| twins.contains(message)) {
            return message.clone();
        }
        let resource = message.resource.as_ref().map(|title| self.name(title, owner));
        if ALWAYS_PUBLIC.contains(&message.code) {
            return Diagnostic { resource, ..message.clone() };
        }
        if let Some(wording) = &message.wording {
            let cause = wording.show(|name| shown.has(name, owner));
            let mut fix = message.fix.clone();
            if cause != message.cause {
                fix = Some(fix.map_or(UNMASK.to_owned(), |fix| format!("{fix}; {UNMASK}")));
            }
            return Diagnostic { cause, wording: None, resource, fix, ..message.clone() };
        }
        let is_counterpart = |twin: &&&Diagnostic| {
            (twin.code, twin.severity, &twin.resource) == (message.code, message.severity, &message.resource)
                && failure(&message.cause, Some(&twin.cause)) != Failure::Hidden
        };
        match twins
            .into_iter()
            .flatten()
            .filter(is_counterpart)
            .min_by_key(|twin| (&twin.cause, &twin.file, twin.line))
        {
            Some(twin) if matches!(failure(&message.cause, Some(&twin.cause)), Failure::Same(_)) => {
                (*twin).clone()
            }
            Some(twin) => {
                let cause = format!(
                    "the message depends on a decrypted value. With placeholders, it is:\n{}",
                    twin.cause
                );
                Diagnostic { cause, ..(*twin).clone() }.fix(format!("correct what it names; {UNMASK}"))
            }
            None => Diagnostic::error(
                message.code,
                format!(
                    "this {} may hold a secret, since a redacted render does not give it",
                    message.severity.name()
                ),
            )
            .severity(message.severity)
            .resource(resource)
            .fix(UNMASK),
        }
    }
}

impl<'a> Shown<'a> {
    fn add_words(&mut self, node: &'a Node) {
        self.words.extend(node.text());
        for (key, child) in node.keyed_children() {
            self.words.extend(key);
            self.add_words(child);
        }
    }

    /// A name may be put together from several words, as in `Secret flux-system/settings`.
    fn has(&self, name: &str, owner: &Name) -> bool {
        let expression = format!("${{{}", name.trim_start_matches("${"));
        self.words.contains(name)
            || name.split(['/', ' ']).all(|word| word.is_empty() || self.words.contains(word))
            || self.built.get(owner).is_some_and(|text| text.contains(&expression) || is_title_in(text, name))
    }
}

/// Whether `title`, as in `Service/${APP}`, names an object in kustomize's output `text`.
fn is_title_in(text: &str, title: &str) -> bool {
    title.split_once('/').is_some_and(|(kind, name)| {
        text.contains(&format!("\nkind: {kind}\n")) && text.contains(&format!("\n  name: {name}\n"))
    })
}
