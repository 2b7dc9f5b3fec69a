//! Finds the encrypted files in a checkout that no render has read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Result;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::cluster::{Outcome, checkout};
use crate::sops::EncryptedFile;

pub struct Unrendered {
    pub name: String,
    /// Whether it lies below the path that was rendered, or beside a file that was. Any other may belong to another
    /// cluster, or to another tool.
    pub is_near: bool,
    /// Whether a part that did not render might have read it.
    pub may_be_in_a_gap: bool,
}

/// `renders` are those of `paths`.
pub fn files(paths: &[PathBuf], renders: &[Outcome], loader: &Loader) -> Result<Vec<Unrendered>> {
    let parts = || renders.iter().flat_map(|render| render.cluster.parts());
    let read: HashSet<&Path> =
        parts().flat_map(|part| part.inputs.files.keys()).map(PathBuf::as_path).collect();
    let near: HashSet<&Path> = read.iter().filter_map(|file| file.parent()).collect();
    let opened: HashSet<&str> =
        renders.iter().flat_map(|render| render.sources.iter()).map(|source| &*source.file().name).collect();
    let behind_gaps: HashSet<&Path> = parts()
        .filter(|part| part.is_gap())
        .flat_map(|part| [&part.inputs.own_folder, &part.inputs.wider_folder])
        .flatten()
        .map(PathBuf::as_path)
        .collect();
    let paths: Vec<PathBuf> = paths.iter().map(|path| loader.resolve(path)).collect::<Result<_>>()?;
    let Some(top) = paths.first().map(|path| checkout::find(path, None, loader.working_dir())) else {
        return Ok(Vec::new());
    };

    let mut unrendered = Vec::new();
    listing::list(&top, IgnoreFiles::Git, loader, &mut |entry| {
        let (path, name) = (entry.path(), loader.name(entry.path()));
        let is_candidate = entry.file_type().is_some_and(|kind| kind.is_file())
            && !read.contains(path)
            && !opened.contains(&*name);
        if is_candidate
            && loader.may_read(path)
            && loader.read(path).is_ok_and(|bytes| matches!(EncryptedFile::parse(&name, &bytes), Ok(Some(_))))
        {
            let is_near = path.parent().is_some_and(|folder| near.contains(folder))
                || paths.iter().any(|named| path.starts_with(named));
            let may_be_in_a_gap = path.ancestors().any(|folder| behind_gaps.contains(folder));
            unrendered.push(Unrendered { name, is_near, may_be_in_a_gap });
        }
        Folder::Enter
    })?;
    Ok(unrendered)
}
