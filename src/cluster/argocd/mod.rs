//! What Argo CD does with the folder that an Application names.

pub mod directory;

mod manifest_file;
mod source_type;

pub use source_type::SourceType;
