//! Holds what an Application's sources or a set's generators give, and a record of all that went into it.

use std::path::Path;
use std::sync::Arc;

use super::repositories::checkout::Checkout;
use super::repositories::locator::Locator;
use super::spec::definition::Definition;
use crate::base::diagnostic::{Report, Result};
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::cluster::{Inputs, Reading, Run};
use crate::kustomize::tree::without_credentials;
use crate::secrecy::pieces::placeholders_below;
use crate::sops::{Decrypted, EncryptedFile, Opener};
use crate::yaml::Node;

const SPEC: &str = "its spec";
const FETCHED: &str = "what it fetches";

pub struct Product {
    /// For a set, these are its Applications. The controller has added nothing to them yet.
    pub objects: Result<Vec<Arc<Node>>>,
    pub warnings: Report,
    pub record: Record,
}

#[derive(Default)]
pub struct Record {
    pub inputs: Inputs,
    /// Each path and address that it has been told to read. A secret among them can show in the name of a file.
    pub paths: Vec<String>,
    /// The address of a repository that is not at hand.
    pub absent_repository: Option<String>,
    /// Whether it takes its files from another revision of the user's repository than the working tree.
    pub reads_other_revision: bool,
    pub may_generate: bool,
    pub builds: Vec<BuildNeeds>,
}

/// What a run of kustomize needs `kustomize.buildOptions` to allow. Those may be known only after the run.
pub struct BuildNeeds {
    /// The version of kustomize that the source asks for.
    pub version: String,
    /// The name of a kustomization that has `helmCharts`.
    pub with_charts: Option<String>,
    /// The name of a file that lies outside the folder of the kustomization which lists it.
    pub outside_file: Option<String>,
}

/// Reads the files for one [`Product`], and keeps its record.
pub struct Reader<'a> {
    pub locator: Locator<'a>,
    /// This loader records the files that it reads.
    pub loader: Loader,
    pub warnings: Warnings,
    pub record: Record,
    /// The revision or content of each input that is not among the user's own files.
    fetched: Vec<Node>,
    checkouts: Vec<Arc<Checkout>>,
}

impl<'a> Reader<'a> {
    pub fn new(definition: &Definition, locator: Locator<'a>) -> Self {
        let (spec, mut record) = (definition.fields_for_objects(), Record::default());
        record.inputs.settings.insert(SPEC, spec.digest());
        record.inputs.uses_a_secret = !placeholders_below(&spec).is_empty();
        let loader = locator.job.run.loader.recording();
        Self {
            locator,
            loader,
            warnings: Warnings::verbose(),
            record,
            fetched: Vec::new(),
            checkouts: Vec::new(),
        }
    }

    pub fn run(&self) -> Run<'a> {
        self.locator.job.run
    }

    pub fn opener(&self) -> Opener<'_> {
        self.run().opener(&self.warnings)
    }

    /// Records how the search for the repository at `url` has ended.
    pub fn note_checkout(&mut self, url: &str, found: Result<Arc<Checkout>>) -> Result<Arc<Checkout>> {
        self.record.paths.push(url.to_owned());
        let checkout =
            found.inspect_err(|_| self.record.absent_repository = Some(without_credentials(url)))?;
        if checkout.fetched.is_some() {
            self.fetched.push(Node::string(format!("{:?} {}", checkout.revision, checkout.root.display())));
            self.record.reads_other_revision |= self.locator.is_this_repository(url);
        }
        self.checkouts.push(Arc::clone(&checkout));
        Ok(checkout)
    }

    pub fn note_download(&mut self, bytes: &[u8]) {
        self.fetched.push(Node::string(&*String::from_utf8_lossy(bytes)));
    }

    /// Reads the file at `path` as it is stored.
    pub fn read(&mut self, checkout: &Checkout, path: &Path, reading: Reading) -> Result<Vec<u8>> {
        let real = checkout.resolve(path, &self.loader)?;
        self.record.inputs.files.insert(self.loader.in_working_tree(&real), reading);
        self.loader.read(&real)
    }

    /// The `bytes` of the file called `name`. If they are encrypted, this is what `plaintext` makes of the opened file.
    pub fn open(
        &mut self,
        name: &str,
        bytes: Vec<u8>,
        plaintext: impl FnOnce(&Decrypted) -> SecretBytes,
    ) -> Result<SecretBytes> {
        let Some(file) = EncryptedFile::parse(name, &bytes)? else { return Ok(bytes.into()) };
        self.record.inputs.uses_a_secret = true;
        Ok(plaintext(&*self.opener().open(&Arc::new(file))?))
    }

    /// Reads a YAML file of settings, which may be encrypted.
    pub fn read_yaml(&mut self, checkout: &Checkout, path: &Path) -> Result<SecretBytes> {
        let bytes = self.read(checkout, path, Reading::Yaml)?;
        self.open(&self.loader.name(path), bytes, Decrypted::bytes)
    }

    pub fn finish(self, objects: Result<Vec<Node>>) -> Product {
        let Self { mut record, loader, warnings, fetched, checkouts, .. } = self;
        let (own, others): (Vec<_>, Vec<_>) =
            checkouts.iter().partition(|checkout| checkout.fetched.is_none());
        let inputs = &mut record.inputs;
        for path in loader.recorded() {
            inputs.files.entry(path).or_insert(Reading::Yaml);
        }
        // A revision stands for all the files of a fetched repository.
        inputs.files.retain(|path, _| !others.iter().any(|checkout| path.starts_with(&checkout.root)));
        inputs.settings.insert(FETCHED, Node::list(fetched).digest());
        if objects.is_ok() {
            inputs.own_folder = None;
        } else {
            inputs.wider_folder = own.first().map(|checkout| loader.in_working_tree(&checkout.root));
        }
        let objects = objects.map(|objects| objects.into_iter().map(Arc::new).collect());
        Product { objects, warnings: warnings.report(), record }
    }
}
