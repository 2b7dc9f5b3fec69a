//! The KRM function: takes resources from kustomize or kpt, and gives them back decrypted.

mod host;
mod kpt;
mod kustomize;
mod parent;

pub use parent::{HostBuild, Parent};

use std::path::Path;

use self::host::Host;
use self::kpt::{comments, encrypt, write_guard};
use self::kustomize::transformer::{self, Transformer};
use super::context::Context;
use crate::base::diagnostic::{Report, Result};
use crate::base::loader::Loader;
use crate::krm::{ItemTexts, ResourceList, annotation};
use crate::kustomize::tree::{Depth, EncryptedFiles, Tree, has_kustomization};
use crate::render::config::{Config, Item, Stage};
use crate::render::substitute::substitute;
use crate::render::{Options, redact};
use crate::sops::Mac;

pub struct Output {
    pub items: Vec<Item>,
    /// If this is false, the input can be handed back as it came.
    pub is_changed: bool,
}

/// Walks the tree if `input` looks like a transformer's, so that the walk need not wait until the input is parsed.
pub fn walk_ahead(input: &[u8], context: &Context) -> Option<Result<Tree>> {
    memchr::memmem::find(input, annotation::KUSTOMIZE_ID.as_bytes())?;
    let walked = walk(context)?;
    // The tree keeps the parsed files for later, and their faults too.
    let _ = walked.as_ref().map(EncryptedFiles::find);
    Some(walked)
}

/// Walks the kustomization that lists the function, if there is one.
fn walk(context: &Context) -> Option<Result<Tree>> {
    let folder = context.loader.working_dir();
    has_kustomization(folder).then(|| transformer::walk(folder, Depth::Everything, context))
}

/// `walked` is what [`walk_ahead`] gave, if it was called.
pub fn run(
    list: ResourceList,
    texts: &ItemTexts<'_>,
    walked: Option<Result<Tree>>,
    parent: &Parent,
    context: &Context,
) -> Result<Output> {
    let ResourceList { mut items, function_config } = list;
    let renderer = context.renderer();
    let render_folder = |folder: &Path, loader: &Loader, mac: Option<Mac>| {
        let options = Options { mac: context.mac.or(mac), ..parent::options(parent.build.as_ref(), context) };
        renderer.render_folder(folder, loader, &options, &context.warnings)
    };
    let host = Host::detect(&items, function_config.as_ref(), parent, context);
    if let (Ok(Host::Package(package)), Some(config)) = (&host, &function_config)
        && Config::is_encrypt(config)
    {
        Config::check_encrypt(config)?;
        return Ok(Output {
            items: encrypt::run(items, texts, package, &render_folder, context)?,
            is_changed: true,
        });
    }
    let config = function_config.as_ref().map(Config::read).transpose()?.unwrap_or_default();
    let (host, opener) = (host?, context.opener(config.mac));
    let (may_write_files, count_given) = (host.may_write_files(&items), items.len());
    let config_files = config.read_files(host.folder(context), &context.loader)?;

    let (mut tree, mut is_replayed) = (None, false);
    let sources = match &host {
        Host::Transformer => match walked.or_else(|| walk(context)) {
            Some(own) => {
                let (host, config) = (parent.build.as_ref(), function_config.as_ref());
                let transformer =
                    Transformer { context, renderer: &renderer, opener, host, config, items: &items };
                transformer.open(own).map(|opened| {
                    tree = Some(opened.tree);
                    if let Some(replayed) = opened.replayed {
                        (items, is_replayed) = (replayed, true);
                    }
                    opened.sources
                })
            }
            None => Ok(Vec::new()),
        },
        Host::Package(package) => {
            package.remove_items_from(&config_files.manifest_paths().collect(), &mut items);
            if config.adds_resources() {
                package.remove_generated(&mut items);
            }
            package.encrypted_files(&items, &context.loader).and_then(|files| opener.open_all(&files))
        }
        Host::Generator => {
            items.clear();
            Ok(Vec::new())
        }
        Host::Unknown => Ok(Vec::new()),
    };
    let (mut sources, config) = Report::both(sources, config_files.open(opener, &render_folder))?;

    redact::leave_out_unnamed(&mut items, &sources, opener);
    comments::detach_commented_lists(&mut items);
    if may_write_files {
        comments::detach_commented_files(&mut items, &sources);
    }
    let mut items = config.add_resources(items)?;
    sources.extend(config.sources().cloned());
    for index in substitute(items.iter_mut().map(|item| &mut item.node), &sources, opener)? {
        items[index].mark_changed();
    }
    if is_replayed {
        items.iter_mut().for_each(Item::mark_changed);
    }
    let stage = match (&host, &tree) {
        (Host::Generator, _) => Stage::Generator,
        (Host::Transformer, Some(tree)) => Stage::transformer_in(tree, context.loader.working_dir()),
        (Host::Transformer, None) => Stage::Transformer(None),
        (Host::Package(_) | Host::Unknown, _) => Stage::Standalone,
    };
    let mut items = config.generate_and_patch(items, stage)?;

    let is_changed = items.len() != count_given || items.iter().any(Item::is_changed);
    if may_write_files && is_changed {
        write_guard::apply(&mut items);
    }
    Ok(Output { items, is_changed })
}
