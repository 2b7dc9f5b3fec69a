//! Holds one module for each job that a user can ask for. No command imports another.

pub mod argocd_plugin;
pub mod build;
pub mod check;
pub mod cluster;
pub mod diff;
pub mod exec;
pub mod filter;
pub mod function;
pub mod install;
pub mod merge;
pub mod trace;

mod context;
mod request;

pub use context::Context;
pub use request::Request;
