//! Builds a source with kustomize, on plaintext.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Reuse;
use super::edits;
use super::located::Located;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::loader::Loader;
use crate::base::warnings::Warnings;
use crate::cluster::Run;
use crate::cluster::argocd::fault;
use crate::cluster::argocd::product::{BuildNeeds, Reader};
use crate::cluster::argocd::repositories::checkout::Checkout;
use crate::cluster::argocd::spec::source::KustomizeOptions;
use crate::cluster::inputs::files_of_build;
use crate::krm::resources_as_json;
use crate::kustomize::edit;
use crate::kustomize::tree::{FILE_NAMES, Function, LoadRestrictor, Origin, Role, Start, Tree, is_remote};
use crate::render::{self, Options, Rendered};
use crate::yaml::Node;

/// A source that is ready for kustomize.
pub struct Build {
    checkout: Arc<Checkout>,
    tree: Tree,
    options: Options,
}

impl Build {
    pub fn prepare(located: &Located<'_>, reader: &mut Reader<'_>) -> Result<Self> {
        let kustomize_options = located.source.kustomize.clone().unwrap_or_default();
        let start = start(located, &kustomize_options, reader)?;
        // The files of this source are recorded apart, since they must all lie in its checkout.
        let (loader, job) = (reader.loader.recording(), reader.locator.job);
        let walk = |load_restrictor| {
            let (options, warnings) = (job.render_options(load_restrictor, Vec::new()), Warnings::verbose());
            (job.run.renderer.walk(start.clone(), &loader, &options, &warnings), options, warnings)
        };
        let (mut tree, mut options, mut warnings) = walk(LoadRestrictor::RootOnly);
        let faults = tree.as_ref().err();
        let outside_file = faults
            .and_then(|faults| faults.iter().find(|fault| fault.code == Code::OutsideRoot)?.file.clone());
        if outside_file.is_some() {
            (tree, options, warnings) = walk(LoadRestrictor::None);
        }
        reader.warnings.add(warnings.report());
        reader.record.inputs.files.extend(files_of_build(&loader, tree.as_ref().ok()));
        let tree = tree?;
        Report::both(check_files(&tree, &located.checkout), check_programs(&tree))?;

        let with_charts = tree.layers.iter().find(|layer| layer.fields.has_helm_charts());
        // The plugin has settings of its own, which no repository holds.
        if located.source.plugin.is_none() {
            let with_charts = with_charts.map(|layer| tree.files[layer.file].name.clone());
            reader.record.builds.push(BuildNeeds {
                version: kustomize_options.version.clone(),
                with_charts,
                outside_file,
            });
            options.flags.others = reader.locator.installation.flags_for_output(&kustomize_options.version);
        }
        if with_charts.is_some() {
            options.flags.others.extend(job.capabilities(
                "--helm-",
                &kustomize_options.kube_version,
                &kustomize_options.api_versions,
            ));
        }
        reader.record.may_generate |= !render::is_repeatable(&tree);
        Ok(Self { checkout: Arc::clone(&located.checkout), tree, options })
    }

    pub fn finish(&self, rendered: Rendered, reader: &mut Reader<'_>) -> Result<Vec<Node>> {
        // The render may have read further files, such as those that a KSOPS config lists.
        reader.record.inputs.files.extend(files_of_build(&self.tree.loader, Some(&self.tree)));
        check_files(&self.tree, &self.checkout)?;
        reader.record.inputs.uses_a_secret |= !rendered.has_opened_nothing;
        // kustomize's own warnings are about deprecated fields, and Argo CD does not show them either.
        reader.warnings.add(
            rendered.warnings.into_iter().filter(|warning| warning.code != Code::Program).collect::<Report>(),
        );
        resources_as_json(&files::text(rendered.output?.expose())?)
    }
}

/// What kustomize gives for each of `builds`, in the same order.
pub fn run_all(builds: &[&Build], reuse: Reuse, run: Run<'_>) -> Vec<Rendered> {
    if reuse == Reuse::Never {
        return builds.iter().map(|build| run.renderer.render(&build.tree, &build.options)).collect();
    }
    let mut by_flags = BTreeMap::<String, Vec<usize>>::new();
    for (position, build) in builds.iter().enumerate() {
        by_flags.entry(format!("{:?}", build.options.flags)).or_default().push(position);
    }
    let mut renders = BTreeMap::new();
    for positions in by_flags.into_values() {
        let trees: Vec<&Tree> = positions.iter().map(|position| &builds[*position].tree).collect();
        let rendered = run.renderer.render_all(&trees, &builds[positions[0]].options, run.progress);
        renders.extend(positions.into_iter().zip(rendered));
    }
    renders.into_values().collect()
}

/// The source's folder, or its kustomization as the Application's `kustomize_options` change it.
fn start(
    located: &Located<'_>,
    kustomize_options: &KustomizeOptions,
    reader: &mut Reader<'_>,
) -> Result<Start> {
    let Located { checkout, folder, source, .. } = located;
    if source.kustomize.is_none() {
        return Ok(Start::Target(folder.clone()));
    }
    let Some(path) = FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| checkout.has(path)) else {
        return fault::error("the source has options for kustomize, and this folder has no kustomization")
            .file(reader.loader.name(folder))
            .fix("add a kustomization.yaml, or correct the path")
            .refuse();
    };
    let patch_files = edits::patches(source).iter().filter_map(|patch| patch.text_at(&["path"]));
    for entry in kustomize_options.components.iter().map(String::as_str).chain(patch_files) {
        reader.record.paths.push(entry.to_owned());
        if is_remote(entry) {
            reader.locator.allow_request(entry)?;
        }
    }
    let bytes = reader.read_yaml(checkout, &path)?;
    let edited = edit::parse(bytes.expose()).and_then(|top| edits::apply(top, kustomize_options, located));
    let kustomization = edited.map_err(|faults| faults.in_file(&reader.loader.name(&path)))?;
    Ok(Start::Kustomization { folder: folder.clone(), kustomization })
}

/// Refuses the files that are on this machine, but that Argo CD would not have.
fn check_files(tree: &Tree, checkout: &Checkout) -> Result<()> {
    let loader: &Loader = &tree.loader;
    let root = loader.in_working_tree(&checkout.root);
    let outside = loader.recorded().into_iter().filter(|path| !path.starts_with(&root)).map(|path| {
        Diagnostic::worded(
            Code::OutsideRoot,
            "this file lies outside the repository, where Argo CD cannot read",
        )
        .file(loader.name(&path))
        .fix("move it into the repository")
    });
    // kustomize would pull a chart again, so one that git ignores is only a cache.
    let needed =
        tree.files.all().iter().filter(|file| file.origin == Origin::Stored && !file.has_role(Role::Chart));
    let ignored = needed.filter(|file| checkout.ignores(&file.path)).map(|file| {
        fault::error("git ignores this file, so Argo CD does not have it")
            .file(&file.name)
            .fix("commit it; if it holds a secret, encrypt it first")
    });
    outside.chain(ignored).collect::<Report>().or_ok(())
}

fn check_programs(tree: &Tree) -> Result<()> {
    let others = tree.functions.iter().filter(|function| !Function::is_ours(&function.config));
    let faults = others.map(|function| {
        fault::unsupported(
            "this is the config of another plugin or function, and unsops lets no repository run a program",
        )
        .file(&tree.files[function.file].name)
        .fix("commit its output instead, or go without this Application by `--skip NAME`")
    });
    faults.collect::<Report>().or_ok(())
}
