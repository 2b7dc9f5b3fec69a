//! `unsops flux`, `unsops argocd` and `unsops build -o`: prints a cluster's objects or the tree of its units, or writes them to a folder.

mod list;
mod output;

use std::path::Path;

use super::context::Context;
use super::request::Request;
use crate::base::diagnostic::{Report, Result};
use crate::base::secret::SecretString;
use crate::cluster::{FrontEnd, Outcome, TwinExtent, Unit};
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
    path: &Path,
    view: View,
    context: &Context,
) -> Result<(SecretString, Report)> {
    let (Outcome { cluster, .. }, faults) = render(request, path, TwinExtent::Messages, context)?;
    let output = match view {
        View::Objects => {
            let objects = cluster.units.iter().flat_map(Unit::selected_objects);
            yaml::emit_stream(objects.map(|object| &**object), Layout::Kustomize)
        }
        View::List => list::draw(&cluster.units),
    };
    Ok((output, faults))
}

/// Writes one file for each object into the folder `out`. Without `--keep-going`, a fault leaves `out` as it is.
pub fn write<F: FrontEnd>(request: &Request<F>, path: &Path, out: &Path, context: &Context) -> Result<()> {
    let extent = if context.mode == Mode::Plaintext { TwinExtent::Objects } else { TwinExtent::Messages };
    let (outcome, mut faults) = render(request, path, extent, context)?;
    if faults.is_empty() || request.keep_going {
        // Only a run that has seen the whole cluster knows which units are gone.
        let is_complete = outcome.gaps.is_empty() && request.names.is_empty();
        faults.collect(output::write::<F>(&outcome, out, is_complete, context));
    }
    faults.or_ok(())
}

fn render<F: FrontEnd>(
    request: &Request<F>,
    path: &Path,
    extent: TwinExtent,
    context: &Context,
) -> Result<(Outcome, Report)> {
    let renderer = context.renderer();
    let run = context.run(path, &renderer, request.unmask);
    let revision = request.front_end.prepare(run)?;
    let (outcome, faults) = request.render(&revision, run, extent, context)?;
    context.warnings.add(outcome.warnings.clone());
    Ok((outcome, faults))
}
