//! Renders Kustomizations in rounds, until the output of each agrees with its spec and its variables.
//!
//! A round looks at the [`Hierarchy`] as it stands, and renders in parallel whatever is out of date. So the result does
//! not depend on which thread is faster.

pub mod hierarchy;
pub mod inventory;
pub mod outputs;
pub mod roots;
pub mod supplied;
pub mod waiting;

mod following;
mod leaves;
mod selection;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use self::hierarchy::{Hierarchy, Member};
use self::outputs::Outputs;
use self::roots::Roots;
use self::selection::Chosen;
use self::supplied::Supplied;
use super::build::{self, Build};
use super::fault;
use super::job::{Job, Strictness};
use super::post_build::{Inputs, Output, PostBuild};
use super::revision::Revision;
use super::sources::locator::Absence;
use super::spec::installation::Installation;
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::base::parallel;
use crate::cluster::{Files, Name, Reading, Reference, Selection};

/// How often one Kustomization is rendered. A root that contains itself usually takes two or three times.
const MAX_RENDERS: usize = 25;
const FETCHES_AT_ONCE: usize = 8;

#[derive(Clone)]
pub struct Reconciler<'a> {
    job: Job<'a>,
    revision: &'a Revision<'a>,
    supplied: Supplied,
    roots: Roots,
    pub selection: Chosen,
    pub builds: HashMap<Name, Arc<Build>>,
    pub outputs: Outputs,
    renders: HashMap<Name, usize>,
    /// How often each maker has made something new.
    makings: HashMap<(Name, Reference), usize>,
    /// The clusters whose Flux fails on an unset variable. One stays here even if its root fails because of that.
    strict_clusters: HashSet<String>,
    /// The optional objects for which nothing waits any longer.
    given_up: HashSet<Reference>,
    /// Whether to render even if a required object is missing.
    waits_for_nothing: bool,
    /// Whether this only looks for who would give a missing object. It then fetches nothing, and runs no Helm.
    is_exploring: bool,
}

/// Where a Kustomization stands once no round can do more.
pub enum State<'a> {
    NotNeeded,
    /// The Kustomization's source has no local copy.
    Skipped,
    Failed(Report),
    /// It has been built, and lacks these objects for its variables.
    Waiting(Vec<Reference>),
    Rendered(&'a Output),
}

impl<'a> Reconciler<'a> {
    pub fn new(
        job: Job<'a>,
        revision: &'a Revision<'a>,
        roots: Roots,
        supplied: Supplied,
        selection: Selection,
    ) -> Self {
        Self {
            job,
            revision,
            supplied,
            roots,
            selection: Chosen::new(selection, job.flux.helm.is_some()),
            builds: HashMap::new(),
            outputs: Outputs::default(),
            renders: HashMap::new(),
            makings: HashMap::new(),
            strict_clusters: HashSet::new(),
            given_up: HashSet::new(),
            waits_for_nothing: false,
            is_exploring: false,
        }
    }

    /// The files that redaction has left an object out of, which might be one that a Kustomization waits for.
    pub fn left_out_files(&self) -> Files {
        let outputs = self.builds.values().flat_map(|build| &build.output);
        let names = outputs
            .flat_map(|built| &built.left_out)
            .chain(&self.roots.left_out)
            .chain(&self.supplied.left_out);
        names
            .map(|name| (files::clean(&self.job.run.loader.working_dir().join(name)), Reading::Yaml))
            .collect()
    }

    pub fn settle(&mut self) -> Result<Hierarchy> {
        loop {
            let hierarchy = Hierarchy::of(
                &self.roots,
                &self.supplied.objects,
                &self.outputs,
                &self.revision.sources,
                self.job,
            )?;
            let clusters: HashSet<&String> =
                hierarchy.members.iter().map(|member| &member.name().cluster).collect();
            let strict = clusters
                .into_iter()
                .filter(|cluster| Installation::of(cluster, &hierarchy.objects).is_strict());
            self.strict_clusters.extend(strict.cloned());
            // Each step is tried only once those before it have nothing left to do.
            let has_changed = self.run_operator(&hierarchy)?
                || self.run_round(&hierarchy)
                || self.widen_selection(&hierarchy)
                || self.build_needed_leaves(&hierarchy)
                || self.fetch_sources(&hierarchy)
                || self.follow_releases(&hierarchy)?
                || self.give_up_optional_objects(&hierarchy)
                || self.drop_outdated_output(&hierarchy);
            if !has_changed {
                return Ok(hierarchy);
            }
        }
    }

