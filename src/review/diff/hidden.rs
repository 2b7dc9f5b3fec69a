//! Names the units in which an edit may have an effect that the comparison cannot see.
//!
//! Without keys, a template may skip a block because an encrypted switch is not seen to be on, and `${DOMAIN/./-}` finds
//! no dot in a placeholder. With or without them, a generated certificate does not tell which names it was made for.

use std::collections::{BTreeSet, HashSet};

use super::edits::Edits;
use super::model::{Change, Entry, Hunk, Line, Subject};
use super::parts::Index;
use crate::cluster::{MAKER_SPEC, Name, Outcome, Part};
use crate::secrecy::generated;
use crate::secrecy::pieces::holds_placeholder;
use crate::sops::Mode;

pub struct HiddenEffects<'a> {
    /// What the front end calls a unit.
    pub kind: &'a str,
    /// What the user has named. It stands for a unit that has no public name.
    pub path: &'a str,
    pub mode: Mode,
    pub edits: &'a Edits<'a>,
}

impl HiddenEffects<'_> {
    /// An entry for each such unit. `entries` are the differences that can be seen.
    pub fn entries(&self, [old, new]: [&Outcome; 2], entries: &[Entry]) -> Vec<Entry> {
        let Self { kind, path, .. } = *self;
        let named: HashSet<&Option<String>> = entries.iter().map(|entry| &entry.subject.unit).collect();
        let (old_parts, mut hidden) = (Index::of(&old.cluster), Vec::new());
        for (position, unit) in new.cluster.units.iter().enumerate() {
            let (is_named, mut edited) =
                (named.contains(&unit.name.as_ref().map(Name::to_string)), BTreeSet::new());
            for part in unit.parts().filter(|part| part.is_selected && !part.is_gap()) {
                if let Some(old) = old_parts.part(unit, part).filter(|old| !old.is_gap()) {
                    edited.extend(self.unexplained_edits(old, part, is_named));
                }
            }
            if edited.is_empty() {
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
                cluster: name.map(|name| name.cluster.clone()).filter(|cluster| !cluster.is_empty()),
                unit: name.map(Name::to_string),
                ..Subject::default()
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

    /// The edited inputs of a part for which no difference accounts. `is_named` says whether its unit has any.
    fn unexplained_edits(&self, old: &Part, new: &Part, is_named: bool) -> Vec<String> {
        let hides_effect = |part: &Part| {
            (self.mode != Mode::Plaintext && part.inputs.uses_a_secret) || part.without_generated.is_some()
        };
        let shows_nothing = match new.maker {
            Some(_) => generated::are_equal(old.objects_to_compare(), new.objects_to_compare()),
            None => !is_named,
        };
        if (hides_effect(old) || hides_effect(new)) && shows_nothing {
            let mut edited = self.edits.edited(&old.inputs, &new.inputs);
            edited.retain(|input| !(is_named && input == MAKER_SPEC));
            return edited;
        }
        let differing = new.inputs.secret_expressions.iter().filter(|(object, expressions)| {
            old.inputs.secret_expressions.get(*object).is_some_and(|earlier| earlier != *expressions)
        });
        differing.map(|_| "an expression on a secret variable".to_owned()).collect()
    }
}

fn line(input: &str) -> Line {
    Line { change: Some(Change::MayHaveChanged), text: input.to_owned(), field: None, hides_something: false }
}
