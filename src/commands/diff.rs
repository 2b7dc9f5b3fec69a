//! `unsops diff`: renders what git would commit and an earlier revision, and compares them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::request::Request;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Exported;
use crate::base::{files, parallel};
use crate::cluster::{
    self, Cluster, FrontEnd, Gap, NamePattern, Outcome, Render, Run, Selection, TwinExtent,
};
use crate::git::export::Export;
use crate::git::repository::Repository;
use crate::render::Renderer;
use crate::review::diff::{self, Diff, Edits, GapIn, ListedGap, parts};
use crate::sops::{Mode, Variation};

/// Compares each of `paths`, which must lie in one repository. A fault of a render is a gap in the diff.
///
/// Unless it `builds_all`, it builds only what the change may reach, and so misses an old fault in the rest.
pub fn run<F: FrontEnd>(
    request: &Request<F>,
    paths: &[PathBuf],
    base: &str,
    builds_all: bool,
    context: &Context,
) -> Result<Diff> {
    let (repository, paths) = locate(paths, context)?;
    let export_base = || {
        repository.merge_base(base).and_then(|commit| Ok((Export::of_commit(&repository, &commit)?, commit)))
    };
    let (old, new) = parallel::join(export_base, || Export::of_working_tree(&repository));
    let ((mut old, commit), mut new) = Report::both(old, new)?;
    old.tracked.extend(new.tracked.iter().cloned());
    let variation = (context.mode == Mode::Redacted).then(|| Variation::OfRevisions {
        current_tokens: Arc::new(std::mem::take(&mut new.tokens)),
        is_twin: false,
    });
    let exports = [Arc::new(old), Arc::new(new)];
    let loaders = exports.clone().map(|export| context.loader.for_export(export));
    let edits = Edits::new(loaders.each_ref(), exports[0].touched(&exports[1]));

    let comparison =
        Comparison { request, context, renderer: context.renderer(), variation, edits, builds_all };
    let mut diff =
        Diff { base: commit, unit_kind: F::UNIT, has_several_paths: paths.len() > 1, ..Diff::default() };
    let mut names = Vec::new();
    for path in &paths {
        let [old, new] = comparison.render(path)?;
        names.extend(old.cluster.units.iter().chain(&new.cluster.units).filter_map(|unit| unit.name.clone()));
        diff.add::<F>(&context.loader.name(path), [&old, &new], context.mode, &comparison.edits);
    }
    diff.advice =
        diff.advice.or(request.front_end.advice_for_chart().filter(|_| comparison.edits.touch_a_chart()));
    diff.gaps.extend(unknown_submodules(&exports, context));
    let unmatched = cluster::unmatched_names(&request.names, &names.iter().collect::<Vec<_>>(), F::UNIT);
    if !unmatched.is_empty() {
        return Err(diff.faults_of_all_gaps().into_iter().chain(unmatched).collect());
    }
    let (details, warnings): (Vec<_>, Vec<_>) =
        diff.warnings.into_iter().partition(|warning| warning.code == Code::Detail);
    context.warnings.add(Report::from_iter(details));
    // Deleting an export is slow, so both are deleted at once. Their other holders must go first.
    drop(comparison);
    drop(loaders);
    parallel::map_pair(exports, drop);
    Ok(Diff { warnings: Report::from_iter(warnings), ..diff })
}

/// What the renders of all paths share. With one renderer, equal inputs are rendered once for all of them.
struct Comparison<'a, F> {
    request: &'a Request<F>,
    context: &'a Context,
    renderer: Renderer<'a>,
    variation: Option<Variation>,
    edits: Edits<'a>,
    builds_all: bool,
}

