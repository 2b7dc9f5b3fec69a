//! Renders a cluster as Flux would: every Kustomization below a path, and on request every HelmRelease.
//!
//! One Kustomization goes through [`generator`], [`build`] and [`post_build`]. Its output may hold further
//! Kustomizations, and the variables of others, so [`reconcile`] repeats those steps until nothing changes.
//!
//! A message may hold a secret. So the cluster is rendered again with placeholders, which gives its *twin*, and
//! [`public`] shows only the text that appears there too.

mod artifact;
mod build;
mod changes;
mod cluster;
mod contents;
mod differences;
mod envsubst;
mod fault;
mod generator;
mod given;
mod helm;
mod hierarchy;
mod inventory;
mod kustomization;
mod messages;
mod metadata;
mod name;
mod objects;
mod outcome;
mod post_build;
mod public;
mod reconcile;
mod render;
mod request;
mod roots;
mod selection;
mod sources;
mod undecryptable;
mod variables;
mod waiting;

pub use changes::{Revision, render_changes};
pub use name::{Name, NamePattern};
pub use outcome::{Entry, Outcome, Status};
pub use render::{TwinExtent, render};
pub use request::{HelmOptions, Job, Request, Strictness, SuppliedFile, Tools};
