//! Lists patches with their content, and tells which resources each of them can reach.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::warnings::Warnings;
use crate::krm::{Resource, Selector, Target, resources_in};
use crate::kustomize::patch::PatchEntry;
use crate::kustomize::plaintext;
use crate::kustomize::tree::{Layer, SourceFile, Tree};
use crate::sops::Decrypted;
use crate::yaml::Node;

/// One document of a patch: a map for a strategic merge, or a list of JSON6902 operations.
pub struct PatchDocument {
    /// What messages call the patch's file.
    pub file: String,
    pub document: Node,
    /// The entry's `target` without its labels and annotations, which other steps may have changed.
    target: Option<Selector>,
    /// The same with only the kind, for resources that may still be renamed.
    target_kind: Option<Selector>,
}

impl PatchDocument {
    pub fn split(entry: &PatchEntry, file: &str, documents: &[Node]) -> Vec<Self> {
        let mut patches = Vec::new();
        for document in documents {
            let parts = if document.is_list() { vec![document] } else { resources_in(document) };
            for part in parts {
                let target = entry.target.clone().map(|target| Target {
                    label_selector: String::new(),
                    annotation_selector: String::new(),
                    ..target
                });
                let kind =
                    target.as_ref().map(|target| Target { kind: target.kind.clone(), ..Target::default() });
                // kustomize reports a target that is not valid. Until then, it counts as selecting everything.
                let compile = |target: Target| Selector::new(&target).unwrap_or_default();
                patches.push(Self {
                    file: file.to_owned(),
                    document: part.clone(),
                    target: target.map(compile),
                    target_kind: kind.map(compile),
                });
            }
        }
        patches
    }

    /// Whether this patch, in an earlier step of the build, may have been applied to `resource`.
    pub fn matches_as_earlier_step(&self, resource: &Node) -> bool {
        match &self.target {
            Some(target) => target.matches(resource),
            None => resource
                .ids()
                .iter()
                .any(|id| (id.kind, id.name) == (self.document.kind(), self.document.name())),
        }
    }

    /// Whether this patch, in a later step, may be applied to `resource`. By then it may have a prefix or a suffix.
    pub fn matches_as_later_step(&self, resource: &Node) -> bool {
        match &self.target_kind {
            Some(target) => target.matches(resource),
            None => resource
                .ids()
                .iter()
                .any(|id| id.kind == self.document.kind() && self.document.name().contains(id.name)),
        }
    }
}

/// Reads the manifests and patches of a tree as kustomize would read them if none were encrypted.
pub struct Manifests<'a> {
    tree: &'a Tree,
    /// The decrypted files, by name. Any other file is read as it is stored.
    opened: HashMap<&'a str, &'a Decrypted>,
}

impl<'a> Manifests<'a> {
    pub fn new(tree: &'a Tree, opened: &'a [Arc<Decrypted>]) -> Self {
        Self { tree, opened: opened.iter().map(|source| (source.file().name.as_str(), &**source)).collect() }
    }

    /// A file that does not parse has no documents here. kustomize reports it.
    pub fn documents(&self, file: &SourceFile) -> Vec<Node> {
        let documents = match self.opened.get(file.name.as_str()) {
            Some(source) => {
                plaintext::parse_manifests(plaintext::manifest_text(source, &Warnings::default()).expose())
            }
            None => plaintext::parse_manifests(&file.bytes),
        };
        documents.unwrap_or_default()
    }

    pub fn patches<'l>(&self, layers: impl IntoIterator<Item = &'l Layer>) -> Vec<PatchDocument> {
        let mut patches = Vec::new();
        for layer in layers {
            for entry in layer.fields.all_patches() {
                let path = entry.path.as_ref().and_then(|path| self.tree.files.find(&layer.folder, path));
                let file = &self.tree.files[path.unwrap_or(layer.file)];
                let documents = match &entry.patch {
                    Some(text) => plaintext::parse_manifests(text.expose().as_bytes()).unwrap_or_default(),
                    None if path.is_some() => self.documents(file),
                    None => continue,
                };
                patches.extend(PatchDocument::split(&entry, &file.name, &documents));
            }
        }
        patches
    }
}
