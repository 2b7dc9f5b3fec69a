//! Words a cluster's messages for a person: each with its file and its unit, one for each cause, and none with a secret.

use std::collections::{HashMap, HashSet};

use super::name::{Name, Reference};
use super::twin::Twin;
use super::unit::{Cluster, Message, Part, Status, Unit};
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::base::wording::HIDDEN;
use crate::secrecy::diagnostic::{PublicNames, TwinMessages};

/// How many of the other places with the same cause a message names.
const MAX_OTHERS: usize = 10;

/// A message that holds no secret, with the unit that it is about.
#[derive(Clone)]
pub struct PublicMessage {
    pub message: Message,
    /// As in "Kustomization flux-system/apps".
    pub owner: Option<String>,
}

/// Gives out as much of a cluster's names and messages as is public.
pub struct Censor<'a> {
    /// What a unit is called, such as "Kustomization".
    kind: &'static str,
    /// `None` if nothing has to be hidden.
    twin: Option<(&'a Twin, PublicNames<'a>)>,
}

impl<'a> Censor<'a> {
    pub fn new(kind: &'static str, twin: Option<&'a Twin>) -> Self {
        Self { kind, twin: twin.map(|twin| (twin, public_names(&twin.cluster))) }
    }

    /// The messages of `part`, which belongs to the `unit` at `position`.
    pub fn messages(&self, position: usize, unit: &Unit, part: &Part) -> Vec<PublicMessage> {
        let owner =
            self.unit_name(unit).map(|name| format!("{} {name}", unit.set_kind().unwrap_or(self.kind)));
        let owned = |message| PublicMessage { message, owner: owner.clone() };
        let Some((twin, names)) = self.twin.as_ref().filter(|_| !part.messages.is_empty()) else {
            return part.messages.iter().cloned().map(owned).collect();
        };
        let counterpart = twin.unit(position);
        let messages = counterpart.into_iter().flat_map(Unit::parts).flat_map(|part| &part.messages);
        let twin_messages =
            TwinMessages { diagnostics: messages.map(|message| &message.diagnostic).collect(), names };
        // A twin that lacks the source has read none of its folders.
        let lacks_source = |unit: &Unit| matches!(unit.own.status, Status::Skipped(_));
        let has_public_folders = counterpart.is_some_and(|twin| {
            twin.path == unit.path
                && twin.other_folders == unit.other_folders
                && lacks_source(twin) == lacks_source(unit)
        });
        // If a secret names a chart's folder or one of its files, the twin does not find it.
        let has_public_files = match part.maker {
            Some(_) => counterpart.is_some_and(|twin| !twin.has_gap()),
            None => has_public_folders,
        };
        let public = |message: &Message| match message.is_public {
            true => message.clone(),
            false => Message {
                diagnostic: twin_messages.public_form(&message.diagnostic, has_public_files),
                place: message.place.clone().filter(|_| has_public_folders),
                is_public: true,
            },
        };
        part.messages.iter().map(public).map(owned).collect()
    }

    pub fn unit_name(&self, unit: &Unit) -> Option<String> {
        unit.name.as_ref().map(|name| self.public_name(name))
    }

    /// The kind and the name.
    pub fn maker_title(&self, part: &Part) -> Option<String> {
        part.maker_name().map(|Reference { kind, name }| format!("{kind} {}", self.public_name(name)))
    }

    fn public_name(&self, Name { namespace, name, cluster, .. }: &Name) -> String {
        Name::new(self.public(namespace), self.public(name), self.public(cluster)).to_string()
    }

    fn public<'t>(&self, name: &'t str) -> &'t str {
        if self.twin.as_ref().is_none_or(|(_, names)| names.contains(name)) { name } else { HIDDEN }
    }
}

impl PublicMessage {
    pub fn without_owner(&self) -> Self {
        Self { owner: None, ..self.clone() }
    }

    /// The diagnostic, with its place and with its unit before its object.
    fn in_full(&self) -> Diagnostic {
        let diagnostic = self.message.placed();
        let resource: Vec<&str> =
            [&self.owner, &diagnostic.resource].into_iter().flatten().map(String::as_str).collect();
        let resource = Some(resource.join(": ")).filter(|resource| !resource.is_empty());
        diagnostic.resource(resource)
    }
}

/// One diagnostic for each cause among `messages`. It names the other objects and units that have the same.
pub fn grouped<'a>(messages: impl Iterator<Item = &'a PublicMessage>) -> Report {
    let (mut groups, mut positions) = (Vec::<Vec<Diagnostic>>::new(), HashMap::new());
    for owned in messages {
        let diagnostic = &owned.message.diagnostic;
        let position = *positions.entry(diagnostic.clone().resource(None)).or_insert(groups.len());
        let shown = if diagnostic.code == Code::Detail { diagnostic.clone() } else { owned.in_full() };
        match groups.get_mut(position) {
            Some(group) => group.push(shown),
            None => groups.push(vec![shown]),
        }
    }
    groups.into_iter().filter_map(|group| joined(&group)).collect()
}

fn joined(group: &[Diagnostic]) -> Option<Diagnostic> {
    let (first, others) = group.split_first()?;
    let mut seen = HashSet::from([first.place()]);
    let mut places: Vec<String> =
        others.iter().map(Diagnostic::place).filter(|place| seen.insert(place.clone())).collect();
    // The files that lack one key share a message only as long as its cause is the same. The summary names the rest.
    if places.is_empty() || first.code == Code::MissingKey {
        return Some(first.clone());
    }
    let count = places.len();
    if count > MAX_OTHERS {
        places.splice(MAX_OTHERS.., ["...".to_owned()]);
    }
    let cause = format!("{}\nthe same goes for {count} more:\n  {}", first.cause, places.join("\n  "));
    Some(Diagnostic { cause, ..first.clone() })
}

fn public_names(twin: &Cluster) -> PublicNames<'_> {
    let mut names = PublicNames::default();
    twin.settings.iter().for_each(|object| names.add_object(object));
    for unit in &twin.units {
        let own_names = unit.name.iter().flat_map(|name| [&name.namespace, &name.name]);
        own_names.chain(&unit.titles).for_each(|name| names.add(name));
    }
    for part in twin.parts() {
        names.add(&part.cluster);
        part.objects().iter().for_each(|object| names.add_object(object));
        part.messages.iter().for_each(|message| names.add_message(&message.diagnostic));
    }
    names
}
