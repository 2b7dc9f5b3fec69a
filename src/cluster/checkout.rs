//! Finds the user's own folders: the checkout, and those that `--source` names.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::loader::Loader;

/// The first of these that holds `path`: the `mapped` folder, git's top folder, the working folder.
pub fn find(path: &Path, mapped: Option<&PathBuf>, working_dir: &Path) -> PathBuf {
    let top_of_git = path.ancestors().find(|folder| folder.join(".git").exists());
    let own_folder = path.ancestors().find(|folder| folder.is_dir());
    let candidates = [mapped.map(PathBuf::as_path), top_of_git, Some(working_dir), own_folder];
    candidates.into_iter().flatten().find(|folder| path.starts_with(folder)).unwrap_or(path).to_owned()
}

/// The real path of each folder that `--source` names, in the revision that `loader` reads.
pub fn mapped_folders<K: Clone + Display>(
    written: &[(K, PathBuf)],
    loader: &Loader,
) -> Result<Vec<(K, PathBuf)>> {
    let mut mapped = Vec::new();
    for (source, folder) in written {
        let found = match loader.if_tracked(folder) {
            // The folder is new, so the base revision has no copy of this source.
            Some(in_export) if !in_export.exists() && loader.working_dir().join(folder).exists() => continue,
            in_export => in_export.unwrap_or_else(|| loader.working_dir().join(folder)),
        };
        if !found.is_dir() {
            return Diagnostic::error(Code::Unreadable, "`--source` names this, and it is not a folder")
                .file(loader.name(folder))
                .fix(format!("name the folder that holds a copy of {source}"))
                .refuse();
        }
        mapped.push((source.clone(), loader.resolve(&found)?));
    }
    Ok(mapped)
}
