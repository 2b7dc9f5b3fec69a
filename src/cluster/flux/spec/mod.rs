//! Reads Flux's objects, and the references between them.

pub mod fields;
pub mod kustomization;
pub mod metadata;
pub mod objects;
pub mod reference;
