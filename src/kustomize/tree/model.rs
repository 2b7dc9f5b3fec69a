//! Describes what a walk found. A [`Tree`] never changes once its render has begun.

use std::path::{Path, PathBuf};

use super::fields::Fields;
use super::function::{Function, Listing};
use super::remote::Repository;
use super::sources::{FileId, SourceFiles};
use crate::base::loader::Loader;
use crate::yaml::Node;

/// Where a walk begins.
#[derive(Clone, Debug)]
pub enum Start {
    /// What `kustomize build` takes: a folder, or a remote base. A folder needs no kustomization of its own.
    Target(PathBuf),
    /// A kustomization that stands in for the one in `folder`.
    Kustomization { folder: PathBuf, kustomization: Node },
}

#[derive(Debug)]
pub struct Tree {
    pub start: Start,
    /// The loader that read the local files.
    pub loader: Loader,
    pub files: SourceFiles,
    pub checkouts: Vec<Checkout>,
    /// In the order in which kustomize applies them, so a kustomization comes after those that it builds on.
    pub layers: Vec<Layer>,
    pub functions: Vec<Function>,
    /// Whether the walk passed over a remote base or file, since it had no way to fetch it.
    pub has_skipped_remotes: bool,
    /// A walk sets this to [`Decryption::Everywhere`].
    pub decryption: Decryption,
    /// Where in `layers` the top kustomization is.
    pub(super) top: usize,
}

/// Which of a tree's ciphertext a render opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decryption {
    Everywhere,
    /// As Flux does before a build. A generator's file stays encrypted unless its key names its format, and so does a
    /// file inside a manifest. With a provider, a `SopsSecret` is decrypted like any other resource.
    AsFlux {
        has_provider: bool,
    },
}

/// A kustomization, or the config of a built-in plugin.
#[derive(Debug)]
pub struct Layer {
    /// The folder at which the layer's paths start.
    pub folder: PathBuf,
    pub file: FileId,
    pub fields: Fields,
    /// The folders under `resources` and `bases`.
    pub bases: Vec<Child>,
    pub components: Vec<Child>,
}

#[derive(Debug)]
pub struct Child {
    /// The entry as the kustomization writes it.
    pub entry: String,
    pub folder: PathBuf,
}

/// A remote repository that the walk fetched.
#[derive(Debug)]
pub struct Checkout {
    pub repository: Repository,
    /// The temporary folder that holds it.
    pub root: PathBuf,
    pub loader: Loader,
}

impl Checkout {
    pub(super) fn loader_for<'a>(checkouts: &'a [Self], path: &Path) -> Option<&'a Loader> {
        checkouts.iter().find(|checkout| path.starts_with(&checkout.root)).map(|checkout| &checkout.loader)
    }
}

impl Tree {
    /// The kustomization at which the walk began.
    pub fn top(&self) -> &Layer {
        &self.layers[self.top]
    }

    pub fn kustomization_in(&self, folder: &Path) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.folder == folder && !layer.fields.is_built_in)
    }

    /// The loader for the files that a config in `folder` names. In a remote base, it reads only that repository.
    pub fn loader_for(&self, folder: &Path) -> &Loader {
        Checkout::loader_for(&self.checkouts, folder).unwrap_or(&self.loader)
    }

    pub fn is_remote(&self, path: &Path) -> bool {
        Checkout::loader_for(&self.checkouts, path).is_some()
    }

    /// Whether any kustomization or config holds decrypted values.
    pub fn has_secret_settings(&self) -> bool {
        self.files.all().iter().any(|file| file.has_secret_settings)
    }

    /// Whether any kustomization lists a function or plugin that is not unsops.
    pub fn has_other_functions(&self) -> bool {
        self.functions.iter().any(|function| !Function::is_ours(&function.config))
    }

    /// Where the kustomization in `folder` lists the transformer `config`.
    ///
    /// A folder of configs may have renamed it, so without a namesake this is that kustomization's last `Decrypt`.
    pub fn transformer(&self, folder: &Path, config: &Node) -> Option<&Function> {
        let mut transformers = self.functions.iter().filter(|function| {
            function.folder == folder
                && function.listing != Listing::Generators
                && Function::is_decrypt(&function.config)
        });
        transformers.clone().find(|function| function.is(folder, config)).or_else(|| transformers.next_back())
    }

    /// Whether the kustomization in `folder` lists `config`, and never under `generators`.
    pub fn lists_as_transformer(&self, folder: &Path, config: &Node) -> bool {
        let same = self.functions.iter().filter(|function| function.is(folder, config));
        let listings: Vec<Listing> = same.map(|function| function.listing).collect();
        Function::is_decrypt(config) && !listings.is_empty() && !listings.contains(&Listing::Generators)
    }

    /// The layers and functions that kustomize applies before `function`, which is one of this tree's. Without one, all
    /// of them count.
    pub fn before(&self, function: Option<&Function>) -> (&[Layer], &[Function]) {
        let Some(function) = function else { return (&self.layers, &self.functions) };
        let position = self.functions.element_offset(function).unwrap_or(self.functions.len());
        (&self.layers[..function.layers_before], &self.functions[..position])
    }

    /// As [`Self::before`], for a transformer that the top kustomization lists under the name of `config`.
    pub fn before_top_transformer(&self, config: Option<&Node>) -> (&[Layer], &[Function]) {
        self.before(self.functions.iter().find(|function| {
            function.listing == Listing::Transformers
                && config.is_some_and(|config| function.is(&self.top().folder, config))
        }))
    }
}
