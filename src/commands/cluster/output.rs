//! Writes a render to the output folder. Each named unit gets a subfolder for each cluster that it applies to.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::{Loader, Reads};
use crate::base::{files, parallel};
use crate::cluster::{FrontEnd, Outcome, Part, Reference, Unit};
use crate::commands::Context;
use crate::encrypt::folder::{Folder, refuse_if_read};
use crate::encrypt::names::{HIDDEN_STEM, Names};
use crate::encrypt::{Encrypter, Generating, known_keys, plan};
use crate::krm::Resource;
use crate::kustomize::generate::hash_suffix;
use crate::secrecy::object::Judge;
use crate::secrecy::suffix::EncryptedStrings;
use crate::secrecy::twin::{self, Object, WithTwin};
use crate::sops::Mode;
use crate::sops::creation_rules::CreationRules;

/// The objects that a unit gives to one cluster.
struct Written<'a> {
    position: usize,
    unit: &'a Unit,
    cluster: &'a str,
    subfolder: Option<String>,
    rendered: WithTwin,
}

/// If the render `is_complete`, the folders of the units that it lacks are removed.
pub fn write<F: FrontEnd>(outcome: &Outcome, out: &Path, is_complete: bool, context: &Context) -> Result<()> {
    let reads = context.loader.reads();
    // The user has named this folder, so UNSOPS_ROOT does not bind it.
    let start = context.loader.working_dir();
    let loader = &Loader::new(start.to_owned(), None)?;
    let rules = &CreationRules::new(&context.loader, &context.environment)?;
    let out = real_path(&start.join(out));
    let encrypter = Encrypter { rules, cache: &context.cache, loader, start, output: Some(&out) };

    let subfolder_names = subfolder_names(outcome, context.mode);
    let incomplete: HashSet<usize> =
        outcome.gaps.iter().filter(|gap| !gap.is_accepted).filter_map(|gap| Some(gap.part?.unit)).collect();
    let mut written = Vec::new();
    for (position, (unit, name)) in outcome.cluster.units.iter().zip(&subfolder_names).enumerate() {
        if unit.set_kind().is_some()
            || !unit.own.is_selected
            || unit.own.is_gap()
            || incomplete.contains(&position)
        {
            continue;
        }
        let mut seen = HashSet::new();
        for cluster in unit
            .parts()
            .map(|part| &*part.cluster)
            .filter(|cluster| seen.insert(*cluster))
            .collect::<Vec<_>>()
        {
            let subfolder =
                name.as_ref().map(|name| with_cluster(name, cluster, position, outcome, context.mode));
            written.push(Written {
                position,
                unit,
                cluster,
                subfolder,
                rendered: outcome.objects_of(position, cluster),
            });
        }
    }
    context.warnings.add(repeated_object(&written));
    let judge = judge::<F>(outcome, &written, &reads, context);
    let encrypted = EncryptedStrings::of(&outcome.sources);
    let open =
        |path: PathBuf| refuse_if_read(&path, &reads, loader).and_then(|()| Folder::read(path, loader));
    let mut top = open(out.clone())?;
    let folders = parallel::map(&written, parallel::cores(), |written| {
        let Written { unit, subfolder, rendered, .. } = written;
        let mut folder = open(subfolder.as_ref().map_or(out.clone(), |name| out.join(name)))?;
        match &judge {
            Some(judge) => plan::add_encrypted(
                &mut folder,
                rendered,
                &generating(written, outcome, loader),
                judge,
                &encrypted,
                &encrypter,
            )?,
            None => plan::add_redacted(&mut folder, &rendered.objects),
        }
        // The files that this run has not made may be those of a release that `--skip` goes without.
        if unit.has_gap() {
            folder.retain_earlier();
        }
        Ok(folder)
    });
    let mut faults = Report::default();
    for (written, folder) in written.iter().zip(folders) {
        match (&written.subfolder, faults.collect(folder)) {
            (Some(name), Some(subfolder)) => top.add_subfolder(name.clone(), subfolder),
            (None, Some(folder)) => top = folder,
            (_, None) => {}
        }
    }
    faults.without_repeats().or_ok(())?;
    if !is_complete {
        top.retain_earlier();
    }
    top.write(loader, &context.supervisor)
}

/// The parts of a unit that hold generated values.
fn generating<'a>(written: &Written<'a>, outcome: &Outcome, loader: &Loader) -> Vec<Generating<'a>> {
    let in_twin = outcome.twin_of(written.position).into_iter().flat_map(Unit::parts);
    let public_names: HashSet<&Reference> = in_twin.filter_map(Part::maker_name).collect();
    let (mut found, mut start) = (Vec::new(), 0);
    for (index, part) in
        written.unit.parts().filter(|part| part.is_selected && part.cluster == written.cluster).enumerate()
    {
        if let Some(masked) = &part.without_generated {
            let label = match part.maker_name().filter(|maker| public_names.contains(maker)) {
                Some(maker) => maker.name.to_string(),
                None => format!("{} {index}", written.subfolder.as_deref().unwrap_or_default()),
            };
            found.push(Generating {
                label,
                start,
                masked,
                inputs: part.inputs.digest_of_chart_and_values(loader),
            });
        }
        start += part.objects().len();
    }
    found
}

