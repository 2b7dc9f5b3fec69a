//! `unsops diff`: renders the working tree and an earlier revision, and compares them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::request::Request;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::{files, parallel};
use crate::cluster::{self, FrontEnd, Name, Outcome, Run, TwinExtent};
use crate::git::export::Export;
use crate::git::repository::Repository;
use crate::review::diff::{self, Diff};
use crate::secrecy::twin::WithTwin;
use crate::sops::{EncryptedFile, Mode, Variation};

/// Returns the diff, and the faults of what is left out of it.
pub fn run<F: FrontEnd>(request: &Request<F>, base: &str, context: &Context) -> Result<(Diff, Report)> {
    let written = context.loader.working_dir().join(&request.path);
    let repository = Repository::around(&written, &context.supervisor)?;
    let path = inside(&repository.top, &written);
    let commit = repository.merge_base(base)?;
    let mut export = Export::of(&repository, &commit, &context.supervisor)?;
    let (old_path, old_loader) =
        (export.place_of(&path), context.loader.for_export(export.folder(), &repository.top));
    if !old_path.exists() {
        context.loader.resolve(&path)?;
    }

    // Each revision has a cache of its own, which tells the files that it has opened.
    let variation =
        (context.mode == Mode::Redacted).then(|| Variation::new(std::mem::take(&mut export.tokens)));
    let (old_cache, new_cache) = (&context.cache.fork(variation.clone()), &context.cache.fork(variation));
    // The renderers share their remote bases, so that each is fetched once.
    let renderer = context.renderer();
    let (old_renderer, new_renderer) = (renderer.with_cache(old_cache), renderer.with_cache(new_cache));
    let old_run = Run {
        loader: &old_loader,
        cache: old_cache,
        ..context.run(&old_path, &old_renderer, request.unmask)
    };
    let new_run = Run { cache: new_cache, ..context.run(&path, &new_renderer, request.unmask) };
    let [old, new] = render(request, [old_run, new_run], context)?;

    let mut faults = faults_of(&new);
    if let Ok(Some(outcome)) = &new {
        context.warnings.add(outcome.warnings.clone());
    }
    faults.add(unmatched_names(request, [&old, &new]));
    faults.add(faults_of_base(faults_of(&old), &faults, &commit, &export));
    let (Ok(old), Ok(new)) = (old, new) else { return Err(faults) };
    if !faults.is_empty() && !request.keep_going {
        return Err(faults);
    }
    let units = old.iter().chain(&new).flat_map(|outcome| &outcome.units);
    let unrendered: HashSet<&Name> =
        units.filter(|unit| !unit.is_whole()).filter_map(|unit| unit.name.as_ref()).collect();
    let [old, new] = [&old, &new]
        .map(|side| side.as_ref().map(|outcome| objects(outcome, request, &unrendered)).unwrap_or_default());
    let entries =
        diff::compare(&old, new, context.mode, &|name| is_plain_file(name, context), &context.warnings);
    Ok((Diff { base: commit, unit_kind: F::UNIT, entries, is_partial: !faults.is_empty() }, faults))
}

/// What came of one revision. It is `None` if that revision lacks the path.
type Side = Result<Option<Outcome>>;

fn render<F: FrontEnd>(request: &Request<F>, runs: [Run<'_>; 2], context: &Context) -> Result<[Side; 2]> {
    let front_end = &request.front_end;
    let [old, new] = runs.map(|run| run.path.exists().then(|| front_end.prepare(run)).transpose());
    let (old, new) = (old?, new?);
    let selection = front_end.compare(old.as_ref(), new.as_ref(), &request.names);
    let render_side = |revision: Option<&F::Revision<'_>>, run| {
        let is_verbose = context.warnings.is_verbose();
        revision
            .map(|revision| {
                cluster::render(front_end, revision, run, &selection, TwinExtent::Objects, is_verbose)
            })
            .transpose()
    };
    Ok(parallel::join(|| render_side(old.as_ref(), runs[0]), || render_side(new.as_ref(), runs[1])).into())
}

fn faults_of(side: &Side) -> Report {
    match side {
        Ok(outcome) => outcome.as_ref().map(|outcome| outcome.faults.clone()).unwrap_or_default(),
        Err(faults) => faults.clone(),
    }
}

/// A fault for each `--name` that neither revision has.
fn unmatched_names<F: FrontEnd>(request: &Request<F>, sides: [&Side; 2]) -> Report {
    let units = sides.into_iter().flatten().flatten().flat_map(|outcome| &outcome.units);
    let names: Vec<&Name> = units.filter_map(|unit| unit.name.as_ref()).collect();
    let unmatched = request.names.iter().filter(|pattern| !names.iter().any(|name| pattern.matches(name)));
    unmatched.map(|pattern| cluster::no_such_name(pattern, F::UNIT)).collect()
}

/// What lies at or below an `unrendered` unit is left out, or it would seem to be added or removed.
fn objects<F>(outcome: &Outcome, request: &Request<F>, unrendered: &HashSet<&Name>) -> WithTwin {
    let (mut positions, mut is_left_out) = (Vec::new(), Vec::<bool>::new());
    for (position, (unit, parent)) in outcome.units.iter().zip(outcome.parents()).enumerate() {
        let name = unit.name.as_ref();
        is_left_out.push(
            parent.is_some_and(|parent| is_left_out[parent])
                || name.is_some_and(|name| unrendered.contains(name)),
        );
        let is_wanted = request.names.is_empty()
            || name.is_some_and(|name| request.names.iter().any(|pattern| pattern.matches(name)));
        if unit.is_selected && is_wanted && !is_left_out[position] {
            positions.push(position);
        }
    }
    outcome.objects(&positions)
}

fn is_plain_file(name: &str, context: &Context) -> bool {
    let bytes = context.loader.resolve(Path::new(name)).and_then(|real| context.loader.read(&real));
    bytes.is_ok_and(|bytes| !bytes.is_empty() && !EncryptedFile::may_be_one(&bytes))
}

/// `path`, from `top` on. The links above `top` are resolved, but a link below it may differ between the revisions.
fn inside(top: &Path, path: &Path) -> PathBuf {
    let is_inside = |part: &&Path| part.canonicalize().is_ok_and(|real| real.starts_with(top));
    let outermost = path.ancestors().filter(is_inside).last().unwrap_or(path);
    let start = outermost.canonicalize().unwrap_or_else(|_| outermost.to_owned());
    files::clean(&start.join(path.strip_prefix(outermost).unwrap_or(path)))
}

/// The faults that the working tree does not have too. Each names its file as git does, after the commit.
fn faults_of_base(faults: Report, of_working_tree: &Report, commit: &str, export: &Export) -> Report {
    let folder = export.folder().to_string_lossy();
    let faults = faults.map(|fault| Diagnostic { cause: fault.cause.replace(&*folder, ""), ..fault });
    let mut only_in_base: Report =
        faults.into_iter().filter(|fault| !of_working_tree.iter().any(|other| other == fault)).collect();
    if only_in_base.is_empty() {
        return only_in_base;
    }
    only_in_base = only_in_base.map(|fault| Diagnostic {
        file: Some(format!(
            "{commit:.7}{}",
            fault.file.as_ref().map(|file| format!(":{file}")).unwrap_or_default()
        )),
        ..fault
    });
    let cause = format!("the revision to compare with, {commit:.7}, does not render");
    let fix = "name one that does with `--base`; it has only the files that were committed, and if only its keys are \
               missing, `--redact` needs none";
    only_in_base.add(Diagnostic::error(Code::Program, cause).fix(fix));
    only_in_base
}
