//! Lays out the mirror: a private copy of a tree, with a named pipe in place of each encrypted file.
//!
//! kustomize reads plaintext from the pipes, so its output is exact without unsops knowing what kustomize does.

mod folder;
mod helm;
mod plan;
mod plugins;
mod programs;
mod rewrite;
mod stand_in;

pub use folder::{Mirror, Placement};
pub use plan::{Plan, Schema};
pub use plugins::{check_configs, check_permission, is_last_step};
pub use programs::{DECRYPT_PLUGIN, KSOPS_PLUGIN, helm_link, plugin_home, set_up_programs};
