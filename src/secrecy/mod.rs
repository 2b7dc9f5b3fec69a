//! Tells what is public and what is secret.

pub mod mask;
pub mod message;
pub mod object;
pub mod pieces;
pub mod twin;
