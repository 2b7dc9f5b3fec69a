//! Reads the files that a config names, within the config's folder, and decrypts them together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::model::{Config, Dialect};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files::{self, TotalSize};
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::krm::Resource;
use crate::kustomize::generate::{Inputs, key_and_path};
use crate::kustomize::plaintext;
use crate::sops::{Decrypted, EncryptedFile, Mac, Opener};
use crate::yaml::Node;

/// Resources in plaintext, and the encrypted files that they were made from.
pub struct Resources {
    pub documents: Vec<Node>,
    pub sources: Vec<Arc<Decrypted>>,
}

/// Gives what `unsops build` prints for a folder, under the `mac` of the config that lists the folder.
pub type RenderFolder<'a> = dyn Fn(&Path, &Loader, Option<Mac>) -> Result<Resources> + 'a;

/// What a config uses a file for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// As resources or as a patch.
    Manifests,
    GeneratorInput,
}

/// A config's files. The maps go by the path that the config writes, or by the place of an inline patch.
pub struct ConfigFiles<'a> {
    config: &'a Config,
    plain: BTreeMap<String, PlainFile>,
    encrypted: BTreeMap<String, Arc<EncryptedFile>>,
    /// The real path of each folder under `resources`.
    folders: BTreeMap<String, PathBuf>,
    loader: Loader,
    real_paths: Vec<(PathBuf, Use)>,
    size: TotalSize,
}

struct PlainFile {
    name: String,
    bytes: SecretBytes,
}

impl Config {
    /// Reads the files, whose paths start at `folder`.
    pub fn read_files(&self, folder: &Path, loader: &Loader) -> Result<ConfigFiles<'_>> {
        let (plain, encrypted, folders, real_paths, size) = Default::default();
        let mut files =
            ConfigFiles { config: self, plain, encrypted, folders, loader: loader.clone(), real_paths, size };
        let mut faults = Report::default();
        for (path, used_as) in self.paths(&mut faults) {
            faults.collect(files.read(path, used_as, folder, loader));
        }
        for (index, entry) in self.patches.iter().enumerate() {
            if let Some(text) = &entry.patch {
                let name = self.patch_source(index);
                faults.collect(files.add(&name, &name, text.expose().as_bytes().to_vec(), Use::Manifests));
            }
        }
        faults.or_ok(files)
    }

    /// The key under which the patch at `index` is stored: its path, or its place in the config.
    pub(super) fn patch_source(&self, index: usize) -> String {
        match &self.patches[index].path {
            Some(path) => path.clone(),
            None => format!("{}: patches[{index}]", self.title.as_deref().unwrap_or_default()),
        }
    }

    fn paths(&self, faults: &mut Report) -> Vec<(&str, Use)> {
        let manifests = self.resources.iter().chain(self.patches.iter().flat_map(|patch| &patch.path));
        let (mut envs, mut keyed_files) = (Vec::new(), Vec::new());
        for (_, generator) in &self.generators {
            envs.extend(generator.env_paths());
            keyed_files.extend(&generator.files);
        }
        for secret in &self.secrets_from {
            envs.extend(secret.envs.iter().map(String::as_str));
            keyed_files.extend(secret.files.iter().chain(&secret.binary_files));
        }
        let files =
            keyed_files.into_iter().filter_map(|source| Some(faults.collect(key_and_path(source))?.1));
        let inputs = envs.into_iter().chain(files).map(|path| (path, Use::GeneratorInput));
        manifests.map(|path| (path.as_str(), Use::Manifests)).chain(inputs).collect()
    }
}

impl<'a> ConfigFiles<'a> {
    pub fn encrypted(&self) -> Vec<Arc<EncryptedFile>> {
        self.encrypted.values().cloned().collect()
    }

    pub fn real_paths(&self) -> impl Iterator<Item = &Path> {
        self.real_paths.iter().map(|(path, _)| path.as_path())
    }

    /// The real paths of the config's resources and patches.
    pub fn manifest_paths(&self) -> impl Iterator<Item = &Path> {
        self.real_paths
            .iter()
            .filter(|(_, used_as)| *used_as == Use::Manifests)
            .map(|(path, _)| path.as_path())
    }

    pub fn has_folders(&self) -> bool {
        !self.folders.is_empty()
    }

