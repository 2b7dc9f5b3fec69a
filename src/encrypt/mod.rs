//! Makes rendered resources fit to commit: each value that came from an encrypted file is encrypted again.
//!
//! [`crate::secrecy`] tells which fields are secret, [`selection`] finds a rule that covers them and little else, and
//! [`Encrypter`] writes a file by it. [`folder`] and [`plan`] keep a folder of such files, and [`package`] encrypts
//! the items of a kpt package.

pub mod folder;
pub mod known_keys;
pub mod names;
pub mod package;
pub mod plan;

mod comments;
mod earlier;
mod encrypter;
mod generated;
mod selection;

pub use earlier::EarlierFiles;
pub use encrypter::Encrypter;
pub use generated::Generating;
