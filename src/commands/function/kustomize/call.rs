//! Describes one call of the function under `transformers`, and the plaintext that is found for it.

use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::Result;
use crate::commands::Context;
use crate::commands::function::request::Request;
use crate::kustomize::tree::{Depth, Start, Tree, Walker};
use crate::sops::{Decrypted, Opener};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Transformer<'a> {
    pub request: Request<'a>,
    pub opener: Opener<'a>,
    pub items: &'a [Node],
}

pub struct Opened {
    /// A tree that holds the function's kustomization, and all the sources of its input.
    pub tree: Tree,
    /// The files that the items came from, decrypted and verified.
    pub sources: Vec<Arc<Decrypted>>,
    /// What is to take the place of the host's items, after a replay.
    pub replayed: Option<Vec<Node>>,
}

/// Walks the local files below `folder`. This needs no key, and fetches nothing.
pub fn walk(folder: &Path, depth: Depth, context: &Context) -> Result<Tree> {
    // kustomize has applied its load restrictor, or the function would not be running.
    Walker::local(&context.loader, context.keyless_opener(), depth).walk(Start::Target(folder.to_owned()))
}
