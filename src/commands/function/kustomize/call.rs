//! Describes one call of the function under `transformers`, and the plaintext that is found for it.

use std::sync::Arc;

use crate::commands::function::request::Request;
use crate::kustomize::tree::Tree;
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
