//! Tells from a Kustomization's files whether a comparison of two revisions can do without rendering it.
//!
//! Each answer errs on the side of rendering.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use crate::base::files;
use crate::cluster::flux::releases;
use crate::cluster::flux::sources::artifact::Artifact;
use crate::cluster::flux::spec::kustomization::{GROUP, Kustomization};
use crate::cluster::flux::spec::reference::Reference;
use crate::krm::{Resource, resources_in};
use crate::kustomize::generate::without_hash_suffix;
use crate::kustomize::plaintext;
use crate::kustomize::tree::{Origin, Role, SourceFile, Tree};
use crate::sops::{METADATA_KEY, mentions_token};
use crate::yaml::{self, Layout, Node};

/// With any of these words, a release may take a chart from a folder, or take a name from somewhere else.
const WORDS_OF_UNKNOWN_INPUT: [&str; 6] =
    ["GitRepository", "Bucket", "ExternalArtifact", "HelmChart", "replacements", "vars:"];

/// The default stands for files that could not be read.
#[derive(Default)]
pub struct Contents {
    /// SHA-256 over every file's name and bytes.
    digest: Option<[u8; 32]>,
    lacks_children: bool,
    /// All the files in one text, if they mention a HelmRelease.
    text_with_release: Option<String>,
}

impl Contents {
    pub fn of(tree: &Tree, artifact: &Artifact) -> Self {
        // A config names files that the walk does not read.
        if !tree.functions.is_empty() {
            return Self::default();
        }
        let stored = || tree.files.all().iter().filter(|file| file.origin == Origin::Stored);
        let mut hasher = Sha256::new();
        let mut add =
            |name: &str, bytes: &[u8]| hasher.update([Sha256::digest(name), Sha256::digest(bytes)].concat());
        for file in stored() {
            add(&format!("{} {}", file.name, artifact.has_file(&file.path)), &file.bytes);
        }
        // The walk was given the top kustomization with the spec merged in, so it has not read that file.
        let tops = artifact.kustomizations_in(&tree.top().folder);
        let top = tops.first().and_then(|path| tree.loader.read(path).ok()).unwrap_or_default();
        add(&format!("{} {}", tops.len(), tree.files.linked_paths().count()), &top);

        let text: String =
            stored().map(|file| &file.bytes).chain([&top]).filter_map(|bytes| files::decode(bytes)).collect();
        let mut resources = stored().filter(|file| file.has_role(Role::Resource));
        let has_known_kinds = !tree.has_skipped_remotes && resources.all(has_known_kinds);
        Self {
            digest: Some(hasher.finalize().into()),
            lacks_children: has_known_kinds && !text.contains(&format!("{GROUP}/v")),
            text_with_release: text.contains(releases::KIND).then_some(text),
        }
    }

    pub fn has_same_files(&self, other: &Self) -> bool {
        self.digest.is_some() && self.digest == other.digest
    }

    pub fn may_hold_children(&self) -> bool {
        !self.lacks_children
    }

    /// Whether a HelmRelease in these files may read a local chart, or one of the `differing` objects.
    pub fn may_have_changed_release(&self, owner: &Kustomization, differing: &HashSet<Reference>) -> bool {
        let Some(files) = &self.text_with_release else { return false };
        let patches = owner
            .node
            .get("patches")
            .map(|patches| yaml::emit(patches, Layout::Kustomize))
            .unwrap_or_default();
        let has_variable_name =
            |line: &str| line.split_once("name:").is_some_and(|(_, name)| name.contains("${"));
        [files.as_str(), patches.expose()].into_iter().any(|text| {
            WORDS_OF_UNKNOWN_INPUT.iter().any(|word| text.contains(word))
                || differing.iter().any(|object| text.contains(without_hash_suffix(&object.name.name)))
                || (!differing.is_empty()
                    && (mentions_token(text.as_bytes()) || text.lines().any(has_variable_name)))
        })
    }
}

/// This is false if a variable or an encrypted value could make an object a Flux Kustomization.
fn has_known_kinds(file: &SourceFile) -> bool {
    let is_known = |object: &Node| {
        let is_envelope = object.kind().is_empty() && object.get(METADATA_KEY).is_some();
        let is_open = |text: &str| text.contains('$') || mentions_token(text.as_bytes());
        let has_spec = object.get("spec").is_some() || object.get("items").is_some();
        !(is_envelope || (has_spec && (is_open(object.kind()) || is_open(object.api_version()))))
    };
    plaintext::parse_manifests(&file.bytes)
        .is_ok_and(|documents| documents.iter().flat_map(resources_in).all(is_known))
}
