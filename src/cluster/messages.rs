//! Words a cluster's messages for a person: each with its file and its unit, none twice, and none with a secret.

use std::collections::HashMap;

use super::name::{Name, NamePattern};
use super::unit::{Cluster, Message, Place, Skipped, Status, Unit};
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity};
use crate::base::wording::HIDDEN;
use crate::secrecy::diagnostic::{PublicNames, TwinMessages};

pub struct Messages<'a> {
    /// What a unit is called, such as "Kustomization".
    kind: &'static str,
    cluster: &'a Cluster,
    /// `None` if nothing has to be hidden.
    twin: Option<Twin<'a>>,
}

struct Twin<'a> {
    names: PublicNames<'a>,
    /// The counterpart of each real unit.
    units: Vec<Option<&'a Unit>>,
}

/// A message, and the units that have it.
struct Group {
    diagnostic: Diagnostic,
    owners: Vec<String>,
}

impl<'a> Messages<'a> {
    pub fn new(
        kind: &'static str,
        cluster: &'a Cluster,
        twin: Option<&'a Cluster>,
        counterparts: &[Option<usize>],
    ) -> Self {
        let twin = twin.map(|twin| Twin {
            names: public_names(twin),
            units: counterparts.iter().map(|position| twin.units.get((*position)?)).collect(),
        });
        Self { kind, cluster, twin }
    }

    pub fn all(&self) -> Report {
        let mut all = self.cluster.messages.clone();
        let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::new());
        for (position, unit) in self.cluster.units.iter().enumerate() {
            let owner = self.name_of(unit);
            for (diagnostic, place) in self.public_messages(position) {
                if diagnostic.code == Code::Detail {
                    all.add(diagnostic);
                    continue;
                }
                let group = *positions.entry(diagnostic.clone()).or_insert(groups.len());
                if group == groups.len() {
                    groups.push(Group { diagnostic: at(diagnostic, place), owners: Vec::new() });
                }
                if groups[group].owners.last() != Some(&owner) {
                    groups[group].owners.push(owner.clone());
                }
            }
        }
        all.add(groups.into_iter().map(|group| self.with_owners(group)).collect::<Report>());
        all.add(self.skipped().into_iter().chain(self.failed()).collect::<Report>());
        all.without_repeats()
    }

    fn public_messages(&self, position: usize) -> Vec<(Diagnostic, Option<&Place>)> {
        let unit = &self.cluster.units[position];
        let Some(twin) = &self.twin else {
            return unit
                .messages
                .iter()
                .map(|message| (message.diagnostic.clone(), message.place.as_ref()))
                .collect();
        };
        let counterpart = twin.units[position];
        let diagnostics =
            counterpart.iter().flat_map(|unit| &unit.messages).map(|message| &message.diagnostic);
        let twin_messages = TwinMessages { diagnostics: diagnostics.collect(), names: &twin.names };
        let has_public_folders = counterpart
            .is_some_and(|twin| twin.path == unit.path && twin.other_folders == unit.other_folders);
        // If a secret names a chart's folder or one of its files, the twin does not find it.
        let has_public_charts = counterpart.is_some_and(Unit::is_whole);
        let mut public = Vec::new();
        for Message { diagnostic, place, is_about_a_chart } in &unit.messages {
            let has_public_files = if *is_about_a_chart { has_public_charts } else { has_public_folders };
            public.push((
                twin_messages.public_form(diagnostic, has_public_files),
                place.as_ref().filter(|_| has_public_folders),
            ));
        }
        public
    }

    fn public<'t>(&self, name: &'t str) -> &'t str {
        if self.twin.as_ref().is_none_or(|twin| twin.names.contains(name)) { name } else { HIDDEN }
    }

    fn name_of(&self, unit: &Unit) -> String {
        let show = |name: &Name| format!("{}/{}", self.public(&name.namespace), self.public(&name.name));
        unit.name.as_ref().map(show).unwrap_or_default()
    }

    fn with_owners(&self, Group { mut diagnostic, owners }: Group) -> Diagnostic {
        let [first, others @ ..] = &owners[..] else { return diagnostic };
        let owner = format!("{} {first}", self.kind);
        diagnostic.resource =
            Some(diagnostic.resource.map_or(owner.clone(), |object| format!("{owner}: {object}")));
        // The files that lack one key share a message only as long as its cause is the same. The summary names the rest.
        if !others.is_empty() && diagnostic.code != Code::MissingKey {
            diagnostic.cause += &format!("\nthe same goes for {}", others.join(", "));
        }
        diagnostic
    }

    fn skipped(&self) -> Option<Diagnostic> {
        let mut lines = String::new();
        for unit in &self.cluster.units {
            if let Status::Skipped(source) = &unit.status {
                lines += &format!("\n  {} {}, from {}", self.kind, self.name_of(unit), self.public(source));
            }
            for Skipped { release, source } in &unit.skipped_releases {
                lines += &format!("\n  {}, from {}", self.public(release), self.public(source));
            }
        }
        if lines.is_empty() {
            return None;
        }
        let cause = format!("these are skipped, since their source is not this checkout:{lines}");
        let fix = "to render them, name a copy of the source with `--source NAMESPACE/NAME=DIR`";
        Some(Diagnostic::error(Code::Unreadable, cause).severity(Severity::Note).fix(fix))
    }

    /// A summary, if more than one unit has failed.
    fn failed(&self) -> Option<Diagnostic> {
        let failed = self.cluster.units.iter().filter(|unit| unit.has_faults());
        let names: Vec<String> = failed.map(|unit| self.name_of(unit)).collect();
        let cause = format!("{} {}s have faults: {}", names.len(), self.kind, names.join(", "));
        (names.len() > 1).then(|| Diagnostic::error(Code::Kustomization, cause))
    }
}

fn public_names(twin: &Cluster) -> PublicNames<'_> {
    let mut names = PublicNames::default();
    twin.inputs.iter().for_each(|input| names.add_object(input));
    for unit in &twin.units {
        unit.name
            .iter()
            .flat_map(|name| [&name.namespace, &name.name])
            .chain(&unit.titles)
            .for_each(|name| names.add(name));
        unit.objects().iter().for_each(|object| names.add_object(object));
        unit.messages.iter().for_each(|message| names.add_message(&message.diagnostic));
    }
    names
}

fn at(diagnostic: Diagnostic, place: Option<&Place>) -> Diagnostic {
    match place {
        Some(place) if diagnostic.file.is_none() => diagnostic.file(&place.file).line(place.line),
        _ => diagnostic,
    }
}

/// `kind` is what the front end calls a unit.
pub fn no_such_name(pattern: &NamePattern, kind: &str) -> Diagnostic {
    let cause =
        format!("`--name` asks for `{pattern}`, and nothing that rendered holds a {kind} of that name");
    Diagnostic::error(Code::Config, cause).fix("`--list` without `--name` shows the names")
}
