//! Renders each revision as `unsops flux` does, as far as the two may differ.

use std::collections::HashSet;
use std::path::Path;

use super::{Rendered, Revision};
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::cluster::flux::{self, Entry, Job, Name, Outcome, Request, Tools};
use crate::commands::Context;
use crate::render::Renderer;
use crate::secrecy::twin::{Object, WithTwin};
use crate::sops::DecryptCache;

/// `top` is the top folder of the working tree.
pub fn render(
    revisions: &[Revision<'_>],
    request: &Request,
    keep_going: bool,
    top: &Path,
    context: &Context,
) -> Result<Vec<Rendered>> {
    let renderer = context.renderer();
    let mut prepared = Vec::new();
    for revision in revisions {
        let real = request_for(revision, request, top, context);
        let twin = Request { mode: revision.twin_mode, ..real.clone() };
        let with = |request, cache| (request, cache, renderer.with_cache(cache));
        prepared.push([with(real, &revision.cache), with(twin, &revision.twin_cache)]);
    }
    let mut jobs = Vec::new();
    for (revision, [real, twin]) in revisions.iter().zip(&prepared) {
        jobs.push(flux::Revision { real: job(real, revision, context), twin: job(twin, revision, context) });
    }
    let outcomes = flux::render_changes(&jobs, &request.names)?;

    let entries = outcomes.iter().flatten().flat_map(|outcome| &outcome.entries);
    let unrendered: HashSet<Name> =
        entries.filter(|entry| !entry.is_whole()).map(|entry| entry.name.clone()).collect();
    let rendered = |(outcome, revision): (Result<Outcome>, &Revision<'_>)| match outcome {
        Ok(Outcome { entries, twin, faults, warnings }) => {
            let side = WithTwin {
                objects: objects(&entries, &unrendered),
                twin: objects(&twin, &unrendered),
                files: revision.cache.opened(request.mode),
            };
            Rendered { side, is_usable: keep_going || faults.is_empty(), faults, warnings }
        }
        Err(faults) => Rendered::failed(faults, Report::default()),
    };
    Ok(outcomes.into_iter().zip(revisions).map(rendered).collect())
}

fn request_for(revision: &Revision<'_>, request: &Request, top: &Path, context: &Context) -> Request {
    let mut request = Request { path: revision.path.clone(), names: Vec::new(), ..request.clone() };
    if let Some(export) = revision.export {
        // A supplied file or a mapped source that is committed to this repository has an earlier revision too.
        for file in &mut request.supplied {
            let path = files::clean(&context.loader.working_dir().join(&file.name));
            if let Ok(bytes) = revision.loader.read(&export.place_of(&path)) {
                file.bytes = bytes.into();
            }
        }
        for (_, folder) in &mut request.sources {
            if let Ok(real) = context.loader.resolve(folder)
                && real.starts_with(top)
                && export.place_of(&real).is_dir()
            {
                *folder = export.place_of(&real);
            }
        }
    }
    request
}

fn job<'a>(
    (request, cache, renderer): &'a (Request, &'a DecryptCache, Renderer<'a>),
    revision: &'a Revision<'_>,
    Context { environment, supervisor, progress, .. }: &'a Context,
) -> Job<'a> {
    Job {
        request,
        tools: Tools { environment, supervisor, loader: &revision.loader, cache, renderer, progress },
    }
}

/// What lies at or below an `unrendered` Kustomization is left out, or it would seem to be added or removed.
fn objects(entries: &[Entry], unrendered: &HashSet<Name>) -> Vec<Object> {
    let (mut objects, mut left_out_depth) = (Vec::new(), None);
    for entry in entries {
        if left_out_depth.is_none_or(|depth| entry.depth <= depth) {
            left_out_depth = unrendered.contains(&entry.name).then_some(entry.depth);
        }
        if left_out_depth.is_none() && entry.is_named {
            objects.extend(entry.objects());
        }
    }
    objects
}
