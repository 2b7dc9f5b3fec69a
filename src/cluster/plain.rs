//! The front end for `unsops build`, which has one unit.

use std::sync::Arc;

use super::front_end::{FrontEnd, Run, Selection};
use super::inputs::{Inputs, files_of_build};
use super::unit::{Cluster, Message, Part, Status, Unit};
use super::{argocd, flux};
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::base::progress::Progress;
use crate::base::warnings::Warnings;
use crate::kustomize::tree::{Start, Tree};
use crate::render::{self, Options, Rendered};
use crate::yaml::{self, Node};

pub struct PlainBuild(pub Options);

impl FrontEnd for PlainBuild {
    const UNIT: &'static str = "kustomization";

    type Revision<'a> = ();
    /// There is no tree if the walk has failed.
    type Settled = Option<Tree>;

    fn prepare(&self, _: Run<'_>) -> Result<()> {
        Ok(())
    }

    fn render(&self, (): &(), run: Run<'_>, _: &Selection) -> Result<(Cluster, Option<Tree>)> {
        let (options, loader, warnings) = (self.options(run), run.loader.recording(), Warnings::verbose());
        let walked = run.renderer.walk(Start::Target(run.path.to_owned()), &loader, &options, &warnings);
        let mut messages = warnings.report();
        let tree = messages.collect(walked);
        let rendered =
            run.renderer.render_all(tree.as_ref().as_slice(), &options, &Progress::default()).pop();
        let inputs = Inputs {
            files: files_of_build(&loader, tree.as_ref()),
            uses_a_secret: rendered.as_ref().is_some_and(|rendered| !rendered.has_opened_nothing),
            own_folder: tree.is_none().then(|| loader.in_working_tree(&loader.working_dir().join(run.path))),
            ..Inputs::default()
        };
        let (status, messages) = outcome(rendered, messages);
        let may_generate = tree.as_ref().is_some_and(|tree| !render::is_repeatable(tree));
        let own = Part { is_selected: true, status, messages, inputs, may_generate, ..Part::default() };
        Ok((Cluster { units: vec![Unit { own, ..Unit::default() }], ..Cluster::default() }, tree))
    }

    fn render_part(
        &self,
        (): &(),
        run: Run<'_>,
        tree: &Option<Tree>,
        _: &Unit,
        _: &Part,
    ) -> (Status, Vec<Message>) {
        outcome(tree.as_ref().map(|tree| run.renderer.render(tree, &self.options(run))), Report::default())
    }

    fn advice_for(object: &Node) -> Option<&'static str> {
        if flux::is_unit(object) {
            return Some("There are Flux Kustomizations here. `--flux` compares what they apply, too.");
        }
        argocd::is_unit(object)
            .then_some("There are Argo CD Applications here. `--argocd` compares what they apply, too.")
    }
}

impl PlainBuild {
    fn options(&self, run: Run<'_>) -> Options {
        Options { mode: run.mode, hides_plain_secrets: run.hides_plain_secrets, ..self.0.clone() }
    }
}

/// The renderer has already hidden the secrets in its messages.
fn outcome(rendered: Option<Rendered>, mut messages: Report) -> (Status, Vec<Message>) {
    let mut status = Status::Failed;
    if let Some(Rendered { output, warnings, .. }) = rendered {
        messages.add(warnings);
        let objects = messages.collect(output.and_then(|output| objects_in(output.expose())));
        status = objects.map_or(Status::Failed, Status::Rendered);
    }
    (status, Message::all_public(messages))
}

fn objects_in(output: &[u8]) -> Result<Vec<Arc<Node>>> {
    let documents = yaml::parse_with(&files::text(output)?, yaml::Options::AS_GO_READS)?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).map(Arc::new).collect())
}
