//! Renders HelmReleases as helm-controller would, with the user's own Helm.
//!
//! [`release`] reads the object, [`values`] merges its values, [`origin`] and [`charts`] find its chart, and
//! [`template`], [`output`] and [`post_render`] make the objects.

mod charts;
mod origin;
mod output;
mod post_render;
mod release;
mod template;
mod values;
mod version;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use self::charts::ChartAccess;
pub use self::charts::Charts;
use self::origin::{Lookup, Obstacle, Recipe};
pub use self::release::cluster_of;
use self::release::{PostRenderStrategy, Release};
use self::values::Values;
use super::fault;
use super::job::{HelmOptions, Job};
use super::makers::Made;
use super::sources::locator::Locator;
use super::spec::applied::Applied;
use super::spec::installation::{GATES_FLAG, Installation};
use super::spec::kinds::{self, API_VERSION_MARKS};
use super::spec::objects::Objects;
use super::spec::reference::Need;
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel::lock;
use crate::base::warnings::Warnings;
use crate::cluster::{Inputs, MAKER_SPEC, Maker, Reference, Status};
use crate::helm::program::Helm;
use crate::krm::Resource;
use crate::yaml::{Digest, Node};

pub struct Releases<'a> {
    pub options: &'a HelmOptions,
    pub job: Job<'a>,
    pub locator: Locator<'a>,
    pub charts: &'a Charts<'a>,
    pub followed: &'a Followed,
}

/// The releases that have been rendered for what they make, by their inputs.
///
/// Two revisions share these. So an unchanged release is rendered once, and a random value in it is no change.
#[derive(Default)]
pub struct Followed(Mutex<HashMap<Digest, Arc<Made>>>);

/// What is known of a HelmRelease before Helm runs.
#[derive(Default)]
pub struct Plan {
    pub status: Status,
    /// These may hold secrets.
    pub faults: Report,
    pub inputs: Inputs,
    pub values_from: Vec<Reference>,
    /// The chart's source, if that is not on this machine.
    pub missing_source: Option<Reference>,
}

/// The objects that `release` reads, as far as `objects` tell.
pub fn needs(release: &Maker, objects: &Objects) -> Vec<Need> {
    let Ok(release) = Release::read(release) else { return Vec::new() };
    let entries = release.values_from().into_iter().zip(&release.spec.values_from);
    let values = entries.map(|(reference, entry)| Need { reference, is_optional: entry.optional });
    values.chain(origin::needs(&release, objects)).collect()
}

/// Whether `release` is in the namespace of `object` or names that namespace, in the cluster that it applies to.
pub fn points_at(release: &Maker, object: &Reference) -> bool {
    let namespace = &object.name.namespace;
    let settings =
        ["targetNamespace", "values", "postRenderers"].map(|field| release.object.at(&["spec", field]));
    cluster_of(release) == object.name.cluster
        && (release.reference.name.namespace == *namespace
            || settings.into_iter().flatten().any(|node| holds_any(node, &[namespace])))
}

/// Whether `release` may install Flux with settings that change how other releases are rendered.
pub fn sets_gates(release: &Maker) -> bool {
    holds_any(&release.object, &[GATES_FLAG])
}

