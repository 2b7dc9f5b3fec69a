//! Describes what a walk may read, and whom it asks for what is not in a local file.

use std::path::{Path, PathBuf};

use super::remote::Repository;
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::sops::Opener;
use crate::yaml::Node;

/// Makes [`super::Tree`]s.
#[derive(Clone, Copy)]
pub struct Walker<'a> {
    pub loader: &'a Loader,
    /// Opens a kustomization or config that is itself encrypted.
    pub opener: Opener<'a>,
    pub depth: Depth,
    pub load_restrictor: LoadRestrictor,
    /// Without a resolver, the walk runs no program: it skips remote entries, and takes configs as they are stored.
    pub resolver: Option<&'a dyn Resolver>,
}

/// How much of a tree a walk reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Everything,
    /// The top kustomization with its own files and configs, but none of its bases and components.
    TopOnly,
    /// Everything, but only until the first `Decrypt` config has been met.
    UpToFirstDecrypt,
    /// The kustomization files alone, of all bases and components.
    Outline,
}

/// kustomize's `--load-restrictor`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadRestrictor {
    /// A kustomization's files must lie in or below its folder.
    #[default]
    RootOnly,
    None,
}

/// Does for a walk what needs git, the network or kustomize.
pub trait Resolver: Sync {
    /// Fetches a repository, and returns the folder that holds it.
    fn checkout(&self, repository: &Repository) -> Result<PathBuf>;
    fn check_out_submodules(&self, repository: &Repository) -> Result<()>;
    fn download(&self, address: &str) -> Result<Vec<u8>>;
    /// The resources that the kustomization in `folder` gives, for one that stands under `generators` or the like.
    fn render_configs(&self, folder: &Path, loader: &Loader) -> Result<Vec<Node>>;
}

impl<'a> Walker<'a> {
    /// A walker that looks at local files, wherever they lie.
    pub fn local(loader: &'a Loader, opener: Opener<'a>, depth: Depth) -> Self {
        Self { loader, opener, depth, load_restrictor: LoadRestrictor::None, resolver: None }
    }
}
