//! Turns encrypted sources into rendered resources.
//!
//! The [`Renderer`] runs the real kustomize on plaintext. [`substitute`] serves the cases in which a host has
//! already run on ciphertext.

pub mod callback;
pub mod config;
pub mod substitute;

mod abilities;
mod batch;
mod fetch;
mod in_memory;
mod job;
mod memo;
mod mirror;
mod opt_out;
mod options;
mod redacted;
mod renderer;
mod run;
mod server;
mod small_schema;
mod stderr;

pub use job::{Position, Rendered};
pub use memo::is_repeatable;
pub use mirror::{DECRYPT_PLUGIN, KSOPS_PLUGIN, check_permission, plugin_home};
pub use options::{Flags, Kustomize, Options};
pub use renderer::Renderer;
