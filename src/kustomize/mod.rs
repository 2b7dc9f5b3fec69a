//! What kustomize does, as data: the files that a tree reaches, patches and generators.

pub mod edit;
pub mod generate;
pub mod order;
pub mod patch;
pub mod plaintext;
pub mod redact;
pub mod scan;
pub mod tree;
