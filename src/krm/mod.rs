//! Kubernetes resources, in the form in which kustomize and kpt exchange them with a KRM function.

pub mod annotation;
mod list;
mod names;
mod resource;
pub mod scope;
mod selector;
mod texts;

pub use list::ResourceList;
pub use names::NameIndex;
pub use resource::{Resource, resources_as_json, resources_in, resources_in_mut};
pub use selector::{Selector, Target, label_selector};
pub use texts::ItemTexts;
