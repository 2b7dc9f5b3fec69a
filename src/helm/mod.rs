//! Runs Helm, and gives it charts and values in plaintext.
//!
//! [`program`] is the one place that runs Helm. [`chart`] decrypts a chart, [`pull`] and [`dependencies`] get one,
//! [`values`] merges its values, and [`template`] renders it. [`command_line`] and [`address`] read what a user has told Helm, and [`errors`] reads
//! what Helm has said.

pub mod address;
pub mod chart;
pub mod command_line;
pub mod dependencies;
pub mod errors;
pub mod program;
pub mod pull;
pub mod template;
pub mod values;
