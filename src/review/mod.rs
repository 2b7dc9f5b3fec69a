//! Shows a reviewer what a change does and where each secret goes, with the secrets hidden.

pub mod diff;
pub mod references;
pub mod trace;
