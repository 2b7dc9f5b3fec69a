//! Lists the files to check: those below the request's paths and those that a kustomization there reaches, less what
//! git ignores or the user excludes.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Request, reached};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::files::MAX_FILE_BYTES;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::commands::Context;
use crate::git::repository::Repository;
use crate::kustomize::tree::has_kustomization;
use crate::sops::creation_rules::CreationRules;

pub struct Scope {
    /// Real paths, each once.
    pub files: Vec<PathBuf>,
    /// What came up in the listing.
    pub findings: Report,
}

impl Scope {
    /// `rendered` are the files that the render of a cluster has read.
    pub fn of(
        request: &Request,
        rendered: Vec<PathBuf>,
        rules: &CreationRules<'_>,
        context: &Context,
    ) -> Result<Self> {
        let (loader, excluded) = (&context.loader, Excluded::new(&request.excluded)?);
        let (mut named, mut found, mut findings) = (Vec::new(), Vec::new(), Report::default());
        for path in &request.paths {
            let real = loader.resolve(path)?;
            if !real.is_dir() {
                named.push(real);
                continue;
            }
            let below = list(&real, loader, &|folder| !excluded.has(&loader.name(folder), true))?;
            findings.add(reached::left_encrypted_below(&below, context));
            found.extend(below);
            let mut outside = Vec::new();
            if has_kustomization(&real) {
                let of_tree;
                (outside, of_tree) = reached::from(&real, context);
                outside.retain(|file| !file.starts_with(&real));
                findings.add(of_tree);
            }
            // Outside a repository, or without git, nothing is tracked.
            let tracked = Repository::around(&real, &context.supervisor)
                .and_then(|repository| repository.ignored_but_tracked());
            let is_wanted = |file: &PathBuf| {
                (file.starts_with(&real) || outside.contains(file)) && file.is_file() && !file.is_symlink()
            };
            found.extend(tracked.unwrap_or_default().into_iter().filter(is_wanted));
            found.extend(not_ignored(outside, loader)?);
        }
        found.extend(not_ignored(rendered, loader)?);
        let is_too_large = |path: &mut PathBuf| path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES);
        findings.add(
            found
                .extract_if(.., is_too_large)
                .map(|path| too_large(&path, rules, loader))
                .collect::<Report>(),
        );

        let mut seen = HashSet::new();
        let mut files = [named, found].concat();
        files.retain(|path| !excluded.has(&loader.name(path), false) && seen.insert(path.clone()));
        let is_wanted =
            |finding: &Diagnostic| !finding.file.as_ref().is_some_and(|file| excluded.has(file, false));
        Ok(Self { files, findings: findings.into_iter().filter(is_wanted).collect() })
    }
}

pub struct Excluded(Gitignore);

impl Excluded {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let mut builder = GitignoreBuilder::new("");
        let added = patterns.iter().try_for_each(|pattern| {
            builder
                .add_line(
                    None,
                    &pattern.strip_prefix("./").map_or(pattern.clone(), |rest| format!("/{rest}")),
                )
                .map(drop)
        });
        added.and_then(|()| builder.build()).map(Self).map_err(|error| {
            Diagnostic::error(Code::Config, format!("`--exclude`: {error}"))
                .fix("write it as in .gitignore")
                .into()
        })
    }

    /// `name` is a path as messages write it.
    pub fn has(&self, name: &str, is_folder: bool) -> bool {
        self.0.matched_path_or_any_parents(name.trim_start_matches('/'), is_folder).is_ignore()
    }
}

/// The regular files that git does not ignore, in `folder` and in the folders below it that pass `enters`.
fn list(folder: &Path, loader: &Loader, enters: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    listing::list(folder, IgnoreFiles::Git, loader, &mut |entry| {
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.push(entry.path().to_owned());
            return Folder::Skip;
        }
        if enters(entry.path()) { Folder::Enter } else { Folder::Skip }
    })?;
    Ok(files)
}

fn not_ignored(mut files: Vec<PathBuf>, loader: &Loader) -> Result<Vec<PathBuf>> {
    let mut listed = HashSet::new();
    for folder in files.iter().filter_map(|file| file.parent()).collect::<BTreeSet<_>>() {
        listed.extend(list(folder, loader, &|_| false)?);
    }
    files.retain(|file| listed.contains(file));
    Ok(files)
}

fn too_large(path: &Path, rules: &CreationRules<'_>, loader: &Loader) -> Diagnostic {
    let has_rule = rules.find(path).is_ok_and(|rule| rule.is_some());
    Diagnostic::error(Code::Limit, "this file is not checked, since it is larger than the limit of 64 MiB")
        .severity(if has_rule { Severity::Warning } else { Severity::Note })
        .file(loader.name(path))
        .fix("split it, or name it with `--exclude`")
}
