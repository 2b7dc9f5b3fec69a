//! Renders HelmReleases as helm-controller would, with the user's own Helm.
//!
//! [`release`] reads the object, [`values`] merges its values, [`origin`] and [`charts`] find its chart, and
//! [`template`], [`output`] and [`post_render`] make the objects.

mod charts;
mod logins;
mod origin;
mod output;
mod post_render;
mod release;
mod template;
mod values;

use std::sync::Arc;

pub use self::charts::Charts;
pub use self::logins::Logins;
use self::origin::{Lookup, Origin};
use self::release::Release;
use self::values::Values;
use super::job::{HelmOptions, Job};
use super::reconcile::hierarchy::Hierarchy;
use super::sources::unmapped;
use super::spec::objects::Objects;
use super::spec::reference::Reference;
use crate::base::diagnostic::{Report, Result};
use crate::base::warnings::Warnings;
use crate::cluster::{Inputs, RELEASE_SPEC, Status};
use crate::helm::program::Helm;
use crate::krm::Resource;
use crate::yaml::Node;

pub struct Releases<'a> {
    pub options: &'a HelmOptions,
    pub job: Job<'a>,
    pub hierarchy: &'a Hierarchy,
    pub charts: &'a Charts<'a>,
    /// `None` unless this is a change under review.
    pub trusted_logins: Option<&'a Logins>,
}

/// What is known of a HelmRelease before Helm runs.
#[derive(Default)]
pub struct Plan {
    pub status: Status,
    /// These may hold secrets.
    pub faults: Report,
    pub inputs: Inputs,
    pub values_from: Vec<Reference>,
    /// The chart's source, if that has no local copy.
    pub missing_source: Option<Reference>,
}

/// The objects that the HelmReleases among `output` read, as far as `objects` tell.
pub fn needs(output: &[Arc<Node>], objects: &Objects) -> Vec<Reference> {
    let releases = output.iter().filter(|object| Release::is_one(object));
    let releases = releases.filter_map(|object| Release::read(object).ok());
    releases.flat_map(|release| [release.values_from(), origin::needs(&release, objects)].concat()).collect()
}

impl Releases<'_> {
    pub fn is_one(object: &Node) -> bool {
        Release::is_one(object)
    }

    /// Gathers all that the release `object` is made from, without running Helm.
    pub fn plan(&self, object: &Node) -> Plan {
        let mut plan = Plan::default();
        plan.inputs.settings.insert(RELEASE_SPEC, object.digest());
        match self.gather(object, &mut plan) {
            Ok(()) => plan.status = Status::Ready,
            Err(faults) => plan.faults = faults.map(|fault| fault.resource(object.title())),
        }
        if let Some(source) = &plan.missing_source {
            plan.status = Status::Skipped(source.to_string());
        }
        plan
    }

    /// Returns the objects, and messages that may hold secrets.
    pub fn render(&self, object: &Node) -> (Status, Report) {
        let warnings = Warnings::verbose();
        let outcome = self.objects(object, &warnings);
        let mut messages = warnings.report();
        let objects = messages.collect(outcome).map(|objects| objects.into_iter().map(Arc::new).collect());
        (
            objects.map_or(Status::Failed, Status::Rendered),
            messages.map(|message| message.resource(object.title())),
        )
    }

    fn gather(&self, object: &Node, plan: &mut Plan) -> Result<()> {
        // The warnings come again when the release is rendered.
        let (release, warnings) = (Release::read(object)?, &Warnings::default());
        plan.values_from = release.values_from();
        let values = Values::of(&release, &self.hierarchy.objects, warnings).map(|values| {
            plan.inputs.settings.insert("the values of a HelmRelease", values.digest());
        });
        let recipe = self.lookup(warnings).recipe(&release)?;
        if let Origin::Elsewhere(source) = &recipe.origin {
            plan.missing_source = Some(source.clone());
            return unmapped(source).refuse();
        }
        plan.inputs.settings.insert("the chart that a HelmRelease names", recipe.digest());
        let chart = self.charts.inputs(&recipe).map(|chart| {
            plan.inputs.files.clone_from(&chart.files);
            plan.inputs.uses_a_secret = chart.has_encrypted_files;
        });
        Report::both(chart, values).map(drop)
    }

    fn objects(&self, object: &Node, warnings: &Warnings) -> Result<Vec<Node>> {
        let (release, lookup) = (Release::read(object)?, self.lookup(warnings));
        let helm = Helm { program: &self.options.program, supervisor: self.job.run.supervisor };
        let repository_at = |address: &str| lookup.repository_at(address, &release.name);
        let chart = self.charts.get(&lookup.recipe(&release)?, &repository_at, helm)?;
        let values = Values::of(&release, &self.hierarchy.objects, warnings)?;
        let text = template::run(&release, &chart, values, self, helm, warnings)?;
        post_render::run(&release, &text, self.job)
    }

    fn lookup<'l>(&'l self, warnings: &'l Warnings) -> Lookup<'l> {
        let Self { hierarchy, charts, trusted_logins, .. } = *self;
        Lookup { hierarchy, sources: &charts.sources, trusted_logins, warnings }
    }
}
