//! Says how a command is to render a cluster, and renders it so.

use super::context::Context;
use crate::base::diagnostic::{Report, Result};
use crate::cluster::{
    self, FrontEnd, Gap, Name, NamePattern, Outcome, PlainBuild, Render, Run, Selection, TwinExtent,
};
use crate::render::Options;

pub struct Request<F> {
    pub front_end: F,
    /// The units that `--name` asks for. An empty list stands for all.
    pub names: Vec<NamePattern>,
    /// The units whose gaps `--skip` accepts.
    pub skips: Vec<NamePattern>,
    /// Whether the units that did render are used, though there are gaps.
    pub keep_going: bool,
    /// Whether messages are shown whole, though they may hold plaintext.
    pub unmask: bool,
}

impl<F: FrontEnd> Request<F> {
    pub fn selection(&self) -> Selection {
        Selection::Matching(self.names.clone())
    }

    /// Returns the faults of the gaps that `--skip` does not accept, too. Those that it does are among the warnings.
    pub fn render<'a, 'r>(
        &'a self,
        revision: &'a F::Revision<'r>,
        run: Run<'a>,
        extent: TwinExtent,
        context: &Context,
    ) -> Result<(Outcome, Report)>
    where
        F: 'r,
    {
        let mut render = Render::start(&self.front_end, revision, run, &self.selection());
        render.render_releases();
        let mut outcome = render.finish(extent, &self.skips, context.warnings.is_verbose());
        outcome.warnings.add(Gap::note_on_accepted(&outcome.gaps, F::UNIT));

        let mut faults = Gap::faults_of(outcome.gaps.iter().filter(|gap| !gap.is_accepted), F::UNIT);
        if outcome.gaps.iter().any(|gap| gap.unit.is_none()) {
            context.warnings.add(outcome.warnings);
            return Err(faults);
        }
        let names: Vec<&Name> = outcome.cluster.units.iter().filter_map(|unit| unit.name.as_ref()).collect();
        faults.add(cluster::unmatched_names(&self.names, &names, F::UNIT));
        Ok((outcome, faults))
    }
}

impl Request<PlainBuild> {
    pub fn plain(options: Options) -> Self {
        Self {
            names: Vec::new(),
            skips: Vec::new(),
            keep_going: false,
            unmask: options.unmask,
            front_end: PlainBuild(options),
        }
    }
}
