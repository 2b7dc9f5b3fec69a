//! Reads, merges and sets the values of a release.

pub mod integers;
pub mod set;
