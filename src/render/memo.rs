//! Remembers renders by all that they read, so that equal inputs are rendered once.
//!
//! Two revisions of a repository have most of their trees in common, and so do two clusters, or a render and its twin.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

use super::config::ListedConfigs;
use super::job::Rendered;
use super::options::Options;
use crate::base::parallel::{OnceMap, lock};
use crate::kustomize::tree::{Origin, Tree};
use crate::sops::{DecryptCache, Mode};

#[derive(Default)]
pub struct Memo {
    renders: Mutex<HashMap<Key, Rendered>>,
    /// A thread holds the lock for some inputs while it renders them.
    locks: OnceMap<[u8; 32], Arc<Mutex<()>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// SHA-256 over the options, and over the path and bytes of each file.
    inputs: [u8; 32],
    valid_for: ValidFor,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ValidFor {
    /// The render gives the same output whatever takes the place of the tokens.
    AnyRender,
    Only {
        mode: Mode,
        is_twin: bool,
    },
}

impl Key {
    /// Returns `None` if the render may read files that are not known beforehand.
    pub fn of(tree: &Tree, options: &Options, cache: &DecryptCache) -> Option<Self> {
        let configs = known_configs(tree)?;
        let mut hasher = Sha256::new();
        let mut add = |label: &str, path: &Path, bytes: &[u8]| {
            let path =
                tree.loader.mounts.stable_path(path).unwrap_or_else(|| tree.loader.in_working_tree(path));
            for part in [label.as_bytes(), path.as_os_str().as_encoded_bytes(), bytes] {
                hasher.update(part.len().to_le_bytes());
                hasher.update(part);
            }
        };
        let settings = (&options.flags, options.mac, options.unmask, tree.decryption);
        add("top", &tree.top().folder, format!("{settings:?}").as_bytes());
        // The files of a chart come in the order in which the system lists them.
        let mut files: Vec<_> = tree.files.all().iter().collect();
        files.sort_by_key(|file| &file.path);
        for file in files {
            add("file", &file.path, &file.bytes);
            add("name", &file.path, file.name.as_bytes());
            for config in file.settings.iter().filter(|_| file.origin == Origin::RenderedConfigs) {
                add("config", &file.path, &config.digest());
            }
        }
        for link in tree.files.linked_paths() {
            let target = tree.loader.in_working_tree(&link.canonicalize().ok()?);
            add("link", link, target.as_os_str().as_encoded_bytes());
        }
        for path in configs.paths() {
            add("input of a config", path, &tree.loader_for(path).read(path).ok()?);
        }
        Some(Self {
            inputs: hasher.finalize().into(),
            valid_for: ValidFor::Only { mode: options.mode, is_twin: cache.is_for_twin() },
        })
    }
}

impl Memo {
    /// Runs `work` while it holds a lock for each of `keys`. A thread that has had to wait finds its render in the memo.
    pub fn exclusively<T>(&self, keys: &[Option<Key>], work: impl FnOnce() -> T) -> T {
        // All threads lock in the same order, so none waits for another that waits for it.
        let inputs: BTreeSet<[u8; 32]> = keys.iter().flatten().map(|key| key.inputs).collect();
        let locks: Vec<_> =
            inputs.into_iter().map(|inputs| self.locks.get_or_init(inputs, Arc::default)).collect();
        let _held: Vec<_> = locks.iter().map(|mutex| lock(mutex)).collect();
        work()
    }

    pub fn get(&self, key: Key) -> Option<Rendered> {
        let renders = lock(&self.renders);
        renders.get(&key).or_else(|| renders.get(&Key { valid_for: ValidFor::AnyRender, ..key })).cloned()
    }

    pub fn add(&self, key: Key, tree: &Tree, rendered: &Rendered) {
        // A twin must make its own random values, or they would pass for public.
        let serves_twin = rendered.has_opened_nothing && is_repeatable(tree);
        let key = if serves_twin { Key { valid_for: ValidFor::AnyRender, ..key } } else { key };
        lock(&self.renders).insert(key, rendered.clone());
    }
}

/// Whether each render of `tree` is sure to give the same. A chart or another's function may make up a password.
pub fn is_repeatable(tree: &Tree) -> bool {
    known_configs(tree).is_some() && !tree.layers.iter().any(|layer| layer.fields.has_helm_charts())
}

/// Another's function may read any file, and a folder under a config's `resources` is walked only when it is rendered.
fn known_configs(tree: &Tree) -> Option<ListedConfigs> {
    ListedConfigs::read(tree).ok().filter(|configs| !tree.has_other_functions() && !configs.list_a_folder())
}
