//! Renders whole clusters.

pub mod argocd;
pub mod flux;
