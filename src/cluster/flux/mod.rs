//! Renders a cluster as Flux would: every Kustomization below a path, and on request every HelmRelease.
//!
//! One Kustomization goes through [`generator`], [`build`] and [`post_build`]. Its output may hold further
//! Kustomizations, and the variables of others, so [`reconcile`] repeats those steps until nothing changes.
//!
//! A message may hold a secret. So the cluster is rendered again with placeholders, which gives its *twin*, and
//! [`public`] shows only the text that appears there too.

mod build;
mod changes;
mod cluster;
mod fault;
mod messages;
mod outcome;
mod post_build;
mod public;
mod reconcile;
mod releases;
mod render;
mod request;
mod sources;
mod spec;

pub use changes::{Revision, render_changes};
pub use outcome::{Entry, Outcome, Status};
pub use render::{TwinExtent, render};
pub use request::{HelmOptions, Job, Request, Strictness, SuppliedFile, Tools};
pub use spec::name::{Name, NamePattern};
