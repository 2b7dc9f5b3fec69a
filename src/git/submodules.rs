//! Finds the repository that holds a submodule's commits.

use std::path::{Component, Path};

use super::program::records;
use super::repository::{Entry, Repository};
use crate::base::diagnostic::Result;

impl Repository {
    /// The submodule at `path`, if it is checked out.
    pub(super) fn checked_out(&self, path: &Path) -> Option<Self> {
        let top = self.top.join(path);
        top.join(".git").exists().then(|| Self::at(top, &self.git.supervisor))
    }

    /// The repository that has the commit of `submodule`, which is one of `entries`.
    pub(super) fn with_commit_of(&self, submodule: &Entry, entries: &[Entry]) -> Result<Option<Self>> {
        for candidate in
            self.checked_out(&submodule.path).into_iter().chain(self.kept(&submodule.path, entries)?)
        {
            if candidate.line(&["cat-file", "-e", &submodule.id])?.is_some() {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// git keeps a submodule's commits in `.git/modules/NAME`, even after `git rm`.
    fn kept(&self, path: &Path, entries: &[Entry]) -> Result<Option<Self>> {
        let Some(name) = self.name_of(path, entries)? else { return Ok(None) };
        let Some(folder) = self.git_path(&format!("modules/{name}"))? else { return Ok(None) };
        // The submodule's own working tree may be gone, and git will not start without one.
        let git = self.git.clone().with_variable("GIT_DIR", folder).with_variable("GIT_WORK_TREE", ".");
        Ok(Some(Self { top: self.top.join(path), git }))
    }

    /// The URL that `.gitmodules`, which is among `entries`, gives the submodule at `path`.
    pub(super) fn url_of(&self, path: &Path, entries: &[Entry]) -> Result<Option<String>> {
        let Some(name) = self.name_of(path, entries)? else { return Ok(None) };
        Ok(self.settings("url", entries)?.into_iter().find(|(owner, _)| *owner == name).map(|(_, url)| url))
    }

    /// The name that `.gitmodules` gives the submodule at `path`. A name that would lead out of `.git` is not taken.
    fn name_of(&self, path: &Path, entries: &[Entry]) -> Result<Option<String>> {
        let found = self.settings("path", entries)?.into_iter().find(|(_, value)| Path::new(value) == path);
        let is_plain =
            |name: &String| Path::new(name).components().all(|step| matches!(step, Component::Normal(_)));
        Ok(found.map(|(name, _)| name).filter(is_plain))
    }

    /// The name of each submodule, with its value for `key`.
    fn settings(&self, key: &str, entries: &[Entry]) -> Result<Vec<(String, String)>> {
        let Some(config) = entries.iter().find(|entry| entry.path == Path::new(".gitmodules")) else {
            return Ok(Vec::new());
        };
        let arguments = ["config", "-z", "--no-includes", "--blob", &config.id, "--list"];
        let listing = self.git.fetching().run(&arguments, b"")?.output().unwrap_or_default();
        let settings = records(&listing).filter_map(|record| {
            let (whole_key, value) = str::from_utf8(record).ok()?.split_once('\n')?;
            let name = whole_key.strip_prefix("submodule.")?.strip_suffix(key)?.strip_suffix('.')?;
            Some((name.to_owned(), value.to_owned()))
        });
        Ok(settings.collect())
    }
}
