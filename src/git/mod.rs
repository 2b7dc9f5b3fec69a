//! Runs git: for the revisions of the user's repository, and to fetch remote ones.

pub mod address;
pub mod checkouts;
pub mod export;
pub mod repository;

mod program;
mod submodules;
mod uncommitted;
