//! The KRM function: takes resources from kustomize or kpt, and gives them back decrypted.

mod host;
mod kpt;
mod kustomize;
mod parent;
mod request;

pub use kustomize::walk_ahead;
pub use parent::{FnCommand, HostBuild, HostRender, Parent};

use self::host::Host;
use self::kpt::write_guard;
use self::request::Request;
use super::context::Context;
use crate::base::diagnostic::Result;
use crate::krm::{ItemTexts, ResourceList};
use crate::kustomize::tree::Tree;
use crate::render::config::{Config, Item, Stage};

pub struct Output {
    pub items: Vec<Item>,
    /// If this is false, the input can be handed back as it came.
    pub is_changed: bool,
}

/// `walked` is what [`walk_ahead`] gave, if it was called.
pub fn run(
    list: ResourceList,
    texts: &ItemTexts<'_>,
    walked: Option<Result<Tree>>,
    parent: &Parent,
    context: &Context,
) -> Result<Output> {
    let ResourceList { items, function_config } = list;
    let request =
        Request { config: function_config.as_ref(), parent, renderer: &context.renderer(), context };
    let host = Host::detect(&items, request.config, parent, context)?;
    let (may_write_files, count_given) = (host.may_write_files(&items), items.len());
    let mut items = match host {
        Host::Package(package) if request.config.is_some_and(Config::is_encrypt) => {
            return Ok(Output {
                items: kpt::encrypt::run(items, texts, &package, request)?,
                is_changed: true,
            });
        }
        Host::Package(package) => kpt::decrypt::run(items, texts, &package, request)?,
        Host::Generator => kustomize::generate(request)?,
        Host::Transformer => kustomize::transform(items, walked, request)?,
        Host::Unknown => request.carry_out_without_sources(items, Stage::Standalone)?,
    };
    let is_changed = items.len() != count_given || items.iter().any(Item::is_changed);
    if may_write_files && is_changed {
        write_guard::apply(&mut items);
    }
    Ok(Output { items, is_changed })
}
