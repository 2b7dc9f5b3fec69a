//! Runs the function under `kustomize build`.

pub mod transformer;

mod replay;
mod route;
