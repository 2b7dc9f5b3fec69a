//! Builds one Kustomization with kustomize, on plaintext. Its variables play no part yet.

use std::sync::Arc;

use super::artifact::Artifact;
use super::differences;
use super::fault;
use super::generator::Generator;
use super::kustomization::Kustomization;
use super::request::Job;
use super::sources::{Location, Sources};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::base::secret::SecretString;
use crate::base::warnings::Warnings;
use crate::krm::{Resource, resources_in};
use crate::kustomize::tree::{Function, Origin, Tree};
use crate::render::plaintext;

pub struct Build {
    kustomization: Arc<Kustomization>,
    location: Location,
    pub output: Result<Built>,
    pub warnings: Report,
}

pub struct Built {
    /// What kustomize printed. Flux substitutes in this very text.
    pub text: SecretString,
    /// The names of the files that were decrypted.
    pub encrypted_files: Vec<String>,
}

impl Build {
    pub fn run(
        kustomization: &Arc<Kustomization>,
        location: &Location,
        sources: &Sources<'_>,
        job: Job<'_>,
    ) -> Self {
        let warnings = Warnings::verbose();
        let output =
            sources.artifact(location).and_then(|artifact| build(kustomization, &artifact, job, &warnings));
        Self {
            kustomization: Arc::clone(kustomization),
            location: location.clone(),
            output,
            warnings: warnings.report(),
        }
    }

    pub fn is_for(&self, kustomization: &Kustomization, location: &Location) -> bool {
        self.location == *location && self.kustomization.has_same_build(kustomization)
    }

    /// Whether the twin would get the same.
    ///
    /// A config or a folder of configs can open files that the tree does not list. But each file that is opened,
    /// wherever that is, gives a line for `--verbose`.
    pub fn has_opened_nothing(&self) -> bool {
        self.output.is_ok() && self.warnings.iter().all(|warning| warning.code != Code::Detail)
    }

    /// Whether redaction left out something, such as a Secret whose name is encrypted.
    pub fn is_incomplete(&self) -> bool {
        self.warnings.iter().any(|warning| warning.code == Code::Redacted)
    }
}

fn build(
    kustomization: &Kustomization,
    artifact: &Artifact,
    job: Job<'_>,
    warnings: &Warnings,
) -> Result<Built> {
    let (loader, renderer, opener) = (job.tools.loader, job.tools.renderer, job.opener(warnings));
    let options = job.render_options();
    let start = Generator { artifact, loader, opener }.generate(kustomization)?;
    let tree = renderer.walk(start, loader, &options, warnings)?;
    Report::both(check_files(&tree, artifact, loader), check_programs(&tree))?;

    let rendered = renderer.render(&tree, &options);
    // kustomize's own warnings are about deprecated fields, and Flux does not show them either.
    warnings.add(
        rendered.warnings.into_iter().filter(|warning| warning.code != Code::Program).collect::<Report>(),
    );
    let output = rendered.output.or_else(|faults| check_listed_files(&tree, artifact).and(Err(faults)))?;
    let text = output.into_string().map_err(|_| {
        Diagnostic::error(Code::System, "kustomize's output is not UTF-8")
            .fix("check that `kustomize version` works")
    })?;
    let encrypted_files = differences::warn(&tree, &text, opener)?;
    Ok(Built { text, encrypted_files })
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
        let (cause, fix) = if !file.path.starts_with(&artifact.root) {
            ("this file lies outside the source, where Flux cannot read", "move it into the repository")
        } else if artifact.ignores(&file.path) {
            (
                "Flux leaves this file out of the source",
                "add a `!` pattern for it to .sourceignore; with no pattern there or in the source's `ignore`, \
                 Flux leaves out pictures, archives and CI files",
            )
        } else {
            continue;
        };
        faults.add(fault::error(cause).file(&file.name).fix(fix));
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
        let documents = plaintext::parse_manifests(&file.bytes).map_err(|own| own.in_file(&file.name));
        let documents = faults.collect(documents).unwrap_or_default();
        if let Some(stray) = documents.iter().flat_map(resources_in).find(|own| own.kind().is_empty()) {
            let cause = "this is no Kubernetes object, and Flux applies every YAML file below a path without a kustomization";
            let fix = "add a kustomization.yaml that lists the manifests, or name this file in .sourceignore; \
                       any pattern there turns off Flux's defaults, such as .sops.yaml";
            faults.add(fault::error(cause).file(&file.name).line(stray.line).fix(fix));
        }
    }
    faults.or_ok(())
}

/// Refuses what would have kustomize run another program. Only the configs that unsops carries out itself pass.
fn check_programs(tree: &Tree) -> Result<()> {
    let mut faults = Report::default();
    for function in tree.functions.iter().filter(|function| !Function::is_ours(&function.config)) {
        let refusal = fault::error("this is the config of a plugin or function, and Flux runs none");
        faults.add(refusal.file(&tree.files[function.file].name).fix("commit its output instead"));
    }
    for layer in tree.layers.iter().filter(|layer| !layer.fields.all_helm_charts().is_empty()) {
        let refusal = fault::error("this names a Helm chart, and Flux does not let kustomize run Helm");
        faults.add(refusal.file(&tree.files[layer.file].name).fix("replace `helmCharts` with a HelmRelease"));
    }
    faults.or_ok(())
}
