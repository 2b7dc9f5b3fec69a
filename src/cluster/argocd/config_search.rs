//! Looks for `argocd-cm` among the files of the repository, for when no Application renders it.

use std::collections::BTreeMap;

use super::installation::{CONFIG_MAP, config_in, is_config_map};
use super::repositories::checkout::{Checkout, is_manifest_file};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::loader::Loader;
use crate::krm::resources_as_json;
use crate::sops::mentions_token;

pub type Config = BTreeMap<String, String>;

/// The entries that change the objects. A copy with none is passed over, since a patch may add some to it.
pub fn find(checkout: &Checkout, loader: &Loader) -> Result<Option<Config>> {
    let (loader, mut found) = (&loader.unrecorded(), None::<(String, Config)>);
    for path in checkout
        .contents(loader)?
        .files
        .iter()
        .map(|file| checkout.root.join(file))
        .filter(|path| is_manifest_file(path))
    {
        let bytes = checkout.read(&path, loader).unwrap_or_default();
        let text = files::decode_lossy(&bytes);
        // A file that cannot be parsed is most likely the template of a chart.
        let objects =
            text.contains(CONFIG_MAP).then(|| resources_as_json(&text).ok()).flatten().unwrap_or_default();
        for config in objects
            .iter()
            .filter(|object| is_config_map(object))
            .map(config_in)
            .filter(|config| !config.is_empty())
        {
            let cause = match &found {
                _ if config.values().any(|value| mentions_token(value.as_bytes())) => {
                    "is encrypted".to_owned()
                }
                Some((other, known)) if *known != config => format!("differs from the one in {other}"),
                _ => {
                    found = Some((loader.name(&path), config));
                    continue;
                }
            };
            return Diagnostic::error(
                Code::Config,
                format!("no Application renders argocd-cm, and this copy {cause}"),
            )
            .file(loader.name(&path))
            .fix("name the one that counts with `--supply FILE`")
            .refuse();
        }
    }
    Ok(found.map(|(_, config)| config))
}
