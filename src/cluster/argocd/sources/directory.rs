//! Reads a folder of plain manifests, which Argo CD calls a directory source.
//!
//! Argo CD runs no kustomize on such a folder, so none runs here. kustomize would refuse duplicates and resources
//! that have only a `generateName`, and would drop those that are annotated as `local-config`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifest_file;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files::TotalSize;
use crate::base::loader::Loader;
use crate::cluster::argocd::patterns;
use crate::cluster::argocd::repositories::checkout::Checkout;
use crate::cluster::argocd::spec::source::DirectoryOptions;
use crate::krm::Resource;
use crate::kustomize::plaintext;
use crate::render::substitute::{Stream, substitute};
use crate::sops::{Decrypted, EncryptedFile, Opener};
use crate::yaml::Node;

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

/// What a file holds for Argo CD, as far as that shows without a key.
enum Content {
    Plain(Vec<Node>),
    Encrypted(Arc<EncryptedFile>),
}

pub struct Manifests {
    pub documents: Vec<Node>,
    pub has_opened_a_file: bool,
}

/// The manifests that Argo CD would find in the files at `paths` if they were plaintext, in the same order.
pub fn manifests(
    checkout: &Checkout,
    paths: &[PathBuf],
    loader: &Loader,
    opener: Opener<'_>,
) -> Result<Manifests> {
    let mut faults = Report::default();
    let mut contents = Vec::new();
    let mut total_size = TotalSize::default();
    for path in paths {
        let (name, bytes) = (loader.name(path), checkout.read(path, loader)?);
        total_size.add(&name, &bytes)?;
        contents.extend(faults.collect(read(&name, &bytes).map_err(|faults| faults.in_file(&name))));
    }

    let mut encrypted = Vec::new();
    for content in &contents {
        if let Content::Encrypted(file) = content {
            encrypted.push(Arc::clone(file));
        }
    }
    // This opens the files in parallel, and the loop below finds them in the cache.
    let sources = faults.collect(opener.open_all(&encrypted)).unwrap_or_default();
    faults.or_ok(())?;

    let mut manifests = Vec::new();
    for content in contents {
        match content {
            Content::Plain(documents) => manifests.extend(documents),
            Content::Encrypted(file) => manifests.extend(read_decrypted(&*opener.open(&file)?, opener)?),
        }
    }
    // A plain manifest can still carry ciphertext, as a ConfigMap with an encrypted file in it does.
    let substituted = substitute(&mut manifests, &sources, Stream::KnownTree, opener)?;
    Ok(Manifests { documents: manifests, has_opened_a_file: !sources.is_empty() || !substituted.is_empty() })
}

/// The files below `folder` that Argo CD looks at, in the order of their paths.
///
/// Hidden files count, and so do links to files. Links to folders, and those that lead nowhere, do not.
pub fn files(
    checkout: &Checkout,
    folder: &Path,
    options: &DirectoryOptions,
    loader: &Loader,
) -> Result<Vec<PathBuf>> {
    let compile = |pattern: &str| (!pattern.is_empty()).then(|| patterns::for_directory(pattern)).transpose();
    let (include, exclude) = (compile(&options.include)?, compile(&options.exclude)?);
    loader.note_listing(folder);
    let enters = |subfolder: &Path| {
        if options.recurse {
            loader.note_listing(subfolder);
        }
        options.recurse
    };
    let mut paths = Vec::new();
    for path in checkout.list(folder, loader, enters)? {
        let inside = path.strip_prefix(folder).unwrap_or(&path);
        if EXTENSIONS.iter().any(|extension| inside.to_string_lossy().ends_with(extension))
            && fs::exists(&path).map_err(|error| loader.unreadable(&path, &error))?
            && path.is_file()
            && include.as_ref().is_none_or(|include| include.is_match(inside))
            && !exclude.as_ref().is_some_and(|exclude| exclude.is_match(inside))
        {
            paths.push(path);
        }
    }
    Ok(paths)
}

fn read(name: &str, bytes: &[u8]) -> Result<Content> {
    let text = manifest_file::decode(bytes);
    if manifest_file::is_marked_to_skip(&text) {
        return Ok(Content::Plain(Vec::new()));
    }
    if name.ends_with(".jsonnet") {
        return Diagnostic::error(
            Code::Unsupported,
            "Argo CD would evaluate this Jsonnet, and unsops cannot",
        )
        .fix("commit its output instead, or give it a source of its own that does not go through unsops")
        .refuse();
    }
    let encrypted = match EncryptedFile::parse_except(name, text.as_bytes(), &Node::is_opted_out) {
        // The file is encrypted as one value, so only its plaintext can show what it is.
        Ok(Some(file)) if file.is_binary_as(name) => return Ok(Content::Encrypted(Arc::new(file))),
        _ if !is_read_as_manifests(name, &text) => return Ok(Content::Plain(Vec::new())),
        outcome => outcome?,
    };
    if name.ends_with(".json") {
        manifest_file::check_json(&text)?;
    }
    let documents = manifest_file::parse(&text)?;
    Ok(match encrypted {
        Some(file) => Content::Encrypted(Arc::new(file)),
        None => Content::Plain(documents),
    })
}

/// Applies the rules again, since sops can encrypt a file's kind and the comment that holds the skip marker.
fn read_decrypted(source: &Decrypted, opener: Opener<'_>) -> Result<Vec<Node>> {
    let name = &source.file().name;
    let bytes = plaintext::manifest_text(source, opener.warnings);
    let text = manifest_file::decode(bytes.expose());
    if manifest_file::is_marked_to_skip(&text) || !is_read_as_manifests(name, &text) {
        return Ok(Vec::new());
    }
    // A fault's line would be a line of the plaintext, which the user cannot see.
    manifest_file::parse(&text)
        .map_err(|faults| faults.map(|fault| Diagnostic { line: None, ..fault }).in_file(name))
}

/// Argo CD passes over YAML that is no manifest, but never over JSON.
fn is_read_as_manifests(name: &str, text: &str) -> bool {
    name.ends_with(".json") || manifest_file::looks_like_manifests(text)
}
