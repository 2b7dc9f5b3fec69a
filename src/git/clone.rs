//! Asks the user's clone what it knows of the repositories that it was cloned from.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use regex::regex;

use super::address::repository_address;
use super::program::{Reply, records};
use super::refs::{BRANCHES, Refs, Revision};
use super::repository::Repository;
use crate::base::parallel;
use crate::process::Supervisor;

const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

/// Without git or a clone, this has no remote, no branch and no commit.
pub struct LocalClone {
    pub(super) repository: Repository,
    /// The name of each remote, and its [`repository_address`].
    remotes: Vec<(String, String)>,
    /// The branches that the working tree is likely to be merged into: its own, and the default one.
    branches: Vec<String>,
}

impl LocalClone {
    pub fn at(top: &Path, supervisor: &Supervisor) -> Self {
        let repository = Repository::at(top.to_owned(), supervisor);
        let ask = |arguments: &[&str]| repository.line(arguments).ok().flatten().unwrap_or_default();
        let remote = |line: &str| {
            let (key, url) = line.split_once(' ')?;
            Some((key.strip_prefix("remote.")?.strip_suffix(".url")?.to_owned(), repository_address(url)))
        };
        let remotes = || {
            ask(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"])
                .lines()
                .filter_map(remote)
                .collect()
        };
        let usual = USUAL_DEFAULTS
            .iter()
            .flat_map(|name| [format!("{BRANCHES}{name}"), format!("refs/remotes/*/{name}")]);
        let usual: Vec<String> = usual.collect();
        let mut arguments =
            vec!["for-each-ref", "--format=%(refname:lstrip=-1) %(symref:lstrip=3)", "refs/remotes/*/HEAD"];
        arguments.extend(usual.iter().map(String::as_str));
        let ((remotes, own), refs) =
            parallel::join(|| (remotes(), ask(&["symbolic-ref", "--quiet", "HEAD"])), || ask(&arguments));
        let branches = default_branches(&refs)
            .into_iter()
            .map(|name| format!("{BRANCHES}{name}"))
            .chain([own])
            .collect();
        Self { repository, remotes, branches }
    }

    pub fn has_remote(&self, url: &str) -> bool {
        self.remotes_for(url).next().is_some()
    }

    pub fn has_any_remote(&self) -> bool {
        !self.remotes.is_empty()
    }

    /// The files and folders that git ignores and does not track, each by its absolute path.
    pub fn ignored(&self) -> HashSet<PathBuf> {
        let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listing =
            self.repository.git.run(&arguments, b"").ok().and_then(Reply::output).unwrap_or_default();
        records(&listing).map(|path| self.repository.top.join(OsStr::from_bytes(path))).collect()
    }

    pub fn is_on(&self, revision: &Revision) -> bool {
        match revision {
            Revision::Ref(name) => self.branches.contains(name),
            Revision::Any(name) => {
                name == "HEAD"
                    || [name.clone(), format!("{BRANCHES}{name}")]
                        .iter()
                        .any(|name| self.branches.contains(name))
            }
            Revision::Commit(_) | Revision::Range(_) => false,
        }
    }

    pub fn head(&self) -> Option<String> {
        self.repository.line(&["rev-parse", "--verify", "--quiet", "HEAD"]).ok()?
    }

    /// The commit for `revision` of the repository at `url`, if this clone has it.
    pub(super) fn commit(&self, url: &str, revision: &Revision) -> Option<String> {
        let ask = |arguments: &[&str]| self.repository.line(arguments).ok().flatten();
        // A shallow clone has only some of the tags, so its highest need not be the repository's.
        if revision.range().is_some() && ask(&["rev-parse", "--is-shallow-repository"])? != "false" {
            return None;
        }
        let mut refs = Refs::parse(&ask(&["show-ref", "--dereference"]).unwrap_or_default());
        // The cluster gets what has been pushed, so a remote's branch outranks the local one.
        for remote in self.remotes_for(url) {
            let prefix = format!("refs/remotes/{remote}/");
            let pushed = refs.0.iter().filter_map(|(name, id)| Some((name.strip_prefix(&prefix)?, id)));
            let pushed: Vec<_> =
                pushed.map(|(branch, id)| (format!("{BRANCHES}{branch}"), id.clone())).collect();
            refs.0.extend(pushed);
        }
        let id = match (refs.find(revision), revision) {
            (Some((_, id)), _) => id,
            (None, Revision::Any(short_id)) if regex!("^[0-9a-f]{7,}$").is_match(short_id) => short_id,
            (None, _) => return None,
        };
        ask(&["rev-parse", "--verify", "--quiet", &format!("{id}^{{commit}}")])
    }

    fn remotes_for(&self, url: &str) -> impl Iterator<Item = &String> {
        let wanted = repository_address(url);
        self.remotes.iter().filter(move |(_, address)| *address == wanted).map(|(name, _)| name)
    }
}

/// Each line of `refs` has the last part of a ref's name, and for a remote's `HEAD` the branch that it stands for.
fn default_branches(refs: &str) -> Vec<&str> {
    let stated: Vec<&str> =
        refs.lines().filter_map(|line| line.strip_prefix("HEAD ")).filter(|name| !name.is_empty()).collect();
    // A clone that CI has made does not say which branch is the default, so the usual names have to tell.
    let exists = |name: &&str| refs.lines().any(|line| line.trim_end() == *name);
    match USUAL_DEFAULTS.into_iter().filter(exists).collect::<Vec<_>>()[..] {
        _ if !stated.is_empty() => stated,
        [] => USUAL_DEFAULTS.into(),
        [only] => vec![only],
        _ => Vec::new(),
    }
}
