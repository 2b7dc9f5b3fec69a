//! Renders each revision as `unsops build` does, and then its twin.

use std::sync::Arc;

use super::{Rendered, Revision};
use crate::base::diagnostic::Result;
use crate::base::warnings::Warnings;
use crate::base::{files, parallel};
use crate::commands::Context;
use crate::render::twin::{Object, WithTwin};
use crate::render::{Options, Renderer};
use crate::sops::Mode;
use crate::yaml;

pub fn render(revisions: &[Revision<'_>], options: &Options, context: &Context) -> Vec<Rendered> {
    // Sharing this, the renders fetch a remote base once.
    let renderer = context.renderer();
    parallel::map(revisions, revisions.len(), |revision| {
        let warnings = Warnings::verbose();
        let objects = match build(revision, &renderer.with_cache(&revision.cache), options, &warnings) {
            Ok(objects) => objects,
            Err(faults) => return Rendered::failed(faults, warnings.report()),
        };
        let twin = if options.mode == Mode::Plaintext && !revision.cache.has_used_a_key() {
            objects.clone()
        } else {
            let options = Options { mode: revision.twin_mode, ..options.clone() };
            build(revision, &renderer.with_cache(&revision.twin_cache), &options, &Warnings::default())
                .unwrap_or_default()
        };
        Rendered::usable(WithTwin { objects, twin, files: Vec::new() }, warnings.report())
    })
}

fn build(
    revision: &Revision<'_>,
    renderer: &Renderer<'_>,
    options: &Options,
    warnings: &Warnings,
) -> Result<Vec<Object>> {
    let output = renderer.build(&revision.path, &revision.loader, options, warnings)?;
    let documents = yaml::parse_with(&files::text(output.expose())?, yaml::Options::AS_GO_READS)?;
    let objects = documents.into_iter().filter(|document| !document.is_null());
    Ok(objects.map(|node| Object { owner: None, node: Arc::new(node) }).collect())
}
