//! Describes a part of the cluster that was not rendered. Nothing here holds a secret.

use std::collections::HashSet;

use super::messages::{PublicMessage, grouped};
use super::unit::{Message, PartId};
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity};

#[derive(Clone)]
pub struct Gap {
    /// `None` for a gap that belongs to no part, such as a submodule whose files git lacks.
    pub part: Option<PartId>,
    /// `None` if the gap is the whole cluster.
    pub unit: Option<String>,
    /// The unit's kind, if it is a set.
    pub set_kind: Option<&'static str>,
    /// For the part of a maker, its kind and name.
    pub maker: Option<String>,
    /// Why it did not render.
    pub(super) faults: Vec<PublicMessage>,
    /// Whether `--skip` names its unit, or one above that.
    pub is_accepted: bool,
}

impl Gap {
    /// A gap that belongs to no unit. `fault` holds no secret.
    pub fn outside_units(fault: Diagnostic) -> Self {
        let faults = Message::all_public(fault.into())
            .into_iter()
            .map(|message| PublicMessage { message, owner: None })
            .collect();
        Self { part: None, unit: None, set_kind: None, maker: None, faults, is_accepted: false }
    }

    /// The faults of all `gaps`, each cause once. `kind` is what the front end calls a unit.
    pub fn faults_of<'a>(gaps: impl Iterator<Item = &'a Self> + Clone, kind: &str) -> Report {
        let mut faults = grouped(gaps.clone().flat_map(|gap| &gap.faults));
        let mut seen = HashSet::new();
        let names: Vec<&str> =
            gaps.filter_map(|gap| gap.unit.as_deref()).filter(|name| seen.insert(*name)).collect();
        if names.len() > 1 {
            let cause = format!("{} {kind}s have faults: {}", names.len(), names.join(", "));
            let fix = "mend them, or go without one by `--skip NAMESPACE/NAME`";
            faults.add(Diagnostic::error(Code::Kustomization, cause).fix(fix));
        }
        faults
    }

    /// A note that lists the accepted ones among `gaps`, if there are any.
    pub fn note_on_accepted(gaps: &[Self], kind: &str) -> Report {
        let lines: String = gaps
            .iter()
            .filter(|gap| gap.is_accepted)
            .map(|gap| format!("\n  {}", gap.title(kind, "")))
            .collect();
        let note = Diagnostic::error(
            Code::Kustomization,
            format!("these did not render, which `--skip` accepts:{lines}"),
        );
        (!lines.is_empty()).then(|| note.severity(Severity::Note)).into_iter().collect()
    }

    /// Its faults, which do not repeat the name of its unit.
    pub fn reasons(&self) -> Report {
        grouped(self.faults.iter().map(PublicMessage::without_owner).collect::<Vec<_>>().iter()).grouped()
    }

    /// A gap that belongs to no unit is called by the `path` that it is in.
    pub fn title(&self, kind: &str, path: &str) -> String {
        match (&self.unit, &self.maker) {
            (Some(unit), Some(maker)) => format!("{maker} ({kind} {unit})"),
            (Some(unit), None) => format!("{} {unit}", self.set_kind.unwrap_or(kind)),
            (None, _) => path.to_owned(),
        }
    }
}
