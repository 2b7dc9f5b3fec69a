//! Runs the function under `kustomize build`, as a generator or as a transformer.

mod build;
mod call;
mod replay;
mod route;
mod transformer;

pub use build::walk;

use self::build::Build;
use self::call::{Opened, Transformer};
use super::request::{Request, prepare};
use crate::base::diagnostic::{Report, Result};
use crate::commands::Context;
use crate::krm::annotation;
use crate::kustomize::tree::{Depth, EncryptedFiles, Tree, has_kustomization};
use crate::render::config::{Call, Item, Site, Stage};
use crate::yaml::Node;

/// Walks the tree if `input` looks like a transformer's, so that the walk need not wait until the input is parsed.
pub fn walk_ahead(input: &[u8], context: &Context) -> Option<Result<Tree>> {
    memchr::memmem::find(input, annotation::KUSTOMIZE_ID.as_bytes())?;
    let walked = walk_own_folder(context)?;
    // The tree keeps the parsed files for later, and their faults too.
    let _ = walked.as_ref().map(EncryptedFiles::find);
    Some(walked)
}

/// Walks the kustomization that lists the function, if there is one.
fn walk_own_folder(context: &Context) -> Option<Result<Tree>> {
    let folder = context.loader.working_dir();
    has_kustomization(folder).then(|| walk(folder, Depth::Everything, context))
}

pub fn generate(request: Request<'_>) -> Result<Vec<Item>> {
    if !has_kustomization(request.folder()) {
        return request.carry_out_without_sources(Vec::new(), Stage::Generator);
    }
    let (config, build) = (request.read_config()?, Build::new(request));
    let files = config.read_files(request.folder(), &request.context.loader)?;
    let config = request.open(files, request.context.opener(config.mac))?;
    build.refuse_uncovered_files(None)?;
    config.carry_out(Call {
        items: Vec::new(),
        sources: Vec::new(),
        holds_ciphertext: true,
        stage: Stage::Generator,
        whole_build: Some(&|| build.tree()),
    })
}

/// `walked` is what [`walk_ahead`] gave, if it was called.
pub fn transform(items: Vec<Node>, walked: Option<Result<Tree>>, request: Request<'_>) -> Result<Vec<Item>> {
    let Some(walked) = walked.or_else(|| walk_own_folder(request.context)) else {
        return request.carry_out_without_sources(items, Stage::Transformer(None));
    };
    let (config, build) = (request.read_config()?, Build::new(request));
    let opener = request.context.opener(config.mac);
    let files = config.read_files(request.folder(), &request.context.loader)?;
    let opened = Transformer { request, opener, items: &items }.open(walked);
    let (Opened { tree, sources, replayed }, config) = Report::both(opened, request.open(files, opener))?;

    let (is_whole_build, is_replayed) = (build.is_whole_build(&tree), replayed.is_some());
    // Without a host, a second walk would find only what this one has.
    let whole_build = Some(&tree).filter(|_| is_whole_build || (request.host().is_none() && !is_replayed));
    build.refuse_uncovered_files(whole_build)?;
    let no_config = Node::null();
    let site = Site {
        tree: &tree,
        folder: request.folder(),
        config: request.config.unwrap_or(&no_config),
        is_whole_build,
    };
    let mut items = config.carry_out(Call {
        items: prepare(replayed.unwrap_or(items), &sources, opener),
        sources,
        holds_ciphertext: true,
        stage: Stage::Transformer(Some(site)),
        whole_build: Some(&|| whole_build.map_or_else(|| build.tree(), Ok)),
    })?;
    if is_replayed {
        items.iter_mut().for_each(Item::mark_changed);
    }
    Ok(items)
}
