//! The front end for `unsops build`, which has one unit.

use std::sync::Arc;

use super::front_end::{FrontEnd, Run, Scope};
use super::unit::{Cluster, Status, Unit};
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::warnings::Warnings;
use crate::render::Options;
use crate::yaml::{self, Node};

pub struct PlainBuild(pub Options);

impl FrontEnd for PlainBuild {
    const UNIT: &'static str = "kustomization";

    type Revision<'a> = ();

    fn prepare(&self, _: Run<'_>) -> Result<()> {
        Ok(())
    }

    fn render(&self, (): &(), run: Run<'_>, _: &Scope) -> Result<Cluster> {
        let warnings = Warnings::verbose();
        let objects = self.objects(run, &warnings);
        // The renderer has already hidden the secrets in its messages.
        let mut messages = warnings.report();
        let status = messages.collect(objects).map_or(Status::Failed, Status::Rendered);
        let unit = Unit { is_selected: true, status, ..Unit::default() };
        Ok(Cluster { units: vec![unit], messages, ..Cluster::default() })
    }
}

impl PlainBuild {
    fn objects(&self, run: Run<'_>, warnings: &Warnings) -> Result<Vec<Arc<Node>>> {
        let options =
            Options { mode: run.mode, hides_plain_secrets: run.hides_plain_secrets, ..self.0.clone() };
        let output = run.renderer.build(run.path, run.loader, &options, warnings)?;
        let documents = yaml::parse_with(&files::text(output.expose())?, yaml::Options::AS_GO_READS)?;
        Ok(documents.into_iter().filter(|document| !document.is_null()).map(Arc::new).collect())
    }
}
