//! Finds the creation rule of `.sops.yaml` that says how sops encrypts a file.
//!
//! sops meets faults in three steps, and so does this module. A field of the wrong type spoils the whole file
//! ([`types`]). A bad `path_regex` concerns only the paths that no earlier rule matches. Any other fault concerns only
//! the paths that its own rule matches ([`rule`], [`master_keys`]).

mod master_keys;
mod rule;
mod types;

pub use rule::CreationRule;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::rule::ListedRule;
use crate::base::diagnostic::Result;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::loader::Loader;
use crate::base::parallel::OnceMap;
use crate::yaml::{self, Node};

pub const FILE_NAME: &str = ".sops.yaml";

/// Finds the rule for a file in `SOPS_CONFIG`, or else in the nearest `.sops.yaml` above the file. Each is read once.
pub struct CreationRules<'a> {
    loader: &'a Loader,
    /// The file that `SOPS_CONFIG` names.
    named: Option<Arc<ConfigFile>>,
    by_folder: OnceMap<PathBuf, Option<Result<Arc<ConfigFile>>>>,
}

struct ConfigFile {
    path: PathBuf,
    /// `None` if the file has no `creation_rules`. Unlike an empty list, that is as good as no file to sops.
    rules: Option<Vec<ListedRule>>,
}

impl<'a> CreationRules<'a> {
    pub fn new(loader: &'a Loader, environment: &Environment) -> Result<Self> {
        let named = environment.path("SOPS_CONFIG").map(|path| read_named(&path, loader)).transpose()?;
        Ok(Self { loader, named, by_folder: OnceMap::default() })
    }

    pub fn find(&self, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        self.find_in(path.parent().unwrap_or(path), path)
    }

    /// The rule that sops would take if it ran in `folder`, or failing that, the rule nearest to `path`.
    pub fn find_from(&self, folder: &Path, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        for folder in [folder, path.parent().unwrap_or(path), self.loader.working_dir()] {
            if let Some(rule) = self.find_in(folder, path)? {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }

    /// The file in which a rule for `path` belongs, and the path that the rule would have to match.
    pub fn place_for_rule(&self, folder: &Path, path: &Path) -> (PathBuf, PathBuf) {
        let named = self.named.as_ref().map(|config| config.path.clone());
        let existing = folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file());
        let file = named.or(existing).unwrap_or_else(|| self.loader.working_dir().join(FILE_NAME));
        let relative =
            file.parent().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path).to_owned();
        (file, relative)
    }

    /// Whether sops, in the working folder, reads the file that holds `rule`. It never looks beside the file to encrypt.
    pub fn sops_finds(&self, rule: &CreationRule) -> bool {
        matches!(self.seen_from(self.loader.working_dir()), Some(Ok(config)) if config.path == rule.file())
    }

    /// Whether sops, in the working folder, finds rules but no sound one for `path`. It then refuses even to rotate.
    pub fn would_stop_sops(&self, path: &Path) -> bool {
        match self.seen_from(self.loader.working_dir()) {
            None => false,
            Some(Err(_)) => true,
            Some(Ok(config)) => match config.find(path) {
                Ok(Some(rule)) => rule.names_keys() && rule.keys().is_err(),
                Ok(None) => config.rules.is_some(),
                Err(_) => true,
            },
        }
    }

    fn find_in(&self, folder: &Path, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        match self.seen_from(folder) {
            Some(config) => config?.find(path),
            None => Ok(None),
        }
    }

    fn seen_from(&self, folder: &Path) -> Option<Result<Arc<ConfigFile>>> {
        if let Some(config) = &self.named {
            return Some(Ok(Arc::clone(config)));
        }
        let mut folders = folder.ancestors().filter(|folder| self.loader.may_read(folder));
        folders.find_map(|folder| self.by_folder.get_or_init(folder.to_owned(), || self.read(folder)))
    }

    /// The `.sops.yaml` in `folder`, if there is one.
    fn read(&self, folder: &Path) -> Option<Result<Arc<ConfigFile>>> {
        let path = folder.join(FILE_NAME);
        if !path.is_file() {
            return None;
        }
        let name = self.loader.name(&path);
        let bytes = self.loader.resolve(&path).and_then(|real| self.loader.read(&real));
        let config = bytes.and_then(|bytes| ConfigFile::parse(&bytes, &name, path));
        Some(config.map_err(|faults| faults.in_file(&name)))
    }
}

/// The environment is trusted, so its file may lie outside UNSOPS_ROOT, or be a device such as /dev/null.
fn read_named(path: &Path, loader: &Loader) -> Result<Arc<ConfigFile>> {
    let path = loader.working_dir().join(path);
    let bytes = File::open(&path)
        .and_then(|file| files::read_capped(file, files::MAX_FILE_BYTES))
        .map_err(|error| loader.unreadable(&path, &error).fix("correct SOPS_CONFIG, which names it"))?;
    let name = loader.name(&path);
    // Rules are matched against real paths, so the folder must be one too.
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
    ConfigFile::parse(&bytes, &name, folder.join(path.file_name().unwrap_or_default()))
        .map_err(|faults| faults.in_file(&name))
}

impl ConfigFile {
    fn parse(bytes: &[u8], name: &str, path: PathBuf) -> Result<Arc<Self>> {
        let mut root = yaml::parse(&files::text(bytes)?)?.into_iter().next().unwrap_or_else(Node::null);
        root.resolve_merge_keys();
        types::check(&root)?;
        let indent = root.at(&["stores", "yaml", "indent"]).and_then(types::integer).unwrap_or(0);
        let rules = root.get("creation_rules").is_some_and(Node::is_list).then(|| {
            types::items(&root, "creation_rules")
                .map(|rule| ListedRule::read(rule, name, &path, indent))
                .collect()
        });
        Ok(Arc::new(Self { path, rules }))
    }

    fn find(&self, path: &Path) -> Result<Option<Arc<CreationRule>>> {
        for listed in self.rules.iter().flatten() {
            if let Some(rule) = listed.for_path(path)? {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }
}
