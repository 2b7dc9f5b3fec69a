//! Describes what a front end has rendered. Any part of it may have come from a secret.

use std::collections::HashMap;
use std::sync::Arc;

use super::inputs::Inputs;
use super::name::{Name, Reference};
use crate::base::diagnostic::{Diagnostic, Report};
use crate::yaml::Node;

/// Where a part is: the position of its unit, and its position among that unit's parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartId {
    pub unit: usize,
    pub part: usize,
}

#[derive(Default)]
pub struct Cluster {
    /// Each unit is followed by those that it applies.
    pub units: Vec<Unit>,
    /// The warnings that belong to no unit. They hold no secret.
    pub warnings: Report,
    /// The specs of the units, and the objects that they can read. In a twin, every name in these is public.
    pub settings: Vec<Arc<Node>>,
    /// The objects of `--supply`. They may hold secrets that have needed no key.
    pub supplied: Vec<Arc<Node>>,
    /// What to tell the reviewer of a change, if some units do not take their files from the working tree.
    pub advice_on_edits: Option<&'static str>,
}

#[derive(Default)]
pub struct Unit {
    /// A unit without a name stands for the whole cluster, as the only unit of a plain build does.
    pub name: Option<Name>,
    pub path: String,
    /// The other folders that its spec has it read, as Flux's `components` do.
    pub other_folders: Vec<String>,
    /// How many units stand above it.
    pub depth: usize,
    /// Its position among all the units that its parent applies, rendered or not.
    pub ordinal: usize,
    pub is_suspended: bool,
    pub pruning: Pruning,
    /// The units that apply an object which this one reads.
    pub providers: Vec<Name>,
    /// The units that its spec has it wait for.
    pub depends_on: Vec<Name>,
    /// `Kind/name` of each object before variables were put in. Messages call objects by these.
    pub titles: Vec<String>,
    /// What the unit applies by itself.
    pub own: Part,
    /// What the makers among its objects make. A part comes after the one that holds its maker.
    pub made: Vec<Part>,
}

/// Why the cluster keeps objects that git no longer has. Where it deletes them, there is no reason.
#[derive(Clone, Copy, Default)]
pub struct Pruning {
    /// For an object that the unit no longer applies.
    pub why_removed_objects_stay: Option<&'static str>,
    /// For all objects, once the unit itself is deleted.
    pub why_objects_outlive_unit: Option<&'static str>,
}

/// What is rendered in one go: a unit's own objects, or those of one of its makers.
#[derive(Default)]
pub struct Part {
    /// `None` for a unit's own part.
    pub maker: Option<Maker>,
    /// The maker that has made this part's maker or unit, if no unit applies that by itself.
    pub made_by: Option<Reference>,
    /// The cluster that the objects go to.
    pub cluster: String,
    /// Whether its objects are wanted. Otherwise it is here because another part needs it, or it is unchanged.
    pub is_selected: bool,
    pub status: Status,
    pub messages: Vec<Message>,
    pub inputs: Inputs,
    /// Whether a second render may give other objects, as a chart with a random password does.
    pub may_generate: bool,
    /// If it does: the objects, each with a placeholder for its generated values.
    pub without_generated: Option<Vec<Arc<Node>>>,
}

/// An object from which a controller makes further objects, as it does from a Helm release.
#[derive(Clone)]
pub struct Maker {
    pub reference: Reference,
    pub object: Arc<Node>,
}

#[derive(Default)]
pub enum Status {
    /// A release has all its inputs, and Helm has not run.
    Ready,
    /// A unit has all its inputs, and a review has not needed its objects so far.
    PutOff,
    Rendered(Vec<Arc<Node>>),
    /// The source, which is named here, has no local copy.
    Skipped(String),
    #[default]
    Failed,
}

