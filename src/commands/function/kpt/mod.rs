//! Runs the function on a package, under kpt or `kustomize fn run`.

pub mod decrypt;
pub mod encrypt;
pub mod package;
pub mod write_guard;

mod pairing;
mod pipeline;
mod place;
mod stored;
mod twin;
