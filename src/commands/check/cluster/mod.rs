//! Checks a cluster as a whole, on a render without keys.

mod dependencies;
mod repeats;
mod secrets;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::Request;
use super::scope::Excluded;
use super::silencing::documents_allowing;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::files;
use crate::base::loader::Loader;
use crate::cluster::{Cluster, Definitions, FrontEnd, Outcome, Part, PartId, Place, Run, TwinExtent};
use crate::commands::{self, Context};
use crate::krm::{Resource, resources_in};
use crate::review::trace::unrendered;
use crate::sops::Mode;
use crate::yaml::Node;

/// A finding about an object, before it has a file.
struct Finding<'a> {
    diagnostic: Diagnostic,
    part: PartId,
    /// `None` for the unit of the part.
    object: Option<&'a Node>,
}

/// Returns the findings, and the files that the renders have read.
pub fn check<F: FrontEnd>(
    request: &Request,
    render: &commands::Request<F>,
    context: &Context,
) -> Result<(Report, Vec<PathBuf>)> {
    let (loader, renderer) = (&context.loader, context.renderer());
    let (mut outcomes, mut render_messages, mut findings) = (Vec::new(), Report::default(), Vec::new());
    for path in &request.paths {
        let run = Run { mode: Mode::Redacted, ..context.run(path, &renderer, render.unmask) };
        let (outcome, faults) =
            render.render(&render.front_end.prepare(run)?, run, TwinExtent::Messages, context)?;
        render_messages.add(faults);
        // The user cannot help what a render without keys leaves out.
        render_messages.add(outcome.warnings.clone().map(|warning| {
            if warning.code == Code::Redacted { warning.severity(Severity::Note) } else { warning }
        }));
        let is_whole = outcome.gaps.is_empty() && render.names.is_empty() && !has_unnamed_manifests(&outcome);
        let found = [
            secrets::check(&outcome.cluster, is_whole),
            dependencies::check(&outcome.cluster, is_whole),
            repeats::check(&outcome.cluster, F::UNIT),
        ];
        let mut placer = Placer {
            cluster: &outcome.cluster,
            unit_kind: F::UNIT,
            path,
            loader,
            definitions: HashMap::new(),
        };
        findings.extend(found.into_iter().flatten().map(|finding| placer.place(finding)));
        outcomes.push(outcome);
    }
    if render.names.is_empty() {
        let fix = "list it in a kustomization, or delete it";
        let near = unrendered::files(&request.paths, &outcomes, loader)?
            .into_iter()
            .filter(|file| file.is_near && !file.may_be_in_a_gap);
        findings.extend(near.map(|file| {
            Diagnostic::warning(Code::Unused, "nothing renders this encrypted file").file(file.name).fix(fix)
        }));
    }
    let excluded = Excluded::new(&request.excluded)?;
    let is_excluded =
        |finding: &Diagnostic| finding.file.as_ref().is_some_and(|file| excluded.has(file, false));
    // A gap is no finding about its file, and only `--skip` accepts it.
    let render_messages = render_messages
        .into_iter()
        .filter(|message| message.severity == Severity::Error || !is_excluded(message));
    let findings = findings
        .into_iter()
        .filter(|finding| !is_excluded(finding))
        .filter_map(|finding| unless_silenced(finding, loader));
    Ok((render_messages.chain(findings).collect(), files_read(&outcomes, loader)))
}

/// Whether the render has left out a manifest, since its kind or name is encrypted.
fn has_unnamed_manifests(outcome: &Outcome) -> bool {
    let documents = outcome.sources.iter().flat_map(|source| &source.file().documents);
    documents.flat_map(resources_in).any(|resource| resource.hidden_identity().is_some())
}

/// Adds to the fix how to silence `finding`. Returns `None` if its document does so already.
fn unless_silenced(finding: Diagnostic, loader: &Loader) -> Option<Diagnostic> {
    let subject = match finding.code {
        Code::Unused => "unused",
        Code::AppliedTwice => "applied-twice",
        _ => "broken-reference",
    };
    let bytes = finding
        .file
        .as_ref()
        .and_then(|file| loader.read(&loader.resolve(Path::new(file)).ok()?).ok())
        .unwrap_or_default();
    let documents = documents_allowing(subject, &files::decode_lossy(&bytes));
    if documents.iter().any(|lines| finding.line.is_none_or(|line| lines.contains(&line))) {
        return None;
    }
    let fix = format!(
        "{}; if it is meant so, add the comment `# unsops:allow-{subject}`",
        finding.fix.as_deref().unwrap_or_default()
    );
    Some(finding.fix(fix))
}

/// The files of the user's own that the clusters are made from.
fn files_read(outcomes: &[Outcome], loader: &Loader) -> Vec<PathBuf> {
    let parts = outcomes.iter().flat_map(|outcome| outcome.cluster.parts());
    let files: BTreeSet<&PathBuf> = parts.flat_map(|part| part.inputs.files.keys()).collect();
    files.into_iter().filter(|file| !loader.mounts.contains(file) && file.is_file()).cloned().collect()
}

struct Placer<'a> {
    cluster: &'a Cluster,
    unit_kind: &'static str,
    /// What the user has named.
    path: &'a Path,
    loader: &'a Loader,
    definitions: HashMap<PartId, Definitions>,
}

impl Placer<'_> {
    /// Names the unit and the object, and the file where that object is written, or else whatever gives it.
    fn place(&mut self, Finding { diagnostic, part, object }: Finding<'_>) -> Diagnostic {
        let unit = &self.cluster.units[part.unit];
        let owner = unit.name.as_ref().map(|name| format!("{} {name}", self.unit_kind));
        let resource: Vec<String> = owner.into_iter().chain(object.and_then(Resource::title)).collect();
        let maker = self.cluster.part(part).and_then(|(_, part): (_, &Part)| part.maker.as_ref());
        let place = object
            .and_then(|object| self.find(part, object.kind(), object.name()))
            .or_else(|| {
                self.find(PartId { part: 0, ..part }, &maker?.reference.kind, &maker?.reference.name.name)
            })
            .or_else(|| {
                let parent =
                    self.cluster.units[..part.unit].iter().rposition(|above| above.depth < unit.depth)?;
                self.find(PartId { unit: parent, part: 0 }, self.unit_kind, &unit.name.as_ref()?.name)
            });
        let Place { file, line } =
            place.unwrap_or_else(|| Place { file: self.loader.name(self.path), line: 0 });
        diagnostic.file(file).line(line).resource(Some(resource.join(": ")))
    }

    fn find(&mut self, position: PartId, kind: &str, name: &str) -> Option<Place> {
        let files = &self.cluster.part(position)?.1.inputs.files;
        self.definitions
            .entry(position)
            .or_insert_with(|| Definitions::in_files(files, self.loader))
            .of_renamed(kind, name)
            .cloned()
    }
}
