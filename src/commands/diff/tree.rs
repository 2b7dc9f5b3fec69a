//! Renders each revision as `unsops build` does, and then its twin.

use super::{Rendered, Revision};
use crate::base::parallel;
use crate::base::warnings::Warnings;
use crate::commands::Context;
use crate::render::Options;

pub fn render(revisions: &[Revision<'_>], options: &Options, context: &Context) -> Vec<Rendered> {
    // Sharing this, the renders fetch a remote base once.
    let renderer = context.renderer();
    parallel::map(revisions, revisions.len(), |revision| {
        let warnings = Warnings::verbose();
        let twin = (&renderer.with_cache(&revision.twin_cache), revision.twin_mode);
        match renderer.with_cache(&revision.cache).build_with_twin(
            &revision.path,
            &revision.loader,
            options,
            twin,
            &warnings,
        ) {
            Ok(side) => Rendered::usable(side, warnings.report()),
            Err(faults) => Rendered::failed(faults, warnings.report()),
        }
    })
}