/// `None` under redaction, where nothing is encrypted.
fn judge<'a, F: FrontEnd>(
    outcome: &'a Outcome,
    written: &[Written<'_>],
    reads: &Reads,
    context: &Context,
) -> Option<Judge<'a>> {
    if context.mode != Mode::Plaintext {
        return None;
    }
    let mut judge = Judge::of_plaintext(&outcome.sources);
    if written.iter().any(|Written { rendered, .. }| {
        twin::of_objects(&rendered.objects, &rendered.twins).iter().any(Option::is_none)
    }) {
        let twins = written.iter().flat_map(|written| &written.rendered.twins).map(|twin| &*twin.node);
        judge.known_keys = known_keys::gather(reads, &context.loader, twins);
        judge.known_keys.extend(F::ADDED_KEYS.iter().map(|&key| key.to_owned()));
    }
    for Written { position, unit, .. } in written {
        let twin = outcome.twin_of(*position);
        let cause = match twin {
            Some(twin) if !twin.falls_short_of(unit) => continue,
            Some(twin) if !twin.own.is_gap() => {
                "a release's resources are encrypted whole, because its render with placeholders failed"
            }
            _ => "every resource is encrypted whole, because the render with placeholders failed",
        };
        let public_name = unit.name.as_ref().filter(|_| twin.is_some_and(|twin| twin.name == unit.name));
        let warning = Diagnostic::warning(Code::Redacted, cause)
            .resource(public_name.map(|name| format!("{} {name}", F::UNIT)));
        context.warnings.add(warning.fix("if the same render fails with `--redact`, its message says why"));
    }
    Some(judge)
}

/// The subfolder of each unit, which stays the same whichever other units are rendered. A unit with no name has none.
fn subfolder_names(outcome: &Outcome, mode: Mode) -> Vec<Option<String>> {
    let (mut names, mut subfolders) = (Names::default(), Vec::<Option<String>>::new());
    for (position, (unit, parent)) in outcome.cluster.units.iter().zip(outcome.cluster.parents()).enumerate()
    {
        let stem = unit.name.as_ref().map(|name| match outcome.twin_of(position) {
            // A set gets no folder, so it must not take the name of one.
            _ if name.set_kind.is_some() => format!("set {name}"),
            _ if mode != Mode::Plaintext => name.to_string(),
            Some(Unit { name: Some(in_twin), .. }) if in_twin == name => name.to_string(),
            Some(Unit { name: Some(in_twin), .. }) => hidden_name(&in_twin.to_string()),
            _ => {
                let parent = parent.and_then(|parent| subfolders[parent].as_deref()).unwrap_or_default();
                hidden_name(&format!("{parent} {}", unit.ordinal))
            }
        });
        subfolders.push(stem.map(|stem| names.unique(&stem, "")));
    }
    subfolders
}

/// The `subfolder` of the unit at `position`, followed by `cluster` if that is not the one that the unit itself is in.
fn with_cluster(subfolder: &str, cluster: &str, position: usize, outcome: &Outcome, mode: Mode) -> String {
    let unit = &outcome.cluster.units[position];
    if unit.name.as_ref().is_none_or(|name| name.cluster == cluster) {
        return subfolder.to_owned();
    }
    let mut twin_parts = outcome.twin_of(position).into_iter().flat_map(Unit::parts);
    let label = if mode != Mode::Plaintext || twin_parts.any(|part| part.cluster == cluster) {
        cluster.to_owned()
    } else {
        format!("{HIDDEN_STEM}-{}", unit.parts().position(|part| part.cluster == cluster).unwrap_or(0))
    };
    Names::default().unique(&format!("{subfolder}@{label}"), "")
}

/// A warning if two subfolders hold the same object, which kustomize refuses in one build.
fn repeated_object(written: &[Written<'_>]) -> Report {
    let mut holders = HashMap::new();
    for Written { subfolder, rendered, .. } in written {
        let Some(subfolder) = subfolder else { continue };
        for Object { node, .. } in &rendered.objects {
            if let Some(first) = holders.insert((node.api_version(), node.id()), subfolder) {
                let cause = format!(
                    "{first} and {subfolder} hold the same object, so kustomize cannot build them together"
                );
                return Diagnostic::warning(Code::Kustomization, cause)
                    .fix("build or apply each subfolder by itself")
                    .into();
            }
        }
    }
    Report::default()
}

fn hidden_name(public_label: &str) -> String {
    format!("{HIDDEN_STEM}-{}", hash_suffix(public_label))
}

/// `path`, with the links resolved in as much of it as exists.
fn real_path(path: &Path) -> PathBuf {
    let resolve = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    files::clean(&path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned()))
}
