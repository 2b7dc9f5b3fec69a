//! `unsops flux`: prints what a Flux cluster gets, or the tree of its Kustomizations.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use super::context::Context;
use super::output;
use crate::base::diagnostic::{Report, Result};
use crate::base::files::{MAX_FILE_BYTES, read_capped};
use crate::base::loader::Loader;
use crate::base::secret::SecretString;
use crate::base::text::printable;
use crate::cluster::flux::{self, Entry, Name, Outcome, Request, Status, SuppliedFile, Tools, TwinExtent};
use crate::encrypt::plan::subfolder_name;
use crate::secrecy::twin::WithTwin;
use crate::yaml::{self, Layout};

#[derive(Clone, Copy)]
pub enum View {
    Objects,
    List,
}

/// Returns what did render, and the faults of what did not.
pub fn run(request: &Request, view: View, context: &Context) -> Result<(SecretString, Report)> {
    let outcome = render(request, TwinExtent::ForMessages, context)?;
    let output = match view {
        View::Objects => objects(&outcome.entries),
        View::List => list(&outcome.entries),
    };
    Ok((output, outcome.faults))
}

/// Writes a subfolder of `out` for each Kustomization. Unless `keep_going` is set, a fault leaves `out` as it is.
pub fn write(request: &Request, out: &Path, keep_going: bool, context: &Context) -> Result<()> {
    let Outcome { entries, twin, faults, .. } = render(request, TwinExtent::Whole, context)?;
    if !faults.is_empty() && !keep_going {
        return Err(faults);
    }
    let written: Vec<&Entry> = entries.iter().filter(|entry| entry.is_named && entry.is_whole()).collect();
    let rendered = WithTwin {
        objects: written.iter().flat_map(|entry| entry.objects()).collect(),
        twin: twin.iter().flat_map(Entry::objects).collect(),
        files: context.cache.opened(request.mode),
    };
    let public: HashSet<&Name> = twin.iter().map(|entry| &entry.name).collect();
    let owners: Vec<_> =
        written.iter().map(|entry| (entry.name.to_string(), public.contains(&entry.name))).collect();
    // Only a run that has seen the whole cluster knows which Kustomizations are gone.
    let is_partial = !faults.is_empty() || !request.names.is_empty();
    let skipped: HashSet<String> = entries
        .iter()
        .filter(|entry| !entry.is_whole())
        .map(|entry| subfolder_name(&entry.name.to_string()))
        .collect();
    output::write(out, &rendered, context, |planner, folder, loader| {
        planner.fill_subfolders(folder, &owners, loader)?;
        folder.retain_earlier(|name| is_partial || skipped.contains(name));
        Ok(())
    })?;
    faults.or_ok(())
}

fn render(request: &Request, extent: TwinExtent, context: &Context) -> Result<Outcome> {
    let Context { environment, supervisor, loader, cache, progress, .. } = context;
    let tools = Tools { environment, supervisor, loader, cache, renderer: &context.renderer(), progress };
    let outcome = flux::render(request, tools, extent)?;
    context.warnings.add(outcome.warnings.clone());
    Ok(outcome)
}

/// Reads a file for `--supply`. It may be a pipe, as in `<(kubectl get secret ...)`, which keeps it off the disk.
pub fn read_supplied(path: &Path, loader: &Loader) -> Result<SuppliedFile> {
    if loader.boundary().is_some() && path.is_file() {
        loader.resolve(path)?;
    }
    let bytes = File::open(path).and_then(|file| read_capped(file, MAX_FILE_BYTES));
    Ok(SuppliedFile {
        name: loader.name(path),
        bytes: bytes.map_err(|error| loader.unreadable(path, &error))?.into(),
    })
}

fn objects(entries: &[Entry]) -> SecretString {
    let mut objects = Vec::new();
    for entry in entries.iter().filter(|entry| entry.is_named) {
        if let Status::Rendered(own) = &entry.status {
            objects.extend(own.iter().map(|object| &**object));
        }
    }
    yaml::emit_stream(objects, Layout::Kustomize)
}

fn list(entries: &[Entry]) -> SecretString {
    // The lines are drawn from the last one up, since a branch looks different if a sibling follows it.
    let (mut rows, mut sibling_follows) = (Vec::new(), Vec::new());
    for entry in entries.iter().rev() {
        sibling_follows.resize(entry.depth + 1, false);
        let branch = (1..=entry.depth).map(|level| match (level == entry.depth, sibling_follows[level]) {
            (true, true) => "├── ",
            (true, false) => "└── ",
            (false, true) => "│   ",
            (false, false) => "    ",
        });
        let name = branch.collect::<String>() + &printable(&entry.name.to_string());
        let path = if entry.path.is_empty() { "./".to_owned() } else { printable(&entry.path) };
        rows.push([name, path, summary(entry)]);
        sibling_follows[entry.depth] = true;
    }
    let [name_width, path_width] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(80));
    let lines = rows
        .iter()
        .rev()
        .map(|[name, path, summary]| format!("{name:name_width$}  {path:path_width$}  {summary}\n"));
    lines.collect::<String>().into()
}

fn summary(entry: &Entry) -> String {
    let mut summary = match &entry.status {
        Status::Rendered(objects) if objects.len() == 1 => "1 object".to_owned(),
        Status::Rendered(objects) => format!("{} objects", objects.len()),
        Status::Skipped(source) => format!("skipped, from {}", printable(&source.to_string())),
        Status::Failed => "failed".to_owned(),
    };
    if entry.failed_releases > 0 {
        summary += &format!(", {} of its HelmReleases failed", entry.failed_releases);
    }
    if entry.is_suspended { summary + ", suspended" } else { summary }
}
