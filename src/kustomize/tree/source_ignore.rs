//! Reads `.sourceignore` files as Flux does.
//!
//! The patterns are written as for git. But the last one that matches a file or any folder above it decides, so `!`
//! works inside a folder that is left out.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::{Arc, LazyLock};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::loader::Loader;

const FILE_NAME: &str = ".sourceignore";
const GIT_FILES: &str = ".git .gitignore .gitmodules .gitattributes";
const DEFAULTS: &str =
    "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github .circleci .sops.yaml .flux.yaml
    .gitlab-ci.yml .travis.yml .drone.yml .goreleaser.yml appveyor.yml cloudbuild.yaml codeship-services.yml
    codeship-steps.yml";

/// The patterns of a group become one regular expression, whose size has a limit.
const MAX_GROUP: usize = 100;

/// A line of an ignore file, with the folder that it applies to.
type Pattern = (PathBuf, String);

#[derive(Debug, Default)]
pub struct SourceIgnore(Vec<PatternGroup>);

/// Patterns that follow one another, apply to one folder, and all have a `!` or all have none.
#[derive(Debug)]
struct PatternGroup {
    folder: PathBuf,
    /// This takes paths from the folder on.
    matcher: Arc<Gitignore>,
}

impl SourceIgnore {
    /// Every ignore file in or below `root`, the outermost first.
    pub fn files_below(root: &Path, loader: &Loader) -> Vec<PathBuf> {
        let entries = WalkBuilder::new(root)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let mut found: Vec<PathBuf> = entries
            .flatten()
            .filter(|entry| entry.file_name() == FILE_NAME && !entry.path().is_dir())
            .map(ignore::DirEntry::into_path)
            .filter(|path| loader.may_read(path))
            .collect();
        found.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        found
    }

    /// The patterns of the source at `root`: those of its ignore `files`, followed by the lines of its spec's `ignore`.
    pub fn of_source(root: &Path, files: &[PathBuf], ignore: &str, loader: &Loader) -> Result<Self> {
        let mut written = read_all(files, loader)?;
        written.extend(patterns(root, ignore.lines()));
        let written = compile(&written);
        // Any pattern of the user's turns all of the defaults off.
        if written.is_empty() {
            return Ok(Self::of_defaults(root));
        }
        Ok(Self(compile(&patterns(root, GIT_FILES.split_whitespace())).into_iter().chain(written).collect()))
    }

    /// What Flux leaves out of the source at `root`, if that has no patterns.
    pub fn of_defaults(root: &Path) -> Self {
        // A cluster may have an artifact for each app, and compiling takes longer than to put one together.
        static GROUPS: LazyLock<Vec<PatternGroup>> = LazyLock::new(|| {
            compile(&patterns(
                Path::new(""),
                [GIT_FILES, DEFAULTS].into_iter().flat_map(str::split_whitespace),
            ))
        });
        Self(
            GROUPS
                .iter()
                .map(|group| PatternGroup { folder: root.to_owned(), matcher: Arc::clone(&group.matcher) })
                .collect(),
        )
    }

    /// The patterns for a `folder` that the user has named, of which no source is known. The defaults always count.
    pub(super) fn of_folder(folder: &Path, loader: &Loader) -> Result<Self> {
        let above = folder.ancestors().skip(1).map(|ancestor| ancestor.join(FILE_NAME));
        let mut files: Vec<PathBuf> = above.filter(|file| loader.may_read(file) && file.exists()).collect();
        files.reverse();
        files.extend(Self::files_below(folder, loader));
        let mut all = [patterns(folder, DEFAULTS.split_whitespace()), read_all(&files, loader)?].concat();
        // The user wants this folder, even if the source leaves it out.
        all.retain(|pattern| {
            pattern.0.starts_with(folder)
                || compile(slice::from_ref(pattern)).iter().all(|group| !group.matches(folder, true))
        });
        Ok(Self(compile(&all)))
    }

    pub fn ignores(&self, path: &Path) -> bool {
        let is_folder = path.is_dir();
        self.0.iter().rfind(|group| group.matches(path, is_folder)).is_some_and(PatternGroup::leaves_out)
    }

    /// Whether all that lies below `folder` is sure to be left out.
    pub fn ignores_all_in(&self, folder: &Path) -> bool {
        self.0.iter().all(PatternGroup::leaves_out) && self.ignores(folder)
    }
}

impl PatternGroup {
    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let inside = path.strip_prefix(&self.folder);
        inside.is_ok_and(|inside| !self.matcher.matched_path_or_any_parents(inside, is_folder).is_none())
    }

    fn leaves_out(&self) -> bool {
        self.matcher.num_whitelists() == 0
    }
}

fn read_all(files: &[PathBuf], loader: &Loader) -> Result<Vec<Pattern>> {
    let mut all = Vec::new();
    for file in files {
        let bytes = loader.read(&loader.resolve(file)?)?;
        let text = files::text(&bytes).map_err(|faults| faults.in_file(&loader.name(file)))?;
        all.extend(patterns(file.parent().unwrap_or(file), text.lines()));
    }
    Ok(all)
}

fn patterns<'a>(folder: &Path, lines: impl Iterator<Item = &'a str>) -> Vec<Pattern> {
    lines.map(|line| (folder.to_owned(), line.to_owned())).collect()
}

fn compile(patterns: &[Pattern]) -> Vec<PatternGroup> {
    let groups = patterns.chunk_by(|first, second| {
        first.0 == second.0 && first.1.starts_with('!') == second.1.starts_with('!')
    });
    let compiled = |group: &[Pattern]| {
        let mut builder = GitignoreBuilder::new(".");
        for (_, line) in group {
            // Like git, this skips a pattern that is not valid.
            let _ = builder.add_line(None, line);
        }
        let matcher = builder.build().ok().filter(|matcher| !matcher.is_empty())?;
        Some(PatternGroup { folder: group.first()?.0.clone(), matcher: Arc::new(matcher) })
    };
    groups.flat_map(|group| group.chunks(MAX_GROUP)).filter_map(compiled).collect()
}