impl<F: FrontEnd> Comparison<'_, F> {
    /// Renders `path` in both revisions. One that lacks it has an empty cluster.
    fn render(&self, path: &Path) -> Result<[Outcome; 2]> {
        let Self { request: Request { front_end, names, skips, unmask, .. }, context, edits, .. } = self;
        let paths = edits.loaders.map(|loader| loader.in_export(path).unwrap_or_default());
        if !paths.iter().any(|path| path.exists()) {
            edits.loaders[1].resolve(&paths[1])?;
        }
        // Each revision has a cache of its own, which tells the files that it has opened.
        let caches = [(); 2].map(|()| context.cache.fork(self.variation.clone()));
        let renderers = caches.each_ref().map(|cache| self.renderer.with_cache(cache).expecting_twin());
        let runs = [0, 1].map(|side| Run {
            loader: edits.loaders[side],
            cache: &caches[side],
            ..context.run(&paths[side], &renderers[side], *unmask)
        });
        let [old_revision, new_revision] = runs.map(|run| run.path.exists().then(|| front_end.prepare(run)));
        let (new_revision, old_revision) = (new_revision.transpose()?, old_revision.transpose()?);
        let revisions = [old_revision.as_ref(), new_revision.as_ref()];

        let selection = Selection::Matching(names.clone());
        let [mut old, mut new] =
            if names.is_empty() && !self.builds_all && revisions.iter().all(Option::is_some) {
                self.start_with_needed_units(revisions, runs)?
            } else {
                self.start(revisions, runs, &selection)?
            };
        old.iter_mut().chain(&mut new).for_each(Render::render_releases);
        if let (Some(old), Some(new)) = (&mut old, &mut new) {
            let mut with_readers = diff::parts_with_readers(&old.cluster, &new.cluster);
            with_readers.retain(|part| {
                new.cluster.units[part.unit].name.as_ref().is_none_or(|name| selection.includes(name))
            });
            parts::select_in_both(&mut old.cluster, &mut new.cluster, &with_readers);
            old.render_releases();
            new.render_releases();
            // Helm may have failed on further releases.
            parts::leave_out_unrendered(&mut old.cluster, &new.cluster);
            diff::drop_old_warnings(&mut old.cluster, &mut new.cluster);
            let opened = caches[0].opened(context.mode);
            new.has_decrypted_input = edits.decrypted_file([&old.cluster, &new.cluster], &opened).is_some();
        }
        let is_verbose = context.warnings.is_verbose();
        let mut outcomes = parallel::map_pair([old, new], |render| {
            Some(render?.finish(TwinExtent::Comparison, skips, is_verbose))
        });
        Ok([0, 1].map(|side| outcomes[side].take().unwrap_or_default()))
    }

    /// As [`Self::start`] for all units, but it builds only those that the comparison needs.
    fn start_with_needed_units<'a, 'r>(
        &'a self,
        revisions: [Option<&'a F::Revision<'r>>; 2],
        runs: [Run<'a>; 2],
    ) -> Result<[Option<Render<'a, 'r, F>>; 2]> {
        let (edited_folders, mut must_build) = (Arc::new(self.edits.folders()), HashSet::new());
        // Each pass builds more units than the last, so this ends.
        loop {
            let selection = Selection::ForReview {
                edited_folders: Arc::clone(&edited_folders),
                must_build: must_build.clone(),
            };
            let renders = self.start(revisions, runs, &selection)?;
            let further = match &renders {
                [Some(old), Some(new)] => diff::units_to_build(&old.cluster, &new.cluster),
                _ => Vec::new(),
            };
            if further.is_empty() {
                return Ok(renders);
            }
            must_build.extend(further);
        }
    }

    /// Renders the units of both revisions, and leaves selected only those that have to be compared.
    fn start<'a, 'r>(
        &'a self,
        [old_revision, new_revision]: [Option<&'a F::Revision<'r>>; 2],
        [old_run, new_run]: [Run<'a>; 2],
        selection: &Selection,
    ) -> Result<[Option<Render<'a, 'r, F>>; 2]> {
        let Request { front_end, names, .. } = self.request;
        let scout = || new_revision.map(|_| self.scout(new_run, selection)).transpose();
        let base_selection = match &names[..] {
            [] => selection.clone(),
            _ => Selection::Matching(names.iter().cloned().chain(scout()?.into_iter().flatten()).collect()),
        };
        // The base comes first, since it tells where the change may send a login.
        let mut old =
            old_revision.map(|revision| Render::start(front_end, revision, old_run, &base_selection));
        if let Some(revision) = new_revision {
            F::limit_logins(revision, old.as_ref().map(|old| &old.settled));
        }
        // The change builds whatever the base has built, so that the two can be compared.
        let mut new_selection = selection.clone();
        if let (Selection::ForReview { must_build, .. }, Some(old)) = (&mut new_selection, &old) {
            must_build.extend(
                old.cluster
                    .units
                    .iter()
                    .filter(|unit| !unit.is_put_off())
                    .filter_map(|unit| unit.name.clone()),
            );
        }
        let start_new =
            || new_revision.map(|revision| Render::start(front_end, revision, new_run, &new_selection));
        let mut new = start_new();
        if names.is_empty() && new.as_ref().is_some_and(|new| F::has_held_back_a_source(&new.settled)) {
            scout()?;
            new = start_new();
        }
        for unit in old.iter_mut().flat_map(|old| &mut old.cluster.units) {
            let is_named = unit.name.as_ref().is_none_or(|name| selection.includes(name));
            unit.parts_mut().for_each(|part| part.is_selected &= is_named);
        }
        if let (Some(old), Some(new)) = (&mut old, &mut new) {
            parts::leave_out_unchanged(&mut old.cluster, &mut new.cluster, &self.edits);
            parts::leave_out_unrendered(&mut old.cluster, &new.cluster);
        }
        Ok([old, new])
    }

    /// Renders the change once with no key and no login, and returns the units that `selection` needs there.
    ///
    /// This also fetches the sources that are new in the change. With no key, their addresses cannot carry a secret away.
    fn scout(&self, real: Run<'_>, selection: &Selection) -> Result<Vec<NamePattern>> {
        let (front_end, cache) = (&self.request.front_end, &real.cache.fork(self.variation.clone()));
        let run = Run { mode: Mode::Redacted, cache, renderer: &real.renderer.with_cache(cache), ..real };
        let revision = front_end.prepare(run)?;
        F::limit_logins(&revision, None);
        let Cluster { units, .. } = Render::start(front_end, &revision, run, selection).cluster;
        Ok(units.iter().filter_map(|unit| unit.name.as_ref()).map(NamePattern::from).collect())
    }
}

/// The repository in which all `paths` lie, and each of them as an absolute path in it.
fn locate(paths: &[PathBuf], context: &Context) -> Result<(Repository, Vec<PathBuf>)> {
    let working_dir = context.loader.working_dir();
    let repository = Repository::around(
        &working_dir.join(paths.first().map_or(Path::new(""), |path| path)),
        &context.supervisor,
    )?;
    let mut located = Vec::new();
    for written in paths {
        let path = inside(&repository.top, &working_dir.join(written));
        if !path.starts_with(&repository.top) {
            return Diagnostic::error(Code::Config, "this is not in the same repository as the first path")
                .file(context.loader.name(written))
                .fix("compare it in a run of its own")
                .refuse();
        }
        if !located.contains(&path) {
            located.push(path);
        }
    }
    Ok((repository, located))
}

/// `path`, from `top` on. The links above `top` are resolved, but a link below it may differ between the revisions.
fn inside(top: &Path, path: &Path) -> PathBuf {
    let is_inside = |part: &&Path| part.canonicalize().is_ok_and(|real| real.starts_with(top));
    let outermost = path.ancestors().filter(is_inside).last().unwrap_or(path);
    let start = outermost.canonicalize().unwrap_or_else(|_| outermost.to_owned());
    files::clean(&start.join(path.strip_prefix(outermost).unwrap_or(path)))
}

/// A gap for each submodule that has changed and whose files git lacks, if a render would take any manifest in it.
/// A render that names one of its files has failed, and so has a gap of its own.
fn unknown_submodules([old, new]: &[Arc<Export>; 2], context: &Context) -> Vec<ListedGap> {
    let (listed_folders, mut gaps) = (context.loader.reads().listed_folders, Vec::new());
    for (export, other, revision) in [(old, new, GapIn::Base), (new, old, GapIn::WorkingTree)] {
        for path in export.unknown_submodules(other) {
            if let Some(fault) =
                export.why_missing(path).filter(|_| listed_folders.contains(&export.place_of(path)))
            {
                let path = context.loader.name(path);
                let gap = Gap::outside_units(fault.file(&path));
                gaps.push(ListedGap { gap, path, revision, is_touched: true });
            }
        }
    }
    gaps
}
