//! Checks our configs in a tree and opens their files, before kustomize asks for the configs one by one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::model::Config;
use crate::base::diagnostic::{Report, Result};
use crate::kustomize::tree::{Function, Listing, Tree};
use crate::sops::{Decrypted, EncryptedFile, Mac, Opener};

#[derive(Default)]
pub struct ListedConfigs(Vec<Listed>);

struct Listed {
    listing: Listing,
    mac: Option<Mac>,
    encrypted: Vec<Arc<EncryptedFile>>,
    paths: Vec<PathBuf>,
    manifest_paths: Vec<PathBuf>,
    lists_a_folder: bool,
}

impl ListedConfigs {
    pub fn read(tree: &Tree) -> Result<Self> {
        let read = |function: &Function| -> Result<Listed> {
            let config = Config::read(&function.config)?;
            let files = config.read_files(&function.folder, tree.loader_for(&function.folder))?;
            Ok(Listed {
                listing: function.listing,
                mac: config.mac,
                encrypted: files.encrypted(),
                paths: files.real_paths().map(Path::to_owned).collect(),
                manifest_paths: files.manifest_paths().map(Path::to_owned).collect(),
                lists_a_folder: files.has_folders(),
            })
        };
        let (mut configs, mut faults) = (Vec::new(), Report::default());
        for function in tree.functions.iter().filter(|function| Function::is_ours(&function.config)) {
            let name = &tree.files[function.file].name;
            configs.extend(faults.collect(read(function).map_err(|faults| faults.in_file(name))));
        }
        faults.or_ok(Self(configs))
    }

    /// The `mac` of the topmost transformer that sets one. Under kustomize alone, that setting would govern the tree.
    pub fn mac(&self) -> Option<Mac> {
        self.0
            .iter()
            .rev()
            .filter(|config| config.listing == Listing::Transformers)
            .find_map(|config| config.mac)
    }

    /// The real paths of the files that the configs name.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().flat_map(|config| &config.paths).map(PathBuf::as_path)
    }

    /// Those of [`Self::paths`] that hold resources or patches.
    pub fn manifest_paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().flat_map(|config| &config.manifest_paths).map(PathBuf::as_path)
    }

    pub fn list_a_folder(&self) -> bool {
        self.0.iter().any(|config| config.lists_a_folder)
    }

    /// Opens the files of each config under that config's `mac`, unless `users_mac` outranks it.
    pub fn open(&self, opener: Opener<'_>, users_mac: Option<Mac>) -> Result<Vec<Arc<Decrypted>>> {
        let all: Vec<_> = self.0.iter().flat_map(|config| &config.encrypted).cloned().collect();
        opener.fetch_keys(&all);
        let (mut opened, mut faults) = (Vec::new(), Report::default());
        for config in &self.0 {
            let opener = Opener { mac: Mac::in_force(users_mac, config.mac), ..opener };
            opened.extend(faults.collect(opener.open_all(&config.encrypted)).unwrap_or_default());
        }
        faults.or_ok(opened)
    }
}
