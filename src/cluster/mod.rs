//! Renders a cluster, which is a tree of *units* such as Flux's Kustomizations. A plain build is one unit.
//!
//! A [`FrontEnd`] turns a path into units. All else is written once, over units: [`twin`] renders them a second time
//! with placeholders, and [`messages`] says what went wrong without showing a secret.

pub mod argocd;
pub mod flux;

mod front_end;
mod messages;
mod name;
mod plain;
mod twin;
mod unit;

pub use front_end::{FrontEnd, Run, Scope, Selection};
pub use messages::no_such_name;
pub use name::{Name, NamePattern};
pub use plain::PlainBuild;
pub use twin::{Outcome, TwinExtent, render};
pub use unit::{Cluster, Message, Place, Skipped, Status, Unit};
