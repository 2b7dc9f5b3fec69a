//! Renders a cluster, and then as much of its twin as is needed. No other code runs the twin of a unit.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::front_end::{FrontEnd, Run, Scope, Selection};
use super::messages::Messages;
use super::name::Name;
use super::unit::{Cluster, Status, Unit, parents};
use crate::base::diagnostic::{Code, Report, Result, Severity};
use crate::secrecy::pieces::holds_placeholder;
use crate::secrecy::suffix;
use crate::secrecy::twin::{Object, WithTwin};
use crate::sops::{Decrypted, Mode};

/// What the twin is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TwinExtent {
    /// To tell what the messages may show. Most renders have no message, and then need no twin.
    Messages,
    /// To tell which parts of the objects are secret, too.
    Objects,
}

pub struct Outcome {
    pub units: Vec<Unit>,
    twin: Cluster,
    /// For each unit, the position of its counterpart in the twin.
    counterparts: Vec<Option<usize>>,
    /// The encrypted files that the render opened.
    pub sources: Arc<[Arc<Decrypted>]>,
    /// What did not render, and why. Like the warnings, these hold no secret.
    pub faults: Report,
    /// The warnings, the notes, and the lines of `--verbose`.
    pub warnings: Report,
}

/// Renders the `selection` of a revision. `is_verbose` says whether the lines of `--verbose` will be shown.
pub fn render<F: FrontEnd>(
    front_end: &F,
    revision: &F::Revision<'_>,
    run: Run<'_>,
    selection: &Selection,
    extent: TwinExtent,
    is_verbose: bool,
) -> Result<Outcome> {
    let whole = Scope { selection: selection.clone(), needs_charts: true };
    let mut cluster = front_end.render(revision, run, &whole)?;
    for unit in &mut cluster.units {
        unit.messages.retain(|message| is_verbose || message.diagnostic.code != Code::Detail);
    }
    let has_secrets = run.cache.has_used_a_key() || cluster.has_supplied_secrets;
    let must_hide = run.mode == Mode::Plaintext && has_secrets && !run.unmask;
    let scope = match extent {
        TwinExtent::Objects => Some(whole),
        TwinExtent::Messages => scope_of_messages(&cluster).filter(|_| must_hide),
    };
    let twin =
        scope.map(|scope| render_twin(front_end, revision, run, scope, extent, &cluster)).unwrap_or_default();
    let counterparts = pair(&cluster.units, &twin.units);

    let messages = Messages::new(F::UNIT, &cluster, must_hide.then_some(&twin), &counterparts).all();
    let (faults, warnings): (Vec<_>, Vec<_>) =
        messages.into_iter().partition(|message| message.severity == Severity::Error);
    Ok(Outcome {
        units: cluster.units,
        twin,
        counterparts,
        sources: run.cache.opened(run.mode).into(),
        faults: Report::from_iter(faults),
        warnings: Report::from_iter(warnings),
    })
}

/// The units that some message is about, if there are any.
fn scope_of_messages(cluster: &Cluster) -> Option<Scope> {
    let (mut names, mut needs_charts) = (HashSet::new(), false);
    for unit in &cluster.units {
        if matches!(unit.status, Status::Skipped(_))
            || !unit.skipped_releases.is_empty()
            || !unit.messages.is_empty()
        {
            names.extend(unit.name.as_ref());
            needs_charts |= unit.messages.iter().any(|message| message.is_about_a_chart);
        }
    }
    let patterns: Vec<_> = names.into_iter().map(Into::into).collect();
    (!patterns.is_empty()).then_some(Scope { selection: Selection::Matching(patterns), needs_charts })
}

/// A twin that fails as a whole has no units, and so shows nothing to be public.
fn render_twin<F: FrontEnd>(
    front_end: &F,
    revision: &F::Revision<'_>,
    real: Run<'_>,
    scope: Scope,
    extent: TwinExtent,
    cluster: &Cluster,
) -> Cluster {
    let cache = &real.cache.for_twin();
    let run = Run {
        cache,
        renderer: &real.renderer.with_cache(cache),
        mode: if real.mode == Mode::Plaintext { Mode::Twin } else { real.mode },
        is_twin: true,
        // Only a diff and an output file hide a Secret whose file is plain. A message may quote it.
        hides_plain_secrets: extent == TwinExtent::Objects,
        ..real
    };
    let twin = front_end.render(revision, run, &scope).unwrap_or_default();
    // A unit whose name is secret has another name in the twin, so no selection finds it there.
    let names: HashSet<&Name> = twin.units.iter().filter_map(|unit| unit.name.as_ref()).collect();
    let mut wanted = cluster.units.iter().filter_map(|unit| unit.name.as_ref());
    if !scope.selection.is_all() && wanted.any(|name| !names.contains(name) && scope.selection.includes(name))
    {
        return front_end
            .render(revision, run, &Scope { selection: Selection::all(), ..scope })
            .unwrap_or_default();
    }
    twin
}

/// Pairs units by name. A unit whose name is secret is paired by its position below its parent.
fn pair(units: &[Unit], twins: &[Unit]) -> Vec<Option<usize>> {
    let by_name: HashMap<&Option<Name>, usize> = twins.iter().map(|twin| &twin.name).zip(0..).collect();
    let mut by_position = HashMap::new();
    for (position, (twin, parent)) in twins.iter().zip(parents(twins)).enumerate() {
        if twin.name.as_ref().is_some_and(|name| holds_placeholder(&name.to_string())) {
            by_position.insert((parent, twin.ordinal), position);
        }
    }
    let mut counterparts: Vec<Option<usize>> = Vec::new();
    for (unit, parent) in units.iter().zip(parents(units)) {
        let twin_parent = parent.and_then(|parent| counterparts[parent]);
        let in_same_position = by_position.get(&(twin_parent, unit.ordinal));
        counterparts.push(by_name.get(&unit.name).or(in_same_position).copied());
    }
    counterparts
}

impl Outcome {
    /// The counterpart of the unit at `position`.
    pub fn twin_of(&self, position: usize) -> Option<&Unit> {
        self.twin.units.get(self.counterparts[position]?)
    }

    pub fn parents(&self) -> Vec<Option<usize>> {
        parents(&self.units)
    }

    /// The objects of the units at `positions`, with their twins.
    pub fn objects(&self, positions: &[usize]) -> WithTwin {
        let (mut objects, mut twins, mut secret_units) = (Vec::new(), Vec::new(), HashSet::new());
        for &position in positions {
            let (unit, twin) = (&self.units[position], self.twin_of(position));
            let name = unit.name.as_ref().map(Name::to_string);
            let object = |node: &Arc<_>| Object { unit: name.clone(), node: Arc::clone(node) };
            objects.extend(unit.objects().iter().map(object));
            twins.extend(twin.into_iter().flat_map(Unit::objects).map(object));
            if twin.is_none_or(|twin| twin.name != unit.name) {
                secret_units.extend(name);
            }
        }
        suffix::make_public(&mut twins, &objects);
        WithTwin { objects, twins, sources: Arc::clone(&self.sources), secret_units }
    }
}