    /// A copy that goes on without the objects that are missing.
    pub fn without_waiting(&self) -> Self {
        Self { waits_for_nothing: true, ..self.clone() }
    }

    fn exploring(&self) -> Self {
        Self { is_exploring: true, ..self.without_waiting() }
    }

    pub fn warnings_of(&self, name: &Name) -> Report {
        let of_build = self.builds.get(name).map(|build| &build.warnings);
        let of_post_build = self.outputs.post_builds.get(name).map(|post_build| &post_build.warnings);
        of_build.into_iter().chain(of_post_build).cloned().flatten().collect()
    }

    pub fn state(&self, member: &Member, hierarchy: &Hierarchy) -> State<'_> {
        if !self.selection.includes(member.name()) {
            return State::NotNeeded;
        }
        if let Err(faults) = &member.kustomization.spec {
            return State::Failed(faults.clone());
        }
        if self.has_hit_render_limit(member) {
            let cause = "its spec or its variables change each time that it is rendered, so it never settles";
            return State::Failed(
                fault::error(cause).fix("do not patch or substitute a value with itself").into(),
            );
        }
        let Some(build) = self.current_build(member) else { return State::Skipped };
        let post_build = self
            .outputs
            .post_builds
            .get(member.name())
            .filter(|done| done.is_for(&member.kustomization, build));
        match (&build.output, post_build.map(|done| &done.output), self.inputs(member, hierarchy)) {
            (Err(faults), ..) | (_, Some(Err(faults)), _) => State::Failed(faults.clone()),
            (_, Some(Ok(output)), Ok(_)) => State::Rendered(output),
            (.., inputs) => State::Waiting(inputs.err().unwrap_or_default()),
        }
    }

    fn run_round(&mut self, hierarchy: &Hierarchy) -> bool {
        // If redaction has left an object out, it may be the one that sets a variable.
        let knows_all_variables = self.left_out_files().is_empty();
        let strictness = |member: &Member| match knows_all_variables
            && self.strict_clusters.contains(&member.name().cluster)
        {
            true => Strictness::Error,
            false => self.job.flux.strictness,
        };
        let (mut due, mut may_change) = (Vec::new(), Vec::new());
        for member in &hierarchy.members {
            // A parent that is rendered again may give its children other specs, so they wait for the next round.
            let is_held_back = member.parent.is_some_and(|parent| may_change[parent]);
            let is_due = !is_held_back && self.is_due(member, hierarchy, strictness(member));
            may_change.push(is_held_back || is_due);
            if is_due {
                due.push((member, strictness(member)));
            }
        }
        self.build(due.iter().map(|(member, _)| *member));
        let post_builds = parallel::map(&due, parallel::cores(), |(member, strictness)| {
            let (build, inputs) = (self.current_build(member)?, self.inputs(member, hierarchy).ok()?);
            Some(PostBuild::run(&member.kustomization, build, inputs, *strictness, self.job.run.mode))
        });
        for ((member, _), post_build) in due.iter().zip(post_builds) {
            *self.renders.entry(member.name().clone()).or_default() += 1;
            if let Some(post_build) = post_build {
                if let Ok(output) = &post_build.output {
                    self.roots.adopt(&output.applied, member.kustomization.is_stand_in);
                }
                self.outputs.post_builds.insert(member.name().clone(), Arc::new(post_build));
            }
        }
        !due.is_empty()
    }

    fn is_due(&self, member: &Member, hierarchy: &Hierarchy, strictness: Strictness) -> bool {
        if member.location().is_none()
            || !self.selection.includes(member.name())
            || self.has_hit_render_limit(member)
        {
            return false;
        }
        let Some(build) = self.current_build(member) else { return true };
        let is_done = |inputs: &Inputs| {
            let post_build = self.outputs.post_builds.get(member.name());
            post_build.is_some_and(|done| {
                done.is_for(&member.kustomization, build)
                    && done.has_inputs(inputs)
                    && done.strictness == strictness
            })
        };
        self.inputs(member, hierarchy).is_ok_and(|inputs| !is_done(&inputs))
    }

    /// kustomize needs no variables, so it runs even for a Kustomization that must wait for them.
    fn build<'m>(&mut self, due: impl Iterator<Item = &'m Member>) {
        let unbuilt = due.filter(|member| self.current_build(member).is_none());
        let wanted: Vec<_> =
            unbuilt.filter_map(|member| Some((&member.kustomization, member.location()?))).collect();
        let may_put_off = |name: &Name, files: &Files| self.selection.may_put_off(name, files);
        for build in build::run_all(&wanted, may_put_off, &self.revision.sources, self.job) {
            self.builds.insert(build.name().clone(), build);
        }
    }

    fn current_build(&self, member: &Member) -> Option<&Arc<Build>> {
        let location = member.location()?;
        self.builds.get(member.name()).filter(|build| build.is_for(&member.kustomization, location))
    }

    fn has_hit_render_limit(&self, member: &Member) -> bool {
        self.renders.get(member.name()).is_some_and(|count| *count >= MAX_RENDERS)
    }

    /// The objects that give `member` its variables, or else those for which it has to wait.
    fn inputs(&self, member: &Member, hierarchy: &Hierarchy) -> Result<Inputs, Vec<Reference>> {
        let (mut inputs, mut awaited) = (Vec::new(), Vec::new());
        for (reference, entry) in member.kustomization.inputs() {
            let object = hierarchy.objects.get(&reference);
            inputs.push(object.cloned());
            if object.is_none()
                && !self.waits_for_nothing
                && !(entry.optional
                    && self.given_up.contains(&reference)
                    && !hierarchy.objects.will_exist(&reference))
            {
                awaited.push(reference);
            }
        }
        if awaited.is_empty() { Ok(inputs) } else { Err(awaited) }
    }

    fn widen_selection(&mut self, hierarchy: &Hierarchy) -> bool {
        let root = self.roots.of_folder().filter(|root| !self.selection.includes(root));
        let further = match root {
            Some(root) => vec![root.clone()],
            None => self.selection.further(hierarchy, &self.outputs, &self.revision.inventories),
        };
        self.selection.add(further)
    }

    /// This comes after all work on local files, which may yet show that the working tree stands for a source.
    fn fetch_sources(&self, hierarchy: &Hierarchy) -> bool {
        let sources = &self.revision.sources;
        let included = hierarchy
            .members
            .iter()
            .filter(|member| !self.is_exploring && self.selection.includes(member.name()));
        let mut wanted = HashSet::new();
        for absence in included.filter_map(Member::absence) {
            if let Absence::Unfetched(remote) = absence {
                wanted.extend(Some(remote).filter(|remote| !sources.may_leak_through(remote)));
            }
        }
        let fetched = parallel::map(&Vec::from_iter(wanted), FETCHES_AT_ONCE, |remote| {
            sources.fetch(remote, &hierarchy.objects)
        });
        !fetched.is_empty()
    }

    /// Stops waiting for the optional objects that no unrendered Kustomization defines. If there are none, it gives up
    /// those whose Kustomizations wait for one another. An object stays awaited if its Kustomization is blocked, which
    /// means that it has failed or lacks a required object.
    fn give_up_optional_objects(&mut self, hierarchy: &Hierarchy) -> bool {
        let (mut optional, mut waiting, mut blocked) = (HashSet::new(), Vec::new(), Vec::new());
        for member in &hierarchy.members {
            match self.state(member, hierarchy) {
                State::Waiting(awaited) => {
                    let entries =
                        member.kustomization.inputs().filter(|(reference, _)| awaited.contains(reference));
                    let (optional_entries, required): (Vec<_>, Vec<_>) =
                        entries.partition(|(_, entry)| entry.optional);
                    optional.extend(optional_entries.into_iter().map(|(reference, _)| reference));
                    if required.is_empty() {
                        waiting.push(member);
                    } else {
                        blocked.push(member);
                    }
                }
                State::Failed(_) => blocked.push(member),
                State::NotNeeded | State::Skipped | State::Rendered(_) => {}
            }
        }
        optional.retain(|reference| !self.given_up.contains(reference));
        if optional.is_empty() {
            return false;
        }
        let [waiting, blocked] = [waiting, blocked].map(|members| self.revision.inventories.holders(members));
        optional.retain(|reference| !blocked.contains_key(&reference.title()));
        if optional.iter().any(|reference| !waiting.contains_key(&reference.title())) {
            optional.retain(|reference| !waiting.contains_key(&reference.title()));
        }
        self.given_up.extend(optional.iter().cloned());
        !optional.is_empty()
    }

    /// Output for an earlier spec is kept for as long as it may lead to the objects that the current spec needs.
    fn drop_outdated_output(&mut self, hierarchy: &Hierarchy) -> bool {
        let is_outdated = |member: &&Member| {
            self.outputs.of_unit(member.name()).is_some()
                && !matches!(self.state(member, hierarchy), State::Rendered(_))
        };
        let outdated: Vec<&Member> = hierarchy.members.iter().filter(is_outdated).collect();
        for member in &outdated {
            self.outputs.post_builds.remove(member.name());
        }
        !outdated.is_empty()
    }
}
