//! Renders a cluster, which is a tree of *units* such as Flux's Kustomizations. A plain build is one unit.
//!
//! A [`FrontEnd`] turns a path into units. All else is written once, over units: a [`Render`] takes them through Helm,
//! [`twin`] renders them a second time with placeholders, and [`messages`] says what went wrong without showing a
//! secret. The [`Outcome`] has the objects, and a [`Gap`] for each part of the cluster that is missing from them.

pub mod argocd;
pub mod checkout;
pub mod flux;
pub mod operators;

mod comments;
mod data;
mod definitions;
mod fields;
mod front_end;
mod gap;
mod inputs;
mod messages;
mod name;
mod outcome;
mod plain;
mod remotes;
mod render;
mod supplied;
mod twin;
mod unit;

pub use comments::{Reading, meaning};
pub use data::data_of;
pub use definitions::Definitions;
pub use front_end::{FrontEnd, Run, Selection};
pub use gap::Gap;
pub use inputs::{Files, Inputs, MAKER_SPEC};
pub use name::{Name, NamePattern, Reference, cluster_suffix, unmatched_names};
pub use outcome::Outcome;
pub use plain::PlainBuild;
pub use render::Render;
pub use supplied::SuppliedFile;
pub use twin::TwinExtent;
pub use unit::{Cluster, Maker, Message, Part, PartId, Place, Pruning, Status, Unit};
