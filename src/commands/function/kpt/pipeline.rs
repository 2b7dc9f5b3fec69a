//! Reads the Kptfiles among the items, to learn which files the `Decrypt` functions of their pipelines have used.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::place::Place;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::loader::Loader;
use crate::commands::function::request::Request;
use crate::krm::Resource;
use crate::kustomize::plaintext;
use crate::kustomize::tree::Function;
use crate::render::config::Config;
use crate::sops::{Decrypted, Opener};
use crate::yaml::Node;

#[derive(Default)]
pub struct Pipeline {
    /// The folder of the package, and of each subpackage.
    pub packages: Vec<PathBuf>,
    /// The configs, and all the files that they name.
    pub inputs: BTreeSet<PathBuf>,
    /// Those of the inputs that `Decrypt` takes out of the items.
    pub patches: HashSet<PathBuf>,
    /// What the configs decrypt.
    pub sources: Vec<Arc<Decrypted>>,
}

impl Pipeline {
    pub fn read(items: &[Node], root: &Path, opener: Opener<'_>, request: Request<'_>) -> Result<Self> {
        let loader = &request.context.loader;
        let (mut pipeline, mut ends_with_encrypt) = (Self::default(), false);
        for kptfile in items.iter().filter(|item| item.kind() == "Kptfile") {
            let package = Place::of(kptfile, root).package;
            for mutator in kptfile.at(&["pipeline", "mutators"]).map(Node::items).unwrap_or_default() {
                let found = our_config(mutator, &package, loader)?;
                let is_encrypt = found.as_ref().is_some_and(|(config, _)| Config::is_encrypt(config));
                if package == root {
                    let mut filters = ["selectors", "exclude"].into_iter().filter_map(|key| mutator.get(key));
                    ends_with_encrypt = is_encrypt && filters.all(|list| list.items().is_empty());
                }
                if let Some((config, path)) = found
                    && !is_encrypt
                {
                    let config = Config::read(&config)?;
                    let files = config.read_files(&package, loader)?;
                    pipeline.patches.extend(files.manifest_paths().map(Path::to_owned));
                    pipeline.inputs.extend(files.real_paths().map(Path::to_owned).chain(path));
                    pipeline.sources.extend(request.open(files, opener)?.sources().cloned());
                }
            }
            pipeline.packages.push(package);
        }
        if !ends_with_encrypt {
            let cause = "`Encrypt` must be the last mutator, and must be given every resource";
            let fix = "move it to the end of `mutators`, without `selectors` or `exclude`";
            return Diagnostic::error(Code::Config, cause)
                .file(loader.name(&root.join("Kptfile")))
                .fix(fix)
                .refuse();
        }
        Ok(pipeline)
    }
}

/// Refuses a pipeline in which another function has one of the `decrypted` files as its config.
///
/// kpt takes a config from the items only if the path of one names its file. The write guard has changed that path, so
/// kpt would read the file again, and the function would get the ciphertext.
pub fn check_configs(
    items: &[Node],
    root: &Path,
    decrypted: &[Arc<Decrypted>],
    loader: &Loader,
) -> Result<()> {
    // The Kptfiles are read from disk, since `selectors` may keep them out of the items.
    let packages: BTreeSet<PathBuf> = items.iter().map(|item| Place::of(item, root).package).collect();
    for package in packages {
        let kptfile = plaintext::parse_manifests(&loader.read(&package.join("Kptfile"))?)?;
        let lists = kptfile.iter().filter_map(|document| document.get("pipeline")).flat_map(Node::children);
        for function in lists.flat_map(Node::items) {
            let Some(path) = function.text_at(&["configPath"]) else { continue };
            let name = loader.name(&files::clean(&package.join(path)));
            if decrypted.iter().any(|source| source.file().name == name)
                && our_config(function, &package, loader)?.is_none()
            {
                let cause =
                    "this file is a function's `configPath`, and kpt would give that function the ciphertext";
                let fix = "put the secrets into a resource that the function finds among its items, as \
                           `apply-replacements` does, and keep the config plain";
                return Diagnostic::error(Code::Config, cause).file(name).fix(fix).refuse();
            }
        }
    }
    Ok(())
}

/// The config of `mutator` with the real path of its file, if it is a config of unsops.
///
/// The program may have any name, or be a wrapper, so only the config can tell.
fn our_config(mutator: &Node, package: &Path, loader: &Loader) -> Result<Option<(Node, Option<PathBuf>)>> {
    let (config, path) = if let Some(path) = mutator.text_at(&["configPath"]) {
        let real = loader.resolve(&package.join(path))?;
        let documents = plaintext::parse_manifests(&loader.read(&real)?).unwrap_or_default();
        let Some(config) = documents.into_iter().find(Node::is_map) else { return Ok(None) };
        (config, Some(real))
    } else if let Some(data) = mutator.get("configMap") {
        (Node::map([("kind", Node::string("ConfigMap")), ("data", data.clone())]), None)
    } else {
        return Ok(None);
    };
    let is_ours = Function::is_ours(&config)
        || Config::is_encrypt(&config)
        || (config.kind() == "ConfigMap" && Config::read(&config).is_ok());
    Ok(is_ours.then_some((config, path)))
}
