//! Without keys, names the units in which an edit may have an effect that placeholders hide.
//!
//! A template may skip a block because an encrypted switch is not seen to be on, and `${DOMAIN/./-}` finds no dot in a
//! placeholder. So if a unit uses a secret and its inputs differ, equal objects do not prove that it is unchanged.

use std::collections::{BTreeSet, HashSet};

use super::edits::Edits;
use super::model::{Change, Entry, Hunk, Line, Subject};
use super::parts::Index;
use crate::cluster::{Name, Outcome, Part};
use crate::secrecy::pieces::holds_placeholder;

/// An entry for each such unit that `entries` do not name. `kind` is what the front end calls a unit.
/// One without a public name is called by the `path` that the user named.
pub fn entries(
    [old, new]: [&Outcome; 2],
    entries: &[Entry],
    kind: &str,
    path: &str,
    edits: &Edits<'_>,
) -> Vec<Entry> {
    let named: HashSet<&Option<String>> = entries.iter().map(|entry| &entry.subject.unit).collect();
    let (old_parts, mut hidden) = (Index::of(&old.cluster), Vec::new());
    for (position, unit) in new.cluster.units.iter().enumerate() {
        let mut edited = BTreeSet::new();
        for part in unit.parts().filter(|part| part.is_selected && !part.is_gap()) {
            let uses_a_secret =
                |old: &&Part| !old.is_gap() && (old.inputs.uses_a_secret || part.inputs.uses_a_secret);
            if let Some(old) = old_parts.part(unit, part).filter(uses_a_secret) {
                edited.extend(edits.edited(&old.inputs, &part.inputs));
            }
        }
        if edited.is_empty() || named.contains(&unit.name.as_ref().map(Name::to_string)) {
            continue;
        }
        let is_public = |name: &&Name| {
            !holds_placeholder(&name.to_string())
                && new.twin_of(position).is_some_and(|twin| twin.name == unit.name)
        };
        let name = unit.name.as_ref().filter(is_public);
        let subject = Subject {
            kind: Some(kind.to_owned()),
            namespace: name.map(|name| name.namespace.clone()),
            name: Some(name.map_or(path, |name| &name.name).to_owned()),
            unit: name.map(Name::to_string),
            file: None,
        };
        let hunk = Hunk { field: String::new(), lines: edited.iter().map(|input| line(input)).collect() };
        let note = Some("placeholders may hide the effect of these edits".to_owned());
        hidden.push(Entry {
            note,
            edited: Vec::from_iter(edited),
            ..Entry::new(subject, Change::MayHaveChanged, vec![hunk])
        });
    }
    hidden
}

fn line(input: &str) -> Line {
    Line { change: Some(Change::MayHaveChanged), text: input.to_owned(), field: None, hides_something: false }
}
