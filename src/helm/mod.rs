//! Runs Helm, and gives it charts and values in plaintext.

pub mod chart;
pub mod command_line;
pub mod program;
pub mod values;
