//! `unsops flux`, and `unsops build -o`: prints a cluster's objects or the tree of its units, or writes them to a folder.

mod list;
mod output;

use std::path::Path;

use super::context::Context;
use super::request::Request;
use crate::base::diagnostic::{Report, Result};
use crate::base::secret::SecretString;
use crate::cluster::{self, FrontEnd, Outcome, Selection, TwinExtent, Unit};
use crate::sops::Mode;
use crate::yaml::{self, Layout};

#[derive(Clone, Copy)]
pub enum View {
    Objects,
    List,
}

/// Returns what did render, and the faults of what did not.
pub fn print(
    request: &Request<impl FrontEnd>,
    view: View,
    context: &Context,
) -> Result<(SecretString, Report)> {
    let Outcome { units, faults, .. } = render(request, TwinExtent::Messages, context)?;
    let output = match view {
        View::Objects => {
            let objects = units.iter().filter(|unit| unit.is_selected).flat_map(Unit::objects);
            yaml::emit_stream(objects.map(|object| &**object), Layout::Kustomize)
        }
        View::List => list::draw(&units),
    };
    Ok((output, faults))
}

/// Writes one file for each object into the folder `out`. Without `--keep-going`, a fault leaves `out` as it is.
pub fn write<F: FrontEnd>(request: &Request<F>, out: &Path, context: &Context) -> Result<()> {
    let extent = if context.mode == Mode::Plaintext { TwinExtent::Objects } else { TwinExtent::Messages };
    let outcome = render(request, extent, context)?;
    if outcome.faults.is_empty() || request.keep_going {
        // Only a run that has seen the whole cluster knows which units are gone.
        let is_complete = outcome.faults.is_empty() && request.names.is_empty();
        output::write::<F>(&outcome, out, is_complete, context)?;
    }
    outcome.faults.or_ok(())
}

fn render(request: &Request<impl FrontEnd>, extent: TwinExtent, context: &Context) -> Result<Outcome> {
    let renderer = context.renderer();
    let run = context.run(&request.path, &renderer, request.unmask);
    let revision = request.front_end.prepare(run)?;
    let selection = Selection::Matching(request.names.clone());
    let outcome = cluster::render(
        &request.front_end,
        &revision,
        run,
        &selection,
        extent,
        context.warnings.is_verbose(),
    )?;
    context.warnings.add(outcome.warnings.clone());
    Ok(outcome)
}
