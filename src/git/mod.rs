//! Runs git: for the revisions of the user's repository, and to fetch remote ones.

pub mod address;
pub mod checkouts;
pub mod clone;
pub mod export;
pub mod merge;
pub mod refs;
pub mod repository;
pub mod snapshot;

mod program;
mod remote;
mod submodules;
mod uncommitted;
