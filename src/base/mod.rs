//! What every other folder builds on: diagnostics, secrets, confined reads and parallel work.

pub mod diagnostic;
pub mod environment;
pub mod files;
pub mod go_regex;
pub mod http;
pub mod listing;
pub mod loader;
pub mod mounts;
pub mod pairing;
pub mod parallel;
pub mod progress;
pub mod secret;
pub mod tarball;
pub mod text;
pub mod versions;
pub mod warnings;
pub mod wording;
