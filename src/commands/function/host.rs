//! Works out who is running the function. No host says so, but each leaves its marks on the items.

use super::kpt::package::Package;
use super::kpt::write_guard::path_of;
use super::kustomize::walk;
use super::parent::Parent;
use crate::base::diagnostic::Result;
use crate::commands::Context;
use crate::krm::{Resource, annotation};
use crate::kustomize::tree::{Depth, Function, has_kustomization};
use crate::render::config::Stage;
use crate::yaml::Node;

#[derive(Debug, PartialEq, Eq)]
pub enum Host {
    /// kustomize, under `generators:`.
    Generator,
    /// kustomize, under `transformers:`.
    Transformer,
    /// kpt, or `kustomize fn run`.
    Package(Package),
    /// A `ResourceList` from somewhere else.
    Unknown,
}

impl Host {
    pub fn detect(items: &[Node], config: Option<&Node>, parent: &Parent, context: &Context) -> Result<Self> {
        if parent.fn_command().is_some() {
            return Package::find(items, parent, context).map(Self::Package);
        }
        // A manifest can forge kpt's annotations, but it cannot keep kustomize from adding this one.
        if items.iter().any(|item| item.annotation(annotation::KUSTOMIZE_ID).is_some()) {
            return Ok(Self::Transformer);
        }
        if let Some(config) = config
            && Function::is_ours(config)
            && Stage::may_be_generator(items, config)
        {
            return Ok(if is_listed_as_transformer(config, context) {
                Self::Transformer
            } else {
                Self::Generator
            });
        }
        if items.iter().any(|item| path_of(item).is_some()) {
            return Package::find(items, parent, context).map(Self::Package);
        }
        Ok(if has_kustomization(context.loader.working_dir()) { Self::Transformer } else { Self::Unknown })
    }

    /// Whether the host may write the result to files. `kustomize build` strips the guard, so in doubt this says yes.
    pub fn may_write_files(&self, items: &[Node]) -> bool {
        // kpt can send no items at all, and then only its command line tells it from kustomize.
        let is_in_doubt = items.is_empty() && !cfg!(target_os = "linux");
        matches!(self, Self::Package(_)) || is_in_doubt || items.iter().any(|item| path_of(item).is_some())
    }
}

fn is_listed_as_transformer(config: &Node, context: &Context) -> bool {
    let folder = context.loader.working_dir();
    Function::is_decrypt(config)
        && has_kustomization(folder)
        && walk(folder, Depth::TopOnly, context).is_ok_and(|tree| tree.lists_as_transformer(folder, config))
}
