//! Renders a cluster once, and gathers each Kustomization's objects and messages.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::build::incompatibilities;
use super::outcome::{Entry, Status};
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::inventory::Inventories;
use super::reconcile::roots::Roots;
use super::reconcile::{Builds, Reconciler, State};
use super::reconcile::{supplied, waiting};
use super::releases::{Charts, Releases, Skipped};
use super::request::Job;
use super::sources::{Sources, unmapped};
use super::spec::name::{Name, NamePattern, Reference};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};

/// What the real render and its twin have in common.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub sources: &'a Sources<'a>,
    pub inventories: &'a Inventories<'a>,
    pub charts: &'a Charts<'a>,
}

pub struct Cluster {
    pub hierarchy: Hierarchy,
    pub findings: Vec<Findings>,
    /// The messages that are about the request's own files and names. They hold no secret.
    pub general: Report,
    pub builds: Builds,
}

/// What came of one Kustomization.
pub struct Findings {
    /// Where it is in the hierarchy.
    pub position: usize,
    pub entry: Entry,
    /// These may hold secrets.
    pub messages: Report,
    pub skipped_releases: Vec<Skipped>,
}

/// A render that is under way.
pub struct Rendering<'a> {
    job: Job<'a>,
    pub shared: Shared<'a>,
    reconciler: Reconciler<'a>,
    general: Warnings,
}

impl<'a> Rendering<'a> {
    pub fn start(job: Job<'a>, shared: Shared<'a>, builds: Builds) -> Result<Self> {
        let general = Warnings::verbose();
        let start = Report::both(
            Roots::read(&shared.sources.checkout, job, &general),
            supplied::supplied(job, &general),
        )?;
        let reconciler = Reconciler::new(job, shared.sources, shared.inventories, start, builds);
        Ok(Self { job, shared, reconciler, general })
    }

    /// Goes on with `names`, and with what those need.
    pub fn of_only(mut self, names: &HashSet<Name>) -> Self {
        self.reconciler.selection.only = Some(names.clone());
        self
    }

    pub fn settle(&mut self) -> Result<Hierarchy> {
        let hierarchy = self.reconciler.settle()?;
        if !self.is_incomplete() {
            return Ok(hierarchy);
        }
        // A missing object may be one that redaction left out, and without a key there is no telling.
        self.reconciler = self.reconciler.without_waiting();
        self.reconciler.settle()
    }

    fn is_incomplete(&self) -> bool {
        self.general.report().iter().any(|warning| warning.code == Code::Redacted)
            || self.reconciler.builds.values().any(|build| build.is_incomplete())
    }

    pub fn finish(mut self) -> Result<Cluster> {
        let hierarchy = self.settle()?;
        let mut waits = if self.is_incomplete() {
            missing_input_warnings(&hierarchy)
        } else {
            waiting::faults(&self.reconciler, &hierarchy, self.shared.inventories)
        };
        let Self { job, shared, reconciler, general } = self;
        for (name, warning) in waiting::depends_on_cycles(&hierarchy) {
            waits.entry(name).or_default().add(warning);
        }

        let unmatched = reconciler.selection.unmatched(&hierarchy);
        general.add(unmatched.iter().copied().map(no_such_name).collect::<Report>());
        let mut findings: Vec<Findings> = (0..hierarchy.members.len())
            .filter_map(|position| gather(position, &hierarchy, &reconciler, &waits))
            .collect();
        if let Some(options) = &job.request.helm {
            add_releases(
                &mut findings,
                &Releases { options, job, hierarchy: &hierarchy, charts: shared.charts },
            );
        }
        let relevant = relevant(&hierarchy, &reconciler, shared.inventories);
        findings.retain(|own| relevant.contains(&own.position));
        Ok(Cluster { hierarchy, findings, general: general.report(), builds: reconciler.builds })
    }
}

impl Cluster {
    /// The builds that the twin would only repeat.
    pub fn builds_for_twin(&self) -> Builds {
        let mut builds = self.builds.clone();
        builds.retain(|_, build| build.has_opened_nothing());
        builds
    }

    pub fn member(&self, findings: &Findings) -> &Member {
        &self.hierarchy.members[findings.position]
    }
}

