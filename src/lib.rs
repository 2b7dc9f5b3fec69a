//! unsops decrypts SOPS files inside kustomize and kpt, with no plaintext on disk.
//!
//! The product is the `unsops` program; this library holds its code and has one entry, [`main`].
//! Each group of modules below uses only the groups above it. `docs/code-map.md` has the tour.

#![deny(missing_docs)]

#[cfg(not(unix))]
compile_error!("unsops needs named pipes and signals, so it builds only for Unix");

mod diagnostic;
mod env;
mod go_regex;
mod parallel;
mod secret;

mod files;
mod journal;
mod yaml;

mod keys;

mod sops;

mod context;
mod krm;

mod generate;
mod patch;

mod kustomization;
mod resolve;

mod child;
mod config;

mod check;
mod exec;
mod function;
mod install;
mod pipe;

mod build;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::main;
