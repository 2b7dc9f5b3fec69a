//! Finds the files that a kustomization reaches, and what each of them is used for.

pub mod guard;

mod built_in;
mod coverage;
mod encrypted;
mod fields;
mod function;
mod implicit;
mod inputs;
mod model;
mod outline;
mod plain_secrets;
mod remote;
mod source_ignore;
mod sources;
mod walk;
mod walker;

pub use built_in::is_built_in;
pub use encrypted::EncryptedFiles;
pub use fields::{
    FILE_NAMES, Fields, GeneratorSources, HelmChart, KNOWN_FIELDS, SIGNATURE, ValuesMerge, field_mut,
    has_kustomization, is_inline,
};
pub use function::{Function, Listing};
pub use inputs::parse_settings;
pub use model::{Decryption, Layer, Start, Tree};
pub use outline::Outline;
pub use remote::{Repository, is_remote, without_credentials};
pub use source_ignore::SourceIgnore;
pub use sources::{FileId, Origin, Role, SourceFile};
pub use walker::{Depth, LoadRestrictor, Resolver, Walker};