/// The positions of the Kustomizations that are needed, and of the unrendered ones that may hold what is missing.
/// The others were rendered only to look for an object, so their faults are dropped.
fn relevant(
    hierarchy: &Hierarchy,
    reconciler: &Reconciler<'_>,
    inventories: &Inventories<'_>,
) -> HashSet<usize> {
    let mut relevant = reconciler.selection.needed(hierarchy, &|name| reconciler.output_of(name));
    let awaited = |position: &usize| match reconciler.state(&hierarchy.members[*position], hierarchy) {
        State::Waiting(objects) => objects,
        _ => Vec::new(),
    };
    let mut missing: Vec<Reference> = relevant.iter().flat_map(awaited).collect();
    let mut owner_is_unknown = !reconciler.selection.unmatched(hierarchy).is_empty();
    let lacks_input = |position: &usize| {
        hierarchy.members[*position]
            .kustomization
            .inputs()
            .any(|(input, _)| hierarchy.objects.get(&input).is_none())
    };
    let lacks_optional_object = missing.is_empty() && relevant.iter().any(lacks_input);
    if missing.is_empty() && !owner_is_unknown && !lacks_optional_object {
        return relevant;
    }
    let is_unrendered = |member: &&Member| {
        !matches!(reconciler.state(member, hierarchy), State::NotNeeded | State::Rendered(_))
    };
    let unrendered: Vec<&Member> = hierarchy.members.iter().filter(is_unrendered).collect();
    let holders = inventories.holders(unrendered.clone());
    while let Some(object) = missing.pop() {
        let names = holders.get(&object.title());
        owner_is_unknown |= names.is_none();
        for position in names.into_iter().flatten().filter_map(|name| hierarchy.position(name)) {
            if relevant.insert(position) {
                missing.extend(awaited(&position));
            }
        }
    }
    for member in unrendered {
        let may_hide_it = matches!(reconciler.state(member, hierarchy), State::Failed(_))
            && !inventories.of_member(member).is_some_and(|inventory| inventory.is_exact());
        if owner_is_unknown || (lacks_optional_object && may_hide_it) {
            relevant.extend(hierarchy.position(member.name()));
        }
    }
    // The tree needs each Kustomization's parent.
    for position in (0..hierarchy.members.len()).rev() {
        if relevant.contains(&position) {
            relevant.extend(hierarchy.members[position].parent);
        }
    }
    relevant
}

fn gather(
    position: usize,
    hierarchy: &Hierarchy,
    reconciler: &Reconciler<'_>,
    waits: &HashMap<Name, Report>,
) -> Option<Findings> {
    let member = &hierarchy.members[position];
    let (kustomization, name) = (&member.kustomization, member.name());
    let is_named = reconciler.selection.is_named(name);
    let mut messages = waits.get(name).cloned().unwrap_or_default();
    messages.add(member.warnings.clone());
    messages.add(reconciler.warnings_of(name));
    if !is_named {
        messages = messages.into_iter().filter(|message| message.severity != Severity::Warning).collect();
    }
    let status = match reconciler.state(member, hierarchy) {
        State::NotNeeded => return None,
        State::Skipped => Status::Skipped(kustomization.source()?),
        State::Waiting(_) => Status::Failed,
        State::Failed(faults) => {
            messages.add(faults);
            Status::Failed
        }
        State::Rendered(output) => {
            let built = reconciler.builds.get(name)?.output.as_ref().ok()?;
            // These count for a named Kustomization too, since Flux could not give it what it needs from here.
            messages.add(incompatibilities::of_spec(kustomization, &built.encrypted_files));
            Status::Rendered(output.objects.clone())
        }
    };
    let status = match status {
        Status::Skipped(source) if reconciler.selection.is_named_expressly(name) => {
            messages.add(unmapped(&source));
            Status::Failed
        }
        other => other,
    };
    let is_suspended = kustomization.spec.as_ref().is_ok_and(|spec| spec.suspend);
    let path = kustomization.path().to_owned();
    let entry = Entry {
        name: name.clone(),
        path,
        depth: member.depth,
        is_suspended,
        is_named,
        failed_releases: 0,
        status,
    };
    Some(Findings { position, entry, messages, skipped_releases: Vec::new() })
}

fn add_releases(findings: &mut [Findings], releases: &Releases<'_>) {
    let outputs = findings.iter().map(|own| match &own.entry.status {
        Status::Rendered(objects) if own.entry.is_named => &objects[..],
        _ => &[],
    });
    for (position, released) in releases.render_all(&outputs.collect::<Vec<_>>()) {
        let owner = &mut findings[position];
        if let Status::Rendered(objects) = &mut owner.entry.status {
            objects.extend(released.objects.into_iter().map(Arc::new));
        }
        owner.entry.failed_releases +=
            usize::from(released.messages.iter().any(|own| own.severity == Severity::Error));
        owner.messages.add(released.messages);
        owner.skipped_releases.extend(released.skipped);
    }
}

/// The warnings for the Kustomizations that were rendered without a required object.
fn missing_input_warnings(hierarchy: &Hierarchy) -> HashMap<Name, Report> {
    let warnings_of = |member: &Member| {
        let missing = member
            .kustomization
            .inputs()
            .filter(|(input, entry)| !entry.optional && hierarchy.objects.get(input).is_none());
        let warnings = missing.map(|(input, _)| {
            let cause =
                wording("it is rendered without {}, which redaction may have left out", [named(input)]);
            Diagnostic::worded(Code::Redacted, cause)
                .severity(Severity::Warning)
                .fix("give a made-up one with `--supply FILE`")
        });
        (member.name().clone(), warnings.collect())
    };
    hierarchy.members.iter().map(warnings_of).collect()
}

pub fn no_such_name(pattern: &NamePattern) -> Diagnostic {
    Diagnostic::error(
        Code::Config,
        format!(
            "`--name` asks for `{pattern}`, and nothing that rendered holds a Kustomization of that name"
        ),
    )
    .fix("`--list` without `--name` shows the names")
}
