//! Lists the files below a folder, less those that its ignore files name.
//!
//! An ignore file belongs to the repository, so it is read through the [`Loader`] like any other source.

use std::fs::{self, DirEntry};
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::diagnostic::Result;
use super::files;
use super::loader::Loader;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IgnoreFiles {
    /// `.gitignore` and `.git/info/exclude`, which count only inside a git repository.
    Git,
    /// `.sourceignore`.
    Flux,
    /// `.krmignore`.
    Kpt,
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
    let mut listing = Listing { ignore_files, loader, visit };
    let mut rules = Rules { lists: Vec::new(), is_in_repository: false };
    let above: Vec<&Path> = folder.ancestors().skip(1).collect();
    for ancestor in above.into_iter().rev() {
        rules = listing.rules_in(ancestor, &rules)?;
    }
    listing.folder(folder, &rules)
}

struct Listing<'a> {
    ignore_files: IgnoreFiles,
    loader: &'a Loader,
    visit: &'a mut dyn FnMut(&DirEntry) -> Folder,
}

/// The ignore files that apply in a folder, the outermost first.
#[derive(Clone)]
struct Rules {
    lists: Vec<Arc<Gitignore>>,
    is_in_repository: bool,
}

impl Listing<'_> {
    fn folder(&mut self, folder: &Path, outer: &Rules) -> Result<()> {
        let rules = self.rules_in(folder, outer)?;
        let entries = fs::read_dir(folder).and_then(Iterator::collect);
        let mut entries: Vec<DirEntry> = entries.map_err(|error| self.loader.unreadable(folder, &error))?;
        entries.sort_by_key(DirEntry::file_name);
        for entry in entries.iter().filter(|entry| entry.file_name() != ".git") {
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let mut verdicts = rules.lists.iter().rev().map(|list| list.matched(&path, is_folder));
            let is_ignored =
                verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore());
            if !is_ignored && (self.visit)(entry) == Folder::Enter && is_folder {
                self.folder(&path, &rules)?;
            }
        }
        Ok(())
    }

    fn rules_in(&self, folder: &Path, outer: &Rules) -> Result<Rules> {
        let mut rules = outer.clone();
        let names: &[&str] = match self.ignore_files {
            IgnoreFiles::Flux => &[".sourceignore"],
            IgnoreFiles::Kpt => &[".krmignore"],
            IgnoreFiles::Git if folder.join(".git").exists() => {
                // The rules of an enclosing repository stop here.
                rules = Rules { lists: Vec::new(), is_in_repository: true };
                &[".git/info/exclude", ".gitignore"]
            }
            IgnoreFiles::Git if outer.is_in_repository => &[".gitignore"],
            IgnoreFiles::Git => &[],
        };
        for path in names.iter().map(|name| folder.join(name)) {
            if self.loader.may_read(folder) && path.exists() {
                let bytes = self.loader.read(&self.loader.resolve(&path)?)?;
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
