//! Shows a reviewer what a change does, with secrets hidden.

pub mod diff;
