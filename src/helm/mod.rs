//! Runs Helm, and gives it charts and values in plaintext.

pub mod chart;
