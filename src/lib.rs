//! unsops decrypts SOPS files inside kustomize and kpt, with no plaintext on disk.
//!
//! The product is the `unsops` program; this library holds its code and has one entry, [`main`].
//! Each folder listed here imports only the ones listed before it. `docs/code-map.md` has the tour.

#![deny(missing_docs)]

#[cfg(not(unix))]
compile_error!("unsops needs named pipes and signals, so it builds only for Unix");

mod base;

mod process;

mod yaml;

mod template;

mod sops;

mod krm;

mod kustomize;

mod secrecy;

mod git;

mod oci;

mod helm;

mod render;

mod cluster;

mod encrypt;

mod review;

mod commands;

mod cli;

#[cfg(any(test, feature = "_fuzzing"))]
pub mod fuzzing;

pub use crate::cli::main;
