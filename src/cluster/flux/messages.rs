//! Words a cluster's messages for a person: each with its file and its Kustomization, and none twice.

use std::collections::HashMap;

use super::cluster::{Cluster, Findings};
use super::outcome::Status;
use super::public::Public;
use super::reconcile::hierarchy::Member;
use super::reconcile::inventory::{Inventories, Place, variable_of};
use super::releases::Skipped;
use super::spec::kustomization::KIND;
use super::spec::name::Reference;
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity};
use crate::base::wording::Wording;

pub struct Messages<'a> {
    pub cluster: &'a Cluster,
    pub public: &'a Public<'a>,
    pub inventories: &'a Inventories<'a>,
    /// What messages call the path of the request.
    pub path: String,
}

impl Messages<'_> {
    pub fn all(&self) -> Report {
        let mut all = self.cluster.general.clone();
        let (mut groups, mut positions) = (Vec::<(Diagnostic, Vec<String>)>::new(), HashMap::new());
        for findings in &self.cluster.findings {
            let shown =
                findings.messages.iter().map(|message| self.public.message(message, &findings.entry.name));
            for message in shown.collect::<Report>().without_repeats() {
                if message.code == Code::Detail {
                    all.add(message);
                    continue;
                }
                let position = *positions.entry(message.clone()).or_insert(groups.len());
                if position == groups.len() {
                    groups.push((self.locate(message, self.cluster.member(findings)), Vec::new()));
                }
                groups[position].1.push(self.name(findings));
            }
        }
        all.add(
            groups.into_iter().map(|(message, owners)| with_owners(message, &owners)).collect::<Report>(),
        );
        all.add(self.skipped().into_iter().chain(self.failed()).collect::<Report>());
        all.map(add_mac_ignore_hint).without_repeats()
    }

    fn name(&self, findings: &Findings) -> String {
        let name = &findings.entry.name;
        format!("{}/{}", self.public.name(&name.namespace, name), self.public.name(&name.name, name))
    }

    /// Gives a message that names no file the place of its variable, its object or else its Kustomization.
    fn locate(&self, message: Diagnostic, member: &Member) -> Diagnostic {
        if message.file.is_some() {
            return message;
        }
        let inventory = self.inventories.of_member(member);
        let of_object = inventory.as_ref().zip(message.resource.as_ref()).and_then(|(inventory, title)| {
            let variable = message
                .wording
                .iter()
                .flat_map(Wording::names)
                .next()
                .map(|name| variable_of(name.trim_start_matches("${")));
            variable
                .and_then(|name| inventory.place_of_variable(title, name))
                .or(inventory.place_of_object(title))
        });
        let place = of_object.cloned().unwrap_or_else(|| self.definition(member));
        message.file(place.file).line(place.line)
    }

    fn definition(&self, member: &Member) -> Place {
        let title = format!("{KIND}/{}", member.name().name);
        // A root may be defined in its own folder.
        let definer = member.parent.map_or(member, |parent| &self.cluster.hierarchy.members[parent]);
        let place = self
            .inventories
            .of_member(definer)
            .and_then(|inventory| inventory.place_of_object(&title).cloned());
        place.unwrap_or_else(|| match member.parent {
            Some(_) => self.definition(definer),
            None => Place { file: self.path.clone(), line: 0 },
        })
    }

    fn skipped(&self) -> Option<Diagnostic> {
        let mut lines = String::new();
        for findings in &self.cluster.findings {
            let public =
                |reference: &Reference| self.public.name(&reference.to_string(), &findings.entry.name);
            if let Status::Skipped(source) = &findings.entry.status {
                lines += &format!("\n  {KIND} {}, from {}", self.name(findings), public(source));
            }
            for Skipped { release, source } in &findings.skipped_releases {
                lines += &format!("\n  {}, from {}", public(release), public(source));
            }
        }
        if lines.is_empty() {
            return None;
        }
        let cause = format!("these are skipped, since their source is not this checkout:{lines}");
        let fix = "to render them, name a copy of the source with `--source NAMESPACE/NAME=DIR`";
        Some(Diagnostic::error(Code::Flux, cause).severity(Severity::Note).fix(fix))
    }

    /// A summary, unless a single Kustomization has failed.
    fn failed(&self) -> Option<Diagnostic> {
        let has_failed = |findings: &&Findings| {
            findings.messages.iter().any(|message| message.severity == Severity::Error)
        };
        let names: Vec<String> =
            self.cluster.findings.iter().filter(has_failed).map(|findings| self.name(findings)).collect();
        if names.len() < 2 {
            return None;
        }
        Some(Diagnostic::error(
            Code::Flux,
            format!("{} Kustomizations have faults: {}", names.len(), names.join(", ")),
        ))
    }
}

/// A hand edit goes unnoticed in a Flux cluster, so its user may meet a bad MAC here for the first time.
fn add_mac_ignore_hint(mut message: Diagnostic) -> Diagnostic {
    if let (Code::MacMismatch, Some(fix)) = (message.code, &mut message.fix) {
        *fix += "; Flux does not check the MAC, and with `--mac ignore` neither does unsops";
    }
    message
}

fn with_owners(mut message: Diagnostic, owners: &[String]) -> Diagnostic {
    let [first, others @ ..] = owners else { return message };
    let owner = format!("{KIND} {first}");
    message.resource = Some(message.resource.map_or(owner.clone(), |object| format!("{owner}: {object}")));
    // The files that lack one key share a message only as long as its cause is the same. The summary names the rest.
    if !others.is_empty() && message.code != Code::MissingKey {
        message.cause += &format!("\nthe same goes for {}", others.join(", "));
    }
    message
}
