//! Reads Flux's objects, and the references between them.

pub mod applied;
pub mod fields;
pub mod installation;
pub mod kinds;
pub mod kustomization;
pub mod metadata;
pub mod objects;
pub mod operators;
pub mod reference;
