//! Reads and writes SOPS files. Only an [`Opener`] makes a [`Decrypted`], which records what vouches for its content.

pub mod creation_rules;
pub mod keys;
pub mod merge;

mod comments;
mod decrypt;
mod decrypted;
mod encrypt;
mod exactness;
mod file;
mod mac;
mod metadata;
mod opener;
mod placeholder;
mod reveal;
mod rule;
mod seal;
mod syntax;
mod token;
mod traversal;
mod upstream;
mod value;
mod variables;

pub use decrypted::{Decrypted, Integrity, TokenValue};
pub use encrypt::{Comments, Earlier, Encrypted, Settings, encrypt};
pub use exactness::{Doubt, DoubtCause};
pub use file::{EncryptedFile, EncryptedValue};
pub use mac::Mac;
pub use metadata::{METADATA_KEY, Metadata, is_flat_metadata_key};
pub use opener::{DecryptCache, Mode, Opener, UnmatchedToken};
pub use placeholder::{Variation, is_placeholder, placeholder_word, placeholders_in};
pub use rule::Rule;
pub use syntax::{Syntax, dotenv_value};
pub use token::{Token, ciphertext_in, is_encrypted_comment, mentions_token};
