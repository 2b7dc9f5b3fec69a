//! Lists the files below a folder, less those that its ignore files name.
//!
//! An ignore file belongs to the repository, so it is read through the [`Loader`] like any other source.
//! The walker would read one without any limit, so its own filters are off.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, Walk, WalkBuilder};

use super::diagnostic::{Diagnostic, Result};
use super::files;
use super::loader::Loader;
use super::parallel::lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IgnoreFiles {
    /// `.gitignore` and `.git/info/exclude`, which count only inside a git repository.
    Git,
    /// `.krmignore`.
    Kpt,
    None,
}

/// What a listing does with a folder that it has met.
#[derive(PartialEq, Eq)]
pub enum Folder {
    Enter,
    Skip,
}

/// Calls `visit` with each entry below the real path `folder`, in the order of their names. Links are not followed.
pub fn list(
    folder: &Path,
    ignore_files: IgnoreFiles,
    loader: &Loader,
    visit: &mut dyn FnMut(&DirEntry) -> Folder,
) -> Result<()> {
    let mut outer = Rules::default();
    let above: Vec<&Path> = folder.ancestors().skip(1).collect();
    for ancestor in above.into_iter().rev() {
        outer = outer.inside(ancestor, ignore_files, loader)?;
    }
    // The rules at index N apply to the entries at depth N.
    let mut rules = vec![outer];
    let skipped = Arc::new(Mutex::new(PathBuf::new()));
    for entry in walk(folder, Arc::clone(&skipped)) {
        let entry = match entry {
            Ok(entry) => entry,
            // The walker opens a folder before it learns that the folder is skipped.
            Err(ignore::Error::WithPath { path, .. }) if path == *lock(&skipped) => continue,
            Err(error) => return unreadable(&error, folder, loader).refuse(),
        };
        let depth = entry.depth();
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        if depth > 0 && (rules[depth].ignore(entry.path(), is_folder) || visit(&entry) == Folder::Skip) {
            *lock(&skipped) = entry.into_path();
        } else if is_folder {
            rules.truncate(depth + 1);
            rules.push(rules[depth].inside(entry.path(), ignore_files, loader)?);
        }
    }
    Ok(())
}

/// Yields `folder` and all below it, apart from `.git` and the entries of the folder that `skipped` names by then.
fn walk(folder: &Path, skipped: Arc<Mutex<PathBuf>>) -> Walk {
    WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(OsStr::cmp)
        .filter_entry(move |entry| {
            entry.file_name() != ".git" && entry.path().parent() != Some(&lock(&skipped))
        })
        .build()
}

fn unreadable(error: &ignore::Error, folder: &Path, loader: &Loader) -> Diagnostic {
    let path = if let ignore::Error::WithPath { path, .. } = error { path } else { folder };
    // The walker's own message holds the absolute path.
    loader.unreadable(path, &error.io_error().map_or(io::ErrorKind::Other, io::Error::kind).into())
}

/// The ignore files that apply in a folder, the outermost first.
#[derive(Clone, Default)]
struct Rules {
    lists: Vec<Arc<Gitignore>>,
    is_in_repository: bool,
}

impl Rules {
    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.lists.iter().rev().map(|list| list.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// The rules that apply in `folder`, given that these apply in its parent.
    fn inside(&self, folder: &Path, ignore_files: IgnoreFiles, loader: &Loader) -> Result<Self> {
        let mut rules = self.clone();
        let names: &[&str] = match ignore_files {
            IgnoreFiles::Kpt => &[".krmignore"],
            IgnoreFiles::Git if folder.join(".git").exists() => {
                // The rules of an enclosing repository stop here.
                rules = Self { lists: Vec::new(), is_in_repository: true };
                &[".git/info/exclude", ".gitignore"]
            }
            IgnoreFiles::Git if self.is_in_repository => &[".gitignore"],
            IgnoreFiles::Git | IgnoreFiles::None => &[],
        };
        for path in names.iter().map(|name| folder.join(name)) {
            if loader.may_read(folder) && path.exists() {
                let bytes = loader.read(&loader.resolve(&path)?)?;
                let mut builder = GitignoreBuilder::new(folder);
                for line in files::decode_lossy(&bytes).lines() {
                    // Like git, this skips a pattern that is not valid.
                    let _ = builder.add_line(None, line);
                }
                rules.lists.extend(builder.build().ok().map(Arc::new));
            }
        }
        Ok(rules)
    }
}