    /// Decrypts the files, and renders the folders.
    pub fn open(self, opener: Opener<'a>, render_folder: &RenderFolder<'_>) -> Result<OpenConfig<'a>> {
        let decrypted = opener.open_all(&self.encrypted())?;
        let decrypted = self.encrypted.into_keys().zip(decrypted).collect();
        let (mut folders, mut faults) = (BTreeMap::new(), Report::default());
        for (path, real) in self.folders {
            folders.extend(
                faults
                    .collect(render_folder(&real, &self.loader, self.config.mac))
                    .map(|resources| (path, resources)),
            );
        }
        faults.or_ok(OpenConfig { config: self.config, opener, plain: self.plain, decrypted, folders })
    }

    fn read(&mut self, path: &str, used_as: Use, folder: &Path, loader: &Loader) -> Result<()> {
        let written = files::clean(&folder.join(path));
        let real = loader.resolve(&written)?;
        // As for kustomize, a folder may lie anywhere, since its own kustomization confines its files.
        if real.is_dir()
            && self.config.dialect == Dialect::Decrypt
            && self.config.resources.iter().any(|entry| entry == path)
        {
            self.folders.insert(path.to_owned(), real);
            return Ok(());
        }
        if loader.boundary().is_none() && self.config.dialect == Dialect::Decrypt {
            let fix = "move the file below that folder, or set UNSOPS_ROOT to a folder that holds both";
            loader.confine(&written, &real, folder, fix)?;
        }
        let name = loader.name(&written);
        self.add(path, &name, loader.read(&real)?, used_as)?;
        if self.config.dialect == Dialect::Ksops && self.plain.contains_key(path) {
            let cause = "this file has no sops metadata, and a ksops config takes only encrypted files";
            return Diagnostic::error(Code::NotEncrypted, cause)
                .file(name)
                .fix("encrypt it with `sops encrypt --in-place`")
                .refuse();
        }
        self.real_paths.push((real, used_as));
        Ok(())
    }

    fn add(&mut self, path: &str, name: &str, bytes: Vec<u8>, used_as: Use) -> Result<()> {
        // A file that is named twice counts twice, since each use becomes output.
        self.size.add(name, &bytes)?;
        let may_opt_out = used_as == Use::Manifests && self.config.dialect == Dialect::Decrypt;
        if let Some(file) =
            EncryptedFile::parse_except(name, &bytes, &|document| may_opt_out && document.is_opted_out())?
        {
            self.encrypted.insert(path.to_owned(), Arc::new(file));
        } else {
            self.plain.insert(path.to_owned(), PlainFile { name: name.to_owned(), bytes: bytes.into() });
        }
        Ok(())
    }
}

/// A config whose files are all at hand in plaintext.
pub struct OpenConfig<'a> {
    pub(super) config: &'a Config,
    pub(super) opener: Opener<'a>,
    plain: BTreeMap<String, PlainFile>,
    decrypted: BTreeMap<String, Arc<Decrypted>>,
    folders: BTreeMap<String, Resources>,
}

impl OpenConfig<'_> {
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Decrypted>> {
        self.decrypted.values().chain(self.folders.values().flat_map(|folder| &folder.sources))
    }

    /// The file at `path`, if it is encrypted.
    pub(super) fn source(&self, path: &str) -> Option<&Decrypted> {
        self.decrypted.get(path).map(Arc::as_ref)
    }

    /// What messages call the file at `path`.
    pub(super) fn name<'p>(&'p self, path: &'p str) -> &'p str {
        match self.source(path) {
            Some(source) => &source.file().name,
            None => self.plain.get(path).map_or(path, |plain| &plain.name),
        }
    }

    pub(super) fn manifests(&self, path: &str) -> Result<Vec<Node>> {
        if let Some(folder) = self.folders.get(path) {
            return Ok(folder.documents.clone());
        }
        let mut documents = match self.source(path) {
            Some(source) => plaintext::manifests(source, self.opener.warnings)?,
            None => plaintext::parse_manifests(self.plain(path).expose())
                .map_err(|faults| faults.in_file(self.name(path)))?,
        };
        // A patch that replaces a value keeps its quotes.
        documents.iter_mut().for_each(Node::keep_quotes);
        Ok(documents)
    }

    fn plain(&self, path: &str) -> SecretBytes {
        self.plain.get(path).map(|plain| plain.bytes.clone()).unwrap_or_default()
    }
}

impl Inputs for OpenConfig<'_> {
    fn file(&self, path: &str, key: &str) -> SecretBytes {
        match self.source(path) {
            Some(source) => plaintext::embedded(source, key, self.opener.warnings),
            None => self.plain(path),
        }
    }

    fn env(&self, path: &str) -> Result<SecretBytes> {
        match (self.source(path), self.config.dialect) {
            (Some(source), Dialect::Ksops) => plaintext::ksops_dotenv(source, self.opener.warnings),
            (Some(source), _) => plaintext::dotenv(source, self.opener.warnings),
            (None, _) => Ok(self.plain(path)),
        }
    }

    fn shows_key(&self, path: &str, key: &str) -> bool {
        self.source(path).is_none_or(|source| source.file().shows_key(key))
    }
}