impl Releases<'_> {
    /// Gathers all that `release` is made from, without running Helm.
    pub fn plan(&self, release: &Maker) -> Plan {
        let mut plan = Plan::default();
        plan.inputs.settings.insert(MAKER_SPEC, release.object.digest());
        match self.gather(release, &mut plan) {
            Ok(()) => plan.status = Status::Ready,
            Err(obstacle) => {
                if let Obstacle::Elsewhere(source, _) = &obstacle {
                    (plan.status, plan.missing_source) =
                        (Status::Skipped(source.to_string()), Some((**source).clone()));
                }
                plan.faults = obstacle.into_faults().map(|fault| fault.resource(release.object.title()));
            }
        }
        plan
    }

    /// Whether `release` could make one of Flux's own objects, or one of those that are `missing`.
    ///
    /// A chart that cannot be had could make anything, so that it becomes a gap.
    pub fn may_make_any(&self, release: &Maker, missing: &[Need]) -> bool {
        let cluster = cluster_of(release);
        let in_cluster =
            missing.iter().map(|need| &need.reference.name).filter(|name| name.cluster == cluster);
        let namespaces: BTreeSet<&str> = in_cluster.map(|name| &*name.namespace).collect();
        let words: Vec<&str> = API_VERSION_MARKS.into_iter().chain(namespaces).collect();
        missing.iter().any(|need| points_at(release, &need.reference))
            || self.mentions(release, &words).unwrap_or(true)
    }

    /// Renders `release` unless its `earlier` result still holds. There is none while it lacks an input.
    pub fn follow(&self, release: &Maker, earlier: Option<&Arc<Made>>) -> Option<Arc<Made>> {
        let Plan { status: Status::Ready, inputs, .. } = self.plan(release) else { return None };
        let run = self.job.run;
        let content = inputs.digest_of_chart_and_values(run.loader);
        let all = (
            content,
            &inputs.settings,
            Vec::from_iter(inputs.files.keys()),
            &release.reference,
            run.mode,
            run.is_twin,
        );
        let inputs = Node::string(format!("{all:?}")).digest();
        let known = earlier.filter(|made| made.inputs == inputs).cloned();
        if let Some(made) = known.or_else(|| lock(&self.followed.0).get(&inputs).cloned()) {
            return Some(made);
        }
        run.progress.expect(1);
        let (objects, warnings) = self.run(release);
        run.progress.advance();
        let output = objects
            .map(|objects| Applied::new(objects, &release.reference.name.namespace, cluster_of(release)));
        let made = Arc::new(Made { inputs, objects_read: Vec::new(), output, warnings });
        // A failure may be due to a login that only this revision may not use.
        if made.output.is_ok() {
            lock(&self.followed.0).insert(inputs, Arc::clone(&made));
        }
        Some(made)
    }

    /// Renders a release once the cluster has settled. The messages may hold secrets.
    pub fn render(&self, release: &Maker) -> (Status, Report) {
        let (objects, mut messages) = self.run(release);
        let is_surprise = |objects: &Vec<Node>| {
            objects.iter().any(kinds::is_of_flux)
                && self.mentions(release, &API_VERSION_MARKS).is_ok_and(|found| !found)
        };
        if objects.as_ref().is_ok_and(is_surprise) {
            let cause = "it makes one of Flux's objects, though neither its chart nor its values spell out that `apiVersion`";
            messages.add(
                fault::error(cause)
                    .resource(release.object.title())
                    .fix("write it out in one of them, even in a comment"),
            );
            return (Status::Failed, messages);
        }
        let objects = messages.collect(objects).map(|objects| objects.into_iter().map(Arc::new).collect());
        (objects.map_or(Status::Failed, Status::Rendered), messages)
    }

    fn gather(&self, release: &Maker, plan: &mut Plan) -> Result<(), Obstacle> {
        // The warnings come again when the release is rendered.
        let (release, warnings) = (Release::read(release)?, &Warnings::default());
        plan.values_from = release.values_from();
        let strategy = Node::string(format!("{:?}", self.post_render_strategy(&release)));
        plan.inputs.settings.insert(MAKER_SPEC, Node::list([release.object.clone(), strategy]).digest());
        let values = Values::of(&release, self.locator.objects, warnings).map(|values| {
            plan.inputs.settings.insert("the values of a HelmRelease", values.digest());
        });
        let recipe = self.lookup(warnings).recipe(&release)?;
        plan.inputs.settings.insert("the chart that a HelmRelease names", recipe.digest());
        let chart = self.charts.inputs(&recipe).map(|chart| {
            plan.inputs.files.clone_from(&chart.files);
            plan.inputs.uses_a_secret = chart.has_encrypted_files;
        });
        Ok(Report::both(chart, values).map(drop)?)
    }

    /// Whether the chart, the values or the post-renderers of `release` hold one of `words`.
    fn mentions(&self, release: &Maker, words: &[&str]) -> Result<bool> {
        let (release, warnings) = (Release::read(release)?, &Warnings::default());
        let values = Values::of(&release, self.locator.objects, warnings)?;
        if [&values.merged].into_iter().chain(release.post_renderers()).any(|node| holds_any(node, words)) {
            return Ok(true);
        }
        self.with_chart(&release, warnings, |recipe, access| self.charts.mentions(recipe, words, access))
    }

    /// Returns the objects or the faults, and the warnings.
    fn run(&self, maker: &Maker) -> (Result<Vec<Node>>, Report) {
        let warnings = Warnings::verbose();
        let objects = Release::read(maker).and_then(|release| {
            let chart =
                self.with_chart(&release, &warnings, |recipe, access| self.charts.get(recipe, access))?;
            let values = Values::of(&release, self.locator.objects, &warnings)?;
            let text = template::run(&release, &chart, values, self, self.helm(), &warnings)?;
            post_render::run(&release, &text, self.post_render_strategy(&release), self.job)
        });
        let about_release = |report: Report| report.map(|message| message.resource(maker.object.title()));
        (objects.map_err(about_release), about_release(warnings.report()))
    }

    fn with_chart<T>(
        &self,
        release: &Release<'_>,
        warnings: &Warnings,
        work: impl FnOnce(&Recipe, ChartAccess<'_>) -> Result<T>,
    ) -> Result<T> {
        let recipe = self.lookup(warnings).recipe(release).map_err(Obstacle::into_faults)?;
        let repository_at = |address: &str| self.lookup(warnings).repository_at(address, &release.name);
        work(
            &recipe,
            ChartAccess { helm: self.helm(), objects: self.locator.objects, repository_at: &repository_at },
        )
    }

    fn lookup<'l>(&'l self, warnings: &'l Warnings) -> Lookup<'l> {
        Lookup { locator: &self.locator, adds_commits: self.options.versions_by_commit, warnings }
    }

    fn post_render_strategy(&self, release: &Release<'_>) -> PostRenderStrategy {
        let has_old_defaults =
            Installation::of(&release.name.cluster, self.locator.objects).has_defaults_of_helm_3();
        let default =
            if has_old_defaults { PostRenderStrategy::NoHooks } else { PostRenderStrategy::Combined };
        release.spec.post_render_strategy.unwrap_or(default)
    }

    fn helm(&self) -> Helm<'_> {
        Helm { program: &self.options.program, supervisor: self.job.run.supervisor }
    }
}

fn holds_any(node: &Node, words: &[impl AsRef<str>]) -> bool {
    node.any_scalar(&mut |scalar| words.iter().any(|word| scalar.text().contains(word.as_ref())))
}
