//! Pulls artifacts and charts from OCI registries.

mod artifact;
mod login;
mod registry;

pub use artifact::{Artifact, CHART_LAYER, Form, LAYER_FILE, Version};
pub use login::Login;
