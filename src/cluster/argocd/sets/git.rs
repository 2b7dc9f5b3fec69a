//! Runs a `git` generator, which gives parameters for each folder or file that its patterns match.

use std::collections::BTreeMap;
use std::path::Path;

use globset::GlobMatcher;

use super::filler::Filler;
use super::parameters::{Parameters, parse_list_of_maps};
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::cluster::Reading;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::{fault, patterns};
use crate::helm::values;
use crate::template::dns_name;
use crate::yaml::Node;

/// An entry of `directories` or `files`.
struct Pattern {
    matcher: GlobMatcher,
    /// As git does, `files` takes all files below a folder that it names.
    folder: Option<String>,
    excludes: bool,
}

pub fn generate(settings: &Node, filler: &Filler, reader: &mut Reader<'_>) -> Result<Vec<Parameters>> {
    let text = |key| settings.text_at(&[key]).unwrap_or_default();
    let (entries, lists_files) = match (settings.items_at("directories"), settings.items_at("files")) {
        ([], []) => {
            return fault::error("a `git` generator has neither `directories` nor `files`")
                .fix("add one of them")
                .refuse();
        }
        ([], files) => (files, true),
        (directories, _) => (directories, false),
    };
    reader
        .record
        .paths
        .extend(entries.iter().filter_map(|entry| entry.text_at(&["path"])).map(str::to_owned));
    let patterns: Vec<Pattern> =
        entries.iter().map(|entry| Pattern::read(entry, lists_files)).collect::<Result<_>>()?;
    let checkout =
        reader.note_checkout(text("repoURL"), reader.locator.git(text("repoURL"), text("revision")))?;
    let (contents, mut all) = (checkout.contents(&reader.loader)?, Vec::new());
    let is_wanted = |path: &&String| {
        let has_match =
            |excludes| patterns.iter().any(|pattern| pattern.excludes == excludes && pattern.matches(path));
        has_match(false) && !has_match(true)
    };
    let mut add = |found: Node, folder: &str, file: Option<&str>| {
        let parameters = with_path(found, folder, file, text("pathParamPrefix"), filler.uses_go());
        filler.add_values(parameters, settings).map(|parameters| all.push(parameters))
    };
    if lists_files {
        let mut paths: Vec<&String> = contents.files.iter().filter(is_wanted).collect();
        paths.sort();
        for path in paths {
            let (folder, file) = path.rsplit_once('/').unwrap_or((".", path));
            let path = checkout.root.join(path);
            let bytes = reader.read(&checkout, &path, Reading::Yaml)?;
            for found in maps_in(&bytes).map_err(|faults| faults.in_file(&reader.loader.name(&path)))? {
                add(found, folder, Some(file))?;
            }
        }
    } else {
        let is_visible = |folder: &&String| !folder.split('/').any(|name| name.starts_with('.'));
        for folder in contents.folders.iter().filter(is_wanted).filter(is_visible) {
            add(Node::empty_map(), folder, None)?;
        }
        // `--encrypt` must not write where any new folder becomes an Application.
        for parent in contents.folders.iter().map(Path::new).chain([Path::new("")]) {
            if is_wanted(&&parent.join("new").to_string_lossy().into_owned()) {
                reader.loader.note_listing(&checkout.root.join(parent));
            }
        }
    }
    Ok(all)
}

impl Pattern {
    fn read(entry: &Node, is_for_files: bool) -> Result<Self> {
        let (written, excludes) =
            (entry.text_at(&["path"]).unwrap_or_default(), entry.text_at(&["exclude"]) == Some("true"));
        if !is_for_files {
            return Ok(Self { matcher: patterns::for_git_directories(written)?, folder: None, excludes });
        }
        let path = files::clean(Path::new(written)).to_string_lossy().into_owned();
        Ok(Self { matcher: patterns::for_git_files(&path)?, folder: Some(path), excludes })
    }

    fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
            || self.folder.as_ref().is_some_and(|folder| Path::new(path).starts_with(folder))
    }
}

fn maps_in(bytes: &[u8]) -> Result<Vec<Node>> {
    let text = files::text(bytes)?;
    values::parse(&text).map(|map| vec![map]).or_else(|| parse_list_of_maps(&text)).ok_or_else(|| {
        fault::error("a `git` generator matches this file, and it holds neither a map nor a list of maps")
            .fix("correct its syntax, or exclude it; a `*` in the pattern crosses `/`")
            .into()
    })
}

/// What was `found` in a file, with the parameters that say where that is.
fn with_path(mut found: Node, folder: &str, file: Option<&str>, prefix: &str, uses_go: bool) -> Parameters {
    let mut names = BTreeMap::new();
    for (key, name) in [("basename", folder.rsplit('/').next()), ("filename", file)] {
        names.extend(name.into_iter().flat_map(|name| {
            [(key.to_owned(), name.to_owned()), (format!("{key}Normalized"), dns_name(name))]
        }));
    }
    if uses_go {
        let mut path = Parameters::of_strings(names).values().clone();
        path.set("path", Node::string(folder));
        path.set("segments", Node::list(folder.split('/').map(Node::string)));
        match prefix {
            "" => found.set("path", path),
            _ => found.set(prefix, Node::map([("path", path)])),
        }
        return Parameters::new(found);
    }
    let mut flat = Parameters::new(found).flattened();
    let path = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
    flat.extend(names.into_iter().map(|(key, name)| (format!("{path}.{key}"), name)));
    flat.extend(
        folder
            .split('/')
            .enumerate()
            .map(|(index, segment)| (format!("{path}[{index}]"), segment.to_owned())),
    );
    flat.insert(path, folder.to_owned());
    Parameters::of_strings(flat)
}
