//! Renders HelmReleases as helm-controller would, with the user's own Helm.
//!
//! [`release`] reads the object, [`values`] merges its values, [`origin`] and [`charts`] find its chart, and
//! [`template`] and [`post_render`] make the objects.

mod charts;
mod logins;
mod origin;
mod post_render;
mod release;
mod template;
mod values;

use std::sync::Arc;

pub use self::charts::Charts;
pub use self::logins::Logins;
use self::origin::{Lookup, Origin};
pub use self::release::KIND;
use self::release::Release;
use self::values::Values;
use super::job::{HelmOptions, Job};
use super::reconcile::hierarchy::Hierarchy;
use super::spec::objects::Objects;
use super::spec::reference::Reference;
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel;
use crate::base::warnings::Warnings;
use crate::cluster::Skipped;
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

/// What came of one HelmRelease.
#[derive(Default)]
pub struct Released {
    pub objects: Vec<Node>,
    /// These may hold secrets.
    pub messages: Report,
    pub skipped: Option<Skipped>,
}

/// The objects that the HelmReleases among `output` read, as far as `objects` tell.
pub fn needs(output: &[Arc<Node>], objects: &Objects) -> Vec<Reference> {
    let releases = output.iter().filter(|object| Release::is_one(object));
    let releases = releases.filter_map(|object| Release::read(object).ok());
    releases.flat_map(|release| [release.values_from(), origin::needs(&release, objects)].concat()).collect()
}

impl Releases<'_> {
    /// Renders the HelmReleases in each of `outputs`. Each result comes with the position of its output.
    pub fn render_all(&self, outputs: &[&[Arc<Node>]]) -> Vec<(usize, Released)> {
        let mut releases = Vec::new();
        for (position, objects) in outputs.iter().enumerate() {
            let found = objects.iter().filter(|object| Release::is_one(object));
            releases.extend(found.map(|object| (position, object)));
        }
        let progress = self.job.run.progress;
        progress.expect(releases.len());
        parallel::map(&releases, parallel::cores(), |(position, object)| {
            let warnings = Warnings::verbose();
            let outcome = self.render(object, &warnings);
            let mut messages = warnings.report();
            let released = messages.collect(outcome).unwrap_or_default();
            progress.advance();
            let messages = messages.map(|message| message.resource(object.title()));
            (*position, Released { messages, ..released })
        })
    }

    fn render(&self, object: &Node, warnings: &Warnings) -> Result<Released> {
        let release = Release::read(object)?;
        let Self { hierarchy, charts, trusted_logins, .. } = *self;
        let lookup = Lookup { hierarchy, sources: &charts.sources, trusted_logins, warnings };
        let recipe = lookup.recipe(&release)?;
        if let Origin::Elsewhere(source) = recipe.origin {
            let skipped = Skipped { release: Reference::to(object).to_string(), source: source.to_string() };
            return Ok(Released { skipped: Some(skipped), ..Released::default() });
        }
        let helm = Helm { program: &self.options.program, supervisor: self.job.run.supervisor };
        let (chart, values) = Report::both(
            charts.get(&recipe, &|address| lookup.repository_at(address, &release.name), helm),
            Values::of(&release, &self.hierarchy.objects, warnings),
        )?;
        let text = template::run(&release, &chart, values, self, helm, warnings)?;
        Ok(Released {
            objects: post_render::run(&release, &text, self.job, warnings)?,
            ..Released::default()
        })
    }
}
