//! `unsops build`: renders a tree that knows nothing about unsops.

use std::path::Path;

use super::context::Context;
use super::output;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::render::Options;
use crate::sops::Mode;

pub fn run(target: &Path, options: &Options, context: &Context) -> Result<SecretBytes> {
    context.renderer().build(target, &context.loader, options, &context.warnings)
}

/// Writes one file for each resource into the folder `out`.
pub fn write(target: &Path, out: &Path, options: &Options, context: &Context) -> Result<()> {
    let renderer = context.renderer();
    let rendered = renderer.build_with_twin(
        target,
        &context.loader,
        options,
        (&renderer, Mode::Twin),
        &context.warnings,
    )?;
    output::write(out, &rendered, context, |planner, folder, _| planner.fill(folder))
}
