//! Ends the render of a cluster: its objects get their twins, and its gaps and warnings are made fit to show.

use std::collections::HashSet;
use std::sync::Arc;

use super::front_end::FrontEnd;
use super::gap::Gap;
use super::messages::{Censor, grouped};
use super::name::{Name, NamePattern, Reference};
use super::render::Render;
use super::twin::{Twin, TwinExtent};
use super::unit::{Cluster, Part, PartId, Unit};
use crate::base::diagnostic::{Code, Report, Severity};
use crate::secrecy::suffix;
use crate::secrecy::twin::{Object, WithTwin};
use crate::sops::{Decrypted, Mode};
use crate::yaml::Node;

/// The default is an empty cluster, for a path that one revision lacks.
#[derive(Default)]
pub struct Outcome {
    pub cluster: Cluster,
    twin: Twin,
    /// The encrypted files that the render opened.
    pub sources: Arc<[Arc<Decrypted>]>,
    pub gaps: Vec<Gap>,
    /// The warnings, the notes, and the lines of `--verbose`. Like the gaps, these hold no secret.
    pub warnings: Report,
}

impl<F: FrontEnd> Render<'_, '_, F> {
    /// `skips` is what `--skip` says. `is_verbose` says whether the lines of `--verbose` will be shown.
    pub fn finish(mut self, extent: TwinExtent, skips: &[NamePattern], is_verbose: bool) -> Outcome {
        for part in self.cluster.parts_mut() {
            part.messages.retain(|message| is_verbose || message.diagnostic.code != Code::Detail);
        }
        // A diff hides the values of plain Secrets too, and no front end has looked out for those.
        if extent == TwinExtent::Comparison {
            self.cluster
                .parts_mut()
                .flat_map(|part| &mut part.messages)
                .for_each(|message| message.is_public = false);
        }
        let has_secrets = self.run.cache.has_used_a_key() || !self.cluster.supplied.is_empty();
        let holds_plaintext = self.run.mode == Mode::Plaintext && has_secrets;
        let must_hide = (holds_plaintext || extent == TwinExtent::Comparison) && !self.run.unmask;
        let twin = Twin::of(&mut self, extent, |part| {
            (extent != TwinExtent::Messages && part.is_selected && !part.is_gap())
                || (must_hide && part.messages.iter().any(|message| !message.is_public))
        });

        let (cluster, no_twin) = (self.cluster, Twin::default());
        let witness = if self.has_decrypted_input { &no_twin } else { &twin };
        let censor = Censor::new(F::UNIT, must_hide.then_some(witness));
        let (mut gaps, mut warnings, mut accepted) = (Vec::new(), Vec::new(), Vec::<bool>::new());
        for (position, (unit, parent)) in cluster.units.iter().zip(cluster.parents()).enumerate() {
            let is_named = unit.name.as_ref().is_some_and(|name| skips.iter().any(|skip| skip.matches(name)));
            let is_accepted = is_named || parent.is_some_and(|parent| accepted[parent]);
            accepted.push(is_accepted);
            for (index, part) in unit.parts().enumerate() {
                let messages = censor.messages(position, unit, part).into_iter();
                let (faults, others): (Vec<_>, Vec<_>) =
                    messages.partition(|public| public.message.diagnostic.severity == Severity::Error);
                warnings.extend(others);
                if part.is_gap() {
                    gaps.push(Gap {
                        part: Some(PartId { unit: position, part: index }),
                        unit: censor.unit_name(unit),
                        set_kind: unit.set_kind(),
                        maker: censor.maker_title(part),
                        faults,
                        is_accepted,
                    });
                }
            }
        }
        let warnings = cluster.warnings.clone().into_iter().chain(grouped(warnings.iter())).collect();
        Outcome { cluster, twin, sources: self.run.cache.opened(self.run.mode).into(), gaps, warnings }
    }
}

impl Outcome {
    /// The counterpart of the unit at `position`.
    pub fn twin_of(&self, position: usize) -> Option<&Unit> {
        self.twin.unit(position)
    }

    /// The selected objects that the unit at `position` gives to `cluster`, with their twins.
    pub fn objects_of(&self, position: usize, cluster: &str) -> WithTwin {
        let mut all = self.with_twins([position], Part::objects);
        all.objects.retain(|object| object.cluster == cluster);
        // A cluster whose name is secret has another in the twin, so all twins are candidates there.
        if all.twins.iter().any(|twin| twin.cluster == cluster) {
            all.twins.retain(|twin| twin.cluster == cluster);
        }
        all
    }

    /// All selected objects with their twins, each with a placeholder for its generated values.
    pub fn objects_to_compare(&self) -> WithTwin {
        self.with_twins(0..self.cluster.units.len(), Part::objects_to_compare)
    }

    fn with_twins(
        &self,
        positions: impl IntoIterator<Item = usize>,
        objects_in: fn(&Part) -> &[Arc<Node>],
    ) -> WithTwin {
        let (mut objects, mut twins, mut secret_units) = (Vec::new(), Vec::new(), HashSet::new());
        for position in positions {
            let (unit, twin) = (&self.cluster.units[position], self.twin_of(position));
            let name = unit.name.as_ref().map(Name::to_string);
            let selected = |unit: &Unit| {
                let mut selected = Vec::new();
                for part in unit.parts().filter(|part| part.is_selected) {
                    let maker = part.maker_name().map(Reference::to_string);
                    selected.extend(objects_in(part).iter().map(|node| Object {
                        unit: name.clone(),
                        maker: maker.clone(),
                        cluster: part.cluster.clone(),
                        node: Arc::clone(node),
                    }));
                }
                selected
            };
            objects.extend(selected(unit));
            twins.extend(twin.map(selected).unwrap_or_default());
            if twin.is_none_or(|twin| twin.name != unit.name) {
                secret_units.extend(name);
            }
        }
        suffix::make_public(&mut twins, &objects);
        WithTwin { objects, twins, sources: Arc::clone(&self.sources), secret_units }
    }
}
