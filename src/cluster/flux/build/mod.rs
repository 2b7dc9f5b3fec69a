//! Builds Kustomizations with kustomize, on plaintext. Their variables play no part yet.

pub mod generator;
pub mod incompatibilities;
pub mod leaf;

mod embedded;
mod undecryptable;

use std::sync::Arc;

use self::generator::Generator;
use self::leaf::Leaf;
use super::fault;
use super::job::Job;
use super::sources::Sources;
use super::sources::artifact::{Artifact, Omission};
use super::sources::location::Location;
use super::spec::kustomization::Kustomization;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::base::parallel;
use crate::base::secret::SecretString;
use crate::base::warnings::Warnings;
use crate::base::wording::wording;
use crate::cluster::inputs::files_of_build;
use crate::cluster::{Files, Name};
use crate::krm::{Resource, resources_in};
use crate::kustomize::plaintext;
use crate::kustomize::tree::{Decryption, EncryptedFiles, Function, Origin, Tree};
use crate::render::Rendered;
use crate::sops::Opener;

pub struct Build {
    kustomization: Arc<Kustomization>,
    location: Location,
    pub output: Result<Built>,
    pub warnings: Report,
    /// The files that were read, also if the build failed.
    pub files: Files,
}

#[derive(Default)]
pub struct Built {
    /// What kustomize printed. Flux substitutes in this very text.
    pub text: SecretString,
    /// The names of the files that Flux needs a `decryption.provider` for, if the spec has none.
    pub encrypted_files: Vec<String>,
    /// What Flux would fail on, or apply as ciphertext.
    pub incompatibilities: Report,
    /// The names of the files of which redaction left out something, such as a Secret whose name is encrypted.
    pub left_out: Vec<String>,
    pub has_opened_a_file: bool,
    /// This is set if the build has been put off. Its text is empty then.
    pub put_off: Option<Leaf>,
}

/// A Kustomization, and where its source is.
pub type Wanted<'a> = (&'a Arc<Kustomization>, &'a Location);

