//! Looks for `argocd-cm` among the files of the repository, for when no Application renders it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::installation::{CONFIG_MAP, config_in, is_config_map};
use super::repositories::checkout::{Checkout, is_manifest_file};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::loader::Loader;
use crate::base::{files, parallel};
use crate::krm::resources_as_json;
use crate::sops::mentions_token;

pub type Config = BTreeMap<String, String>;

/// The entries that change the objects. A copy with none is passed over, since a patch may add some to it.
pub fn find(checkout: &Checkout, loader: &Loader) -> Result<Option<Config>> {
    let loader = &loader.unrecorded();
    let paths: Vec<PathBuf> =
        checkout.contents(loader)?.files.iter().map(|file| checkout.root.join(file)).collect();
    let configs = parallel::map(&paths, parallel::cores(), |path| configs_in(path, checkout, loader));
    let mut found = None::<(String, Config)>;
    for (path, configs) in paths.iter().zip(configs) {
        for config in configs {
            let cause = match &found {
                _ if config.values().any(|value| mentions_token(value.as_bytes())) => {
                    "is encrypted".to_owned()
                }
                Some((other, known)) if *known != config => format!("differs from the one in {other}"),
                _ => {
                    found = Some((loader.name(path), config));
                    continue;
                }
            };
            return Diagnostic::error(
                Code::Config,
                format!("no Application renders argocd-cm, and this copy {cause}"),
            )
            .file(loader.name(path))
            .fix("name the one that counts with `--supply FILE`")
            .refuse();
        }
    }
    Ok(found.map(|(_, config)| config))
}

fn configs_in(path: &Path, checkout: &Checkout, loader: &Loader) -> Vec<Config> {
    let bytes =
        is_manifest_file(path).then(|| checkout.read(path, loader).ok()).flatten().unwrap_or_default();
    let text = files::decode_lossy(&bytes);
    // A file that cannot be parsed is most likely the template of a chart.
    let objects =
        text.contains(CONFIG_MAP).then(|| resources_as_json(&text).ok()).flatten().unwrap_or_default();
    objects
        .iter()
        .filter(|object| is_config_map(object))
        .map(config_in)
        .filter(|config| !config.is_empty())
        .collect()
}
