//! Holds the objects of `--supply`.

use crate::base::diagnostic::Result;
use crate::cluster::flux::spec::kinds;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::supplied::{SuppliedFile, SuppliedObjects, Wanted};
use crate::sops::Opener;

const WANTED: Wanted = Wanted { is_read: kinds::is_read_by_others, is_public: |_, _| false };

#[derive(Clone, Default)]
pub struct Supplied {
    pub objects: Objects,
    /// The names of the files that redaction has left an object out of.
    pub left_out: Vec<String>,
}

impl Supplied {
    pub fn read(files: &[SuppliedFile], opener: Opener<'_>) -> Result<Self> {
        let (read, mut objects) = (SuppliedObjects::read(files, &WANTED, opener)?, Objects::default());
        read.objects.iter().for_each(|object| objects.add(object, "", None));
        Ok(Self { objects, left_out: read.left_out })
    }
}
