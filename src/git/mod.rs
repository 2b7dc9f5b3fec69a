//! Runs git.

pub mod export;
pub mod repository;
