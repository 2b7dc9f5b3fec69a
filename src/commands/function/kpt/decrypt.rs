//! `kind: Decrypt` on a package: gives the next mutator plaintext, with every comment that can be read without a key.

use super::package::Package;
use super::pipeline;
use super::twin::Caller;
use crate::base::diagnostic::{Report, Result};
use crate::commands::Context;
use crate::commands::function::request::{Request, prepare};
use crate::krm::{ItemTexts, Resource, annotation};
use crate::render::config::{Call, Item, Stage};
use crate::sops::{Mode, Opener, Token};
use crate::yaml::Node;

pub fn run(
    items: Vec<Node>,
    texts: &ItemTexts<'_>,
    package: &Package,
    request: Request<'_>,
) -> Result<Vec<Item>> {
    if Caller::of(request.parent).is_none() {
        return decrypt(items, texts, package, request);
    }
    let Context { environment, supervisor, loader, mac, .. } = request.context;
    let context = &Context::new(environment.clone(), supervisor.clone(), loader.clone(), Mode::Twin, *mac);
    decrypt(items, texts, package, Request { context, renderer: &context.renderer(), ..request })
}

fn decrypt(
    items: Vec<Node>,
    texts: &ItemTexts<'_>,
    package: &Package,
    request: Request<'_>,
) -> Result<Vec<Item>> {
    let loader = &request.context.loader;
    let config = request.read_config()?;
    let opener = request.context.opener(config.mac);
    let files = config.read_files(package.root.as_deref().unwrap_or(request.folder()), loader)?;

    let mut items: Vec<Node> = items.into_iter().map(|item| with_readable_comments(item, texts)).collect();
    package.remove_items_from(&files.manifest_paths().collect(), &mut items);
    if config.adds_resources() {
        package.remove_generated(&mut items);
    }
    let sources = package.encrypted_files(&items, loader).and_then(|encrypted| opener.open_all(&encrypted));
    let (sources, config) = Report::both(sources, request.open(files, opener))?;
    if let Some(root) = package.root.as_ref().filter(|_| package.is_annotated && !sources.is_empty()) {
        pipeline::check_configs(&items, root, &sources, loader)?;
    }
    let items = match Caller::of(request.parent) {
        Some(caller) => {
            caller.report_opened(sources.iter().chain(config.sources()))?;
            // Redaction leaves out a resource whose kind or name is encrypted. The twin keeps it, as plaintext does, to
            // show which keys the mutators add to it.
            prepare(items, &sources, Opener { mode: Mode::Plaintext, ..opener })
        }
        None => prepare(items, &sources, opener),
    };
    config.carry_out(Call {
        items,
        sources,
        holds_ciphertext: true,
        stage: Stage::Standalone,
        whole_build: None,
    })
}

/// `item` with its quotes, and with the comments of its text that are not encrypted.
///
/// The host copies the comments of each input item to the output item that has the same ids, and so would put the
/// encrypted ones back. An item that has any therefore loses its ids.
fn with_readable_comments(item: Node, texts: &ItemTexts<'_>) -> Node {
    let has_encrypted_comment = texts.of(&item).is_some_and(|text| text.contains("#ENC["));
    let mut item = texts.with_comments(&item).unwrap_or(item);
    if has_encrypted_comment && !item.is_opted_out() {
        item.retain_comments(&|comment| Token::parse(comment).is_none());
        item.remove_annotations(|name| annotation::IDS.contains(&name));
    }
    item.keep_quotes();
    item
}
