//! Builds several small trees in one run of kustomize, which takes longer to start than to build one of them.
//!
//! Each tree is a base of one kustomization, and kustomize builds a base on its own. It looks from one resource to
//! another only at the very end, to update the names that they refer to. That search stays within a namespace, unless
//! a resource is cluster-scoped or a RoleBinding. So a tree that keeps to a namespace of its own gives the same bytes
//! in a batch as alone. One that sets no namespace is [`lent`] one. If a batch fails in any way, its trees are built one
//! by one, and each gets its own fault.

mod choose;
mod lent;
mod run;

pub use choose::batches;
pub use run::run;
