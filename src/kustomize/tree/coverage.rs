//! Finds the encrypted files of a tree whose content reaches the output without passing a `Decrypt` transformer.
//!
//! A transformer gets only what kustomize has collected before it. In one kustomization that order is: resources,
//! generators, components, patches, and then the listed transformers.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::encrypted::EncryptedFiles;
use super::function::{Function, Listing};
use super::model::{Layer, Tree};
use super::sources::SourceFile;
use crate::base::files;

impl Tree {
    /// The files whose ciphertext `kustomize build` would print. For an inline patch, that is its kustomization.
    ///
    /// `embeds_ciphertext` is asked about the files that are not in `encrypted`.
    pub fn left_encrypted(
        &self,
        encrypted: &EncryptedFiles,
        embeds_ciphertext: &dyn Fn(&SourceFile) -> bool,
    ) -> Vec<&SourceFile> {
        let mut search = Search {
            tree: self,
            encrypted,
            embeds_ciphertext,
            layers: HashMap::new(),
            last_transformers: HashMap::new(),
            visited: HashMap::new(),
            found: Vec::new(),
        };
        for (position, layer) in self.layers.iter().enumerate() {
            search.layers.entry(&layer.folder).or_default().push((position, layer));
        }
        for function in &self.functions {
            if Function::is_decrypt(&function.config) && function.listing == Listing::Transformers {
                search.last_transformers.insert(&function.folder, function.layers_before);
            }
        }
        search.visit(&self.top().folder);
        let mut seen = HashSet::new();
        search.found.retain(|file| seen.insert(file.id));
        search.found
    }
}

struct Search<'t, 'e> {
    tree: &'t Tree,
    encrypted: &'e EncryptedFiles,
    embeds_ciphertext: &'e dyn Fn(&SourceFile) -> bool,
    /// The kustomization and the built-in configs of each folder, with their positions in the tree.
    layers: HashMap<&'t Path, Vec<(usize, &'t Layer)>>,
    /// For each folder that lists a `Decrypt` transformer: how many layers come before the last one.
    last_transformers: HashMap<&'t Path, usize>,
    /// What [`Self::visit`] has returned for each folder.
    visited: HashMap<&'t Path, bool>,
    found: Vec<&'t SourceFile>,
}

impl<'t> Search<'t, '_> {
    /// Searches a kustomization that no later transformer covers, from its last step to its first. Returns whether a
    /// transformer was met, which in a Component also covers what the parent has collected so far.
    fn visit(&mut self, folder: &'t Path) -> bool {
        if let Some(has_transformer) = self.visited.get(folder) {
            return *has_transformer;
        }
        let last_transformer = self.last_transformers.get(folder).copied();
        let mut layers = self.layers.get(folder).cloned().unwrap_or_default();
        layers.retain(|(position, _)| last_transformer.is_none_or(|covered| *position >= covered));

        let mut has_transformer = last_transformer.is_some();
        for (_, layer) in &layers {
            self.add_patches(layer);
            for component in layer.components.iter().rev() {
                has_transformer = has_transformer || self.visit(&component.folder);
            }
        }
        if !has_transformer {
            for (_, layer) in &layers {
                self.add_inputs(layer);
                for base in &layer.bases {
                    self.visit(&base.folder);
                }
            }
        }
        self.visited.insert(folder, has_transformer);
        has_transformer
    }

    /// Adds the layer's own settings, and the files by which it changes what it has collected.
    fn add_patches(&mut self, layer: &'t Layer) {
        self.add_file(&self.tree.files[layer.file]);
        for path in layer.fields.replacements.iter().filter_map(|replacement| replacement.path.as_ref()) {
            self.add(layer, path);
        }
        for patch in layer.fields.all_patches() {
            if let Some(path) = &patch.path {
                self.add(layer, path);
            } else if let Some(text) = &patch.patch
                && self.encrypted.has_inline_patch(text.expose())
            {
                self.found.push(&self.tree.files[layer.file]);
            }
        }
    }

    /// Adds the resources, and the inputs of generators and Helm charts.
    fn add_inputs(&mut self, layer: &'t Layer) {
        let fields = &layer.fields;
        let generated = fields.generator_sources().flat_map(|(_, generator)| generator.paths());
        for path in fields.resources.iter().chain(&fields.bases).map(String::as_str).chain(generated) {
            self.add(layer, path);
        }
        for chart in fields.all_helm_charts() {
            let folder = files::clean(&layer.folder.join(fields.chart_folder(&chart)));
            let folder = folder.canonicalize().unwrap_or(folder);
            for file in self.tree.files.all().iter().filter(|file| file.path.starts_with(&folder)) {
                self.add_file(file);
            }
            for path in chart.values_file.iter().chain(&chart.additional_values_files) {
                self.add(layer, path);
            }
        }
    }

    fn add(&mut self, layer: &Layer, path: &str) {
        if let Some(file) = self.tree.files.find(&layer.folder, path) {
            self.add_file(&self.tree.files[file]);
        }
    }

    fn add_file(&mut self, file: &'t SourceFile) {
        if self.encrypted.contains(file.id) || (self.embeds_ciphertext)(file) {
            self.found.push(file);
        }
    }
}