/// Builds each of `wanted`. They go to the renderer together, so that it can save runs of kustomize.
///
/// `may_put_off` says whether a leaf that reads some files can do without its build.
pub fn run_all(
    wanted: &[Wanted<'_>],
    may_put_off: impl Fn(&Name, &Files) -> bool + Sync,
    sources: &Sources<'_>,
    job: Job<'_>,
) -> Vec<Arc<Build>> {
    let walks = parallel::map(wanted, parallel::cores(), |(kustomization, location)| {
        let (loader, warnings) = (job.run.loader.recording(), Warnings::verbose());
        let walked = sources
            .artifact(location)
            .and_then(|artifact| walk(kustomization, artifact, &loader, job, &warnings));
        let tree = walked.as_ref().ok().map(|walked| &walked.tree);
        let files = files_of_build(&loader, tree);
        let put_off = tree
            .filter(|_| may_put_off(&kustomization.name, &files))
            .and_then(|tree| Leaf::of(tree, &kustomization.node));
        Prepared { walked, put_off, files, warnings }
    });
    let due = walks.iter().filter(|prepared| prepared.put_off.is_none());
    let trees: Vec<&Tree> = due.flat_map(|prepared| &prepared.walked).map(|walked| &walked.tree).collect();
    let mut renders =
        job.run.renderer.render_all(&trees, &job.render_options(), job.run.progress).into_iter();
    let mut builds = Vec::new();
    for (&(kustomization, location), Prepared { walked, put_off, files, warnings }) in
        wanted.iter().zip(walks)
    {
        let output = walked.and_then(|walked| match put_off {
            Some(_) => Ok(Built { put_off, ..Built::default() }),
            None => finish(&walked, renders.next().ok_or_else(Report::default)?, job.run.opener(&warnings)),
        });
        let (kustomization, location) = (Arc::clone(kustomization), location.clone());
        builds.push(Arc::new(Build { kustomization, location, output, warnings: warnings.report(), files }));
    }
    builds
}

impl Build {
    pub fn name(&self) -> &Name {
        &self.kustomization.name
    }

    /// The leaf, if its build has been put off.
    pub fn put_off(&self) -> Option<&Leaf> {
        self.output.as_ref().ok()?.put_off.as_ref()
    }

    pub fn is_for(&self, kustomization: &Kustomization, location: &Location) -> bool {
        self.location == *location && self.kustomization.has_same_build(kustomization)
    }
}

struct Prepared {
    walked: Result<Walked>,
    put_off: Option<Leaf>,
    files: Files,
    warnings: Warnings,
}

/// A Kustomization that is ready for kustomize.
struct Walked {
    artifact: Arc<Artifact>,
    tree: Tree,
}

fn walk(
    kustomization: &Kustomization,
    artifact: Arc<Artifact>,
    loader: &Loader,
    job: Job<'_>,
    warnings: &Warnings,
) -> Result<Walked> {
    let start = Generator { artifact: &artifact, loader, warnings }.generate(kustomization)?;
    let mut tree = job.run.renderer.walk(start, loader, &job.render_options(), warnings)?;
    tree.decryption = Decryption::AsFlux { has_provider: kustomization.decrypts() };
    Report::both(check_files(&tree, &artifact, loader), check_programs(&tree))?;
    Ok(Walked { artifact, tree })
}

fn finish(Walked { artifact, tree }: &Walked, rendered: Rendered, opener: Opener<'_>) -> Result<Built> {
    // kustomize's own warnings are about deprecated fields, and Flux does not show them either.
    opener.warnings.add(
        rendered.warnings.into_iter().filter(|warning| warning.code != Code::Program).collect::<Report>(),
    );
    let output = rendered.output.or_else(|faults| check_listed_files(tree, artifact).and(Err(faults)))?;
    let text = output.into_string().map_err(|_| {
        Diagnostic::error(Code::System, "kustomize's output is not UTF-8")
            .fix("check that `kustomize version` works")
    })?;
    let (text, embedded_files) = embedded::open_all(text, opener)?;
    // A file whose objects opt out has not been opened, and Flux leaves it encrypted too.
    let encrypted = EncryptedFiles::find(tree)?.only(&rendered.opened);
    let incompatibilities = incompatibilities::of_tree(tree, &encrypted, &text, opener);
    let has_opened_a_file = !rendered.has_opened_nothing || !embedded_files.is_empty();
    let mut encrypted_files = embedded_files;
    if tree.decryption == (Decryption::AsFlux { has_provider: false }) {
        encrypted_files.extend(incompatibilities::files_in(&text, &rendered.opened, tree));
    }
    Ok(Built {
        text,
        encrypted_files,
        incompatibilities,
        left_out: rendered.left_out,
        has_opened_a_file,
        put_off: None,
    })
}

/// Refuses the files that are on this machine, but that Flux would not find.
fn check_files(tree: &Tree, artifact: &Artifact, loader: &Loader) -> Result<()> {
    let mut faults = Report::default();
    for link in tree.files.linked_paths().filter(|path| !tree.is_remote(path)) {
        let refusal = fault::error("a symbolic link leads here, and Flux leaves links out of a source");
        faults.add(refusal.file(loader.name(link)).fix("name the link's target instead"));
    }
    for file in
        tree.files.all().iter().filter(|file| file.origin == Origin::Stored && !tree.is_remote(&file.path))
    {
        let outside = Omission {
            cause: "lies outside the source, where Flux cannot read",
            fix: "move it into the repository",
        };
        let omission =
            if file.path.starts_with(&artifact.root) { artifact.omission(&file.path) } else { Some(outside) };
        if let Some(Omission { cause, fix }) = omission {
            faults.add(fault::error(wording("this file {}", [cause.into()])).file(&file.name).fix(fix));
        }
    }
    faults.or_ok(())
}

/// In a folder without a kustomization, refuses the YAML files that are no manifests. kustomize's message is obscure.
fn check_listed_files(tree: &Tree, artifact: &Artifact) -> Result<()> {
    let (top, mut faults) = (tree.top(), Report::default());
    if !artifact.kustomizations_in(&top.folder).is_empty() {
        return Ok(());
    }
    for file in top.fields.resources.iter().filter_map(|entry| tree.files.find(&top.folder, entry)) {
        let file = &tree.files[file];
        let documents = plaintext::parse_manifests(&file.bytes).map_err(|faults| faults.in_file(&file.name));
        let documents = faults.collect(documents).unwrap_or_default();
        if let Some(stray) = documents.iter().flat_map(resources_in).find(|object| object.kind().is_empty()) {
            let cause = "this is no Kubernetes object, and Flux applies every YAML file below a path without a kustomization";
            let fix = "add a kustomization.yaml that lists the manifests, or name this file in .sourceignore; \
                       any pattern there turns off Flux's defaults, such as .sops.yaml";
            faults.add(fault::error(cause).file(&file.name).line(stray.line).fix(fix));
        }
    }
    faults.or_ok(())
}

/// Refuses what would have kustomize run another program.
fn check_programs(tree: &Tree) -> Result<()> {
    let mut faults = Report::default();
    for function in &tree.functions {
        let fix = match Function::is_ours(&function.config) {
            true => {
                "remove the config, and list its files under `resources` or `secretGenerator`, which Flux decrypts"
            }
            false => "commit its output instead",
        };
        let refusal = fault::error("this is the config of a plugin or function, and Flux runs none");
        faults.add(refusal.file(&tree.files[function.file].name).fix(fix));
    }
    for layer in tree.layers.iter().filter(|layer| layer.fields.has_helm_charts()) {
        let refusal = fault::error("this names a Helm chart, and Flux does not let kustomize run Helm");
        faults.add(refusal.file(&tree.files[layer.file].name).fix("replace `helmCharts` with a HelmRelease"));
    }
    faults.or_ok(())
}
