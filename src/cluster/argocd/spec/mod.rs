//! Reads Argo CD's own kinds.

pub mod application;
pub mod definition;
pub mod fields;
pub mod merge_patch;
pub mod source;
