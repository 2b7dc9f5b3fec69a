//! Renders as much of a cluster's twin as is needed. No other code runs the twin of a unit.

use std::collections::{HashMap, HashSet};

use super::front_end::{FrontEnd, Run, Selection};
use super::name::{Name, Reference};
use super::render::Render;
use super::unit::{Cluster, Part, PartId, Unit};
use crate::secrecy::generated;
use crate::secrecy::pieces::holds_placeholder;
use crate::sops::Mode;

#[derive(Default)]
pub struct Twin {
    pub cluster: Cluster,
    /// For each real unit, the position of its counterpart.
    counterparts: Vec<Option<usize>>,
}

/// What the twin is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TwinExtent {
    /// To tell what the messages may show. Most renders have no message, and then need no twin.
    Messages,
    /// To tell which parts of the objects are secret, and which are generated.
    Objects,
    /// As for `Objects`, but the twin's own objects are compared too, so its generated values must be found as well.
    Comparison,
}

impl Twin {
    /// Renders the twins of the parts of `real` that `is_wanted` picks.
    pub fn of<F: FrontEnd>(
        real: &mut Render<'_, '_, F>,
        extent: TwinExtent,
        is_wanted: impl Fn(&Part) -> bool,
    ) -> Self {
        let needed = needed_units(&real.cluster, &is_wanted);
        if needed.is_empty() {
            return Self::default();
        }
        let cache = &real.run.cache.for_twin();
        let run = Run {
            cache,
            renderer: &real.run.renderer.with_cache(cache),
            mode: real.run.mode.for_twin(),
            is_twin: true,
            // Only a diff and an output file hide a Secret whose file is plain. A message may quote it.
            hides_plain_secrets: extent != TwinExtent::Messages,
            ..real.run
        };
        let names: HashSet<Name> = needed.iter().filter_map(|unit| unit.name.clone()).collect();
        let is_whole = real.is_whole && needed.len() == real.cluster.units.len();
        let start = |selection: &Selection| Render::start(real.front_end, real.revision, run, selection);
        let mut twin = start(&if is_whole { Selection::all() } else { Selection::Only(names.clone()) });
        // A unit whose name is secret has another name in the twin, so no selection finds it there.
        let found: HashSet<&Name> = twin.cluster.units.iter().filter_map(|unit| unit.name.as_ref()).collect();
        if !is_whole && !names.iter().all(|name| found.contains(name)) {
            twin = start(&Selection::all());
        }

        let counterparts = pair(&real.cluster, &twin.cluster);
        twin.cluster.parts_mut().for_each(|part| part.is_selected = false);
        for (unit, counterpart) in real.cluster.units.iter().zip(&counterparts) {
            if let Some(position) = counterpart {
                select_like(unit, &mut twin.cluster.units[*position], &is_wanted);
            }
        }
        twin.render_releases();
        if extent != TwinExtent::Messages {
            find_generated(real, &mut twin, &counterparts, extent);
        }
        Self { cluster: twin.cluster, counterparts }
    }

    /// The counterpart of the real unit at `position`.
    pub fn unit(&self, position: usize) -> Option<&Unit> {
        self.cluster.units.get((*self.counterparts.get(position)?)?)
    }
}

/// The units that have a wanted part, and all that those are made from.
fn needed_units(cluster: &Cluster, is_wanted: impl Fn(&Part) -> bool) -> Vec<&Unit> {
    let (units, parents) = (&cluster.units, cluster.parents());
    let positions: HashMap<&Name, usize> =
        units.iter().zip(0..).filter_map(|(unit, position)| Some((unit.name.as_ref()?, position))).collect();
    let mut open: Vec<usize> =
        (0..units.len()).filter(|position| units[*position].parts().any(&is_wanted)).collect();
    let mut needed = HashSet::new();
    while let Some(position) = open.pop() {
        if needed.insert(position) {
            open.extend(units[position].providers.iter().filter_map(|name| positions.get(name)));
            open.extend(parents[position]);
        }
    }
    needed.into_iter().map(|position| &units[position]).collect()
}

/// Pairs units by name. A unit whose name is secret is paired by its position below its parent.
fn pair(real: &Cluster, twin: &Cluster) -> Vec<Option<usize>> {
    let by_name: HashMap<&Option<Name>, usize> = twin.units.iter().map(|twin| &twin.name).zip(0..).collect();
    let mut by_position = HashMap::new();
    for (position, (twin, parent)) in twin.units.iter().zip(twin.parents()).enumerate() {
        if twin.name.as_ref().is_some_and(|name| holds_placeholder(&name.to_string())) {
            by_position.insert((parent, twin.ordinal), position);
        }
    }
    let mut counterparts: Vec<Option<usize>> = Vec::new();
    for (unit, parent) in real.units.iter().zip(real.parents()) {
        let twin_parent = parent.and_then(|parent| counterparts[parent]);
        let in_same_position = by_position.get(&(twin_parent, unit.ordinal));
        counterparts.push(by_name.get(&unit.name).or(in_same_position).copied());
    }
    counterparts
}

/// Selects the parts of `twin` whose namesakes in `unit` are wanted. A maker with a secret name has no namesake, so it is
/// selected if any maker is wanted.
fn select_like(unit: &Unit, twin: &mut Unit, is_wanted: impl Fn(&Part) -> bool) {
    let verdicts: HashMap<Option<&Reference>, bool> =
        unit.parts().map(|part| (part.maker_name(), is_wanted(part))).collect();
    let wants_a_maker = unit.made.iter().any(is_wanted);
    for part in twin.parts_mut() {
        part.is_selected = verdicts.get(&part.maker_name()).copied().unwrap_or(wants_a_maker);
    }
}

/// The twin makes up other values than the real render does. So a part that equals its twin has generated nothing,
/// unless both have run in the same second.
fn find_generated<F: FrontEnd>(
    real: &mut Render<'_, '_, F>,
    twin: &mut Render<'_, '_, F>,
    counterparts: &[Option<usize>],
    extent: TwinExtent,
) {
    let may_have_generated =
        |part: &Part| part.is_selected && part.may_generate && !part.objects().is_empty();
    let twin_positions = twin.positions(may_have_generated);
    let mut by_name: HashMap<(usize, Option<&Reference>), PartId> = HashMap::new();
    for position in &twin_positions {
        by_name.extend(
            twin.cluster.part(*position).map(|(_, part)| ((position.unit, part.maker_name()), *position)),
        );
    }
    let (mut real_due, mut twin_due) = (Vec::new(), HashSet::<PartId>::from_iter(twin_positions));
    for position in real.positions(may_have_generated) {
        let Some((_, part)) = real.cluster.part(position) else { continue };
        let twin_position =
            counterparts[position.unit].and_then(|unit| by_name.get(&(unit, part.maker_name())));
        match twin_position.and_then(|position| Some((position, twin.cluster.part(*position)?.1))) {
            Some((position, twin))
                if generated::are_equal(part.objects(), twin.objects())
                    && !generated::hold_the_time(part.objects().iter()) =>
            {
                twin_due.remove(position);
            }
            _ => real_due.push(position),
        }
    }
    real.find_generated(&real_due);
    // With keys, the twin is needed only to show the public words around a generated value.
    let has_generated = real.cluster.parts().any(|part| part.without_generated.is_some());
    if extent == TwinExtent::Comparison && (has_generated || real.run.mode != Mode::Plaintext) {
        twin.find_generated(&Vec::from_iter(twin_due));
    }
}