#[derive(Clone)]
pub struct Message {
    pub diagnostic: Diagnostic,
    /// The best guess at where the cause is written, for a diagnostic that names no file.
    pub place: Option<Place>,
    /// Whether it is known to hold no secret, so that the twin need not vouch for it.
    pub is_public: bool,
}

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Cluster {
    /// A cluster of which nothing could be rendered. The `faults` hold no secret.
    pub fn failed(faults: Report) -> Self {
        let own = Part { is_selected: true, messages: Message::all_public(faults), ..Part::default() };
        Self { units: vec![Unit { own, ..Unit::default() }], ..Self::default() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.units.iter().flat_map(Unit::parts)
    }

    pub fn has_run_helm(&self) -> bool {
        self.parts().any(|part| part.maker_name().is_some_and(|maker| maker.kind == "HelmRelease"))
    }

    pub fn part(&self, PartId { unit, part }: PartId) -> Option<(&Unit, &Part)> {
        let unit = self.units.get(unit)?;
        Some((unit, unit.parts().nth(part)?))
    }

    pub fn part_mut(&mut self, PartId { unit, part }: PartId) -> Option<&mut Part> {
        self.units.get_mut(unit)?.parts_mut().nth(part)
    }

    /// Each part, with its position and its unit.
    pub fn placed_parts(&self) -> impl Iterator<Item = (PartId, &Unit, &Part)> {
        let units = self.units.iter().enumerate();
        units.flat_map(|(position, unit)| {
            unit.parts()
                .enumerate()
                .map(move |(index, part)| (PartId { unit: position, part: index }, unit, part))
        })
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        self.units.iter_mut().flat_map(Unit::parts_mut)
    }

    /// For each part but those of the roots, the part among whose objects its maker or its unit is.
    pub fn origins(&self) -> HashMap<PartId, PartId> {
        let (parents, mut positions, mut origins) = (self.parents(), HashMap::new(), HashMap::new());
        for (position, _, part) in self.placed_parts() {
            positions.insert((position.unit, part.maker_name()), position);
            let Some(unit) =
                (if part.maker.is_some() { Some(position.unit) } else { parents[position.unit] })
            else {
                continue;
            };
            let origin = positions.get(&(unit, part.made_by.as_ref())).copied();
            origins.insert(position, origin.unwrap_or(PartId { unit, part: 0 }));
        }
        origins
    }

    /// The position of each unit's parent.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let (mut parents, mut ancestors) = (Vec::new(), Vec::new());
        for (position, unit) in self.units.iter().enumerate() {
            ancestors.truncate(unit.depth);
            parents.push(ancestors.last().copied());
            ancestors.push(position);
        }
        parents
    }
}

impl Unit {
    /// Its own part, followed by those of its makers.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.own].into_iter().chain(&self.made)
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        [&mut self.own].into_iter().chain(&mut self.made)
    }

    pub fn set_kind(&self) -> Option<&'static str> {
        self.name.as_ref()?.set_kind
    }

    pub fn is_put_off(&self) -> bool {
        matches!(self.own.status, Status::PutOff)
    }

    pub fn has_gap(&self) -> bool {
        self.parts().any(Part::is_gap)
    }

    /// Whether this twin has failed on more than its `real` unit has.
    pub fn falls_short_of(&self, real: &Self) -> bool {
        let gaps = |unit: &Self| unit.parts().filter(|part| part.is_gap()).count();
        self.own.is_gap() || gaps(self) > gaps(real)
    }

    /// The objects of the parts that are selected.
    pub fn selected_objects(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.parts().filter(|part| part.is_selected).flat_map(Part::objects)
    }
}

impl Part {
    pub fn maker_name(&self) -> Option<&Reference> {
        self.maker.as_ref().map(|maker| &maker.reference)
    }

    pub fn is_gap(&self) -> bool {
        matches!(self.status, Status::Skipped(_) | Status::Failed)
    }

    /// The objects, each with a placeholder for its generated values.
    pub fn objects_to_compare(&self) -> &[Arc<Node>] {
        self.without_generated.as_deref().unwrap_or(self.objects())
    }

    pub fn objects(&self) -> &[Arc<Node>] {
        if let Status::Rendered(objects) = &self.status { objects } else { &[] }
    }
}

impl Message {
    pub fn all_public(diagnostics: Report) -> Vec<Self> {
        diagnostics.into_iter().map(|diagnostic| Self { diagnostic, place: None, is_public: true }).collect()
    }

    /// The diagnostic, with the best guess at its place.
    pub fn placed(&self) -> Diagnostic {
        match &self.place {
            Some(place) if self.diagnostic.file.is_none() => {
                self.diagnostic.clone().file(&place.file).line(place.line)
            }
            _ => self.diagnostic.clone(),
        }
    }
}
