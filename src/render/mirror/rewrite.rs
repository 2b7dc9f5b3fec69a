//! Changes a kustomization or config where, left as it is, it would not work in the mirror.

use std::collections::HashMap;
use std::path::Path;

use super::folder::Placement;
use super::helm::HelmValues;
use super::plugins;
use super::stand_in::StandIn;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::krm::resources_in_mut;
use crate::kustomize::redact;
use crate::kustomize::tree::{
    EncryptedFiles, FileId, Layer, Origin, Role, SourceFile, field_mut, is_built_in, is_inline,
};
use crate::render::job::Job;
use crate::yaml::{self, Layout, Node, Scalar, Value};

/// The fields of kustomizations and built-in configs whose text is a path or an address.
const PATH_FIELDS: [&str; 19] = [
    "resources",
    "bases",
    "components",
    "generators",
    "transformers",
    "validators",
    "crds",
    "configurations",
    "path",
    "paths",
    "patchesStrategicMerge",
    "files",
    "envs",
    "env",
    "valuesFile",
    "additionalValuesFiles",
    "values",
    "targetFilePath",
    "chartHome",
];
/// The fields whose maps have such fields in them. Any other map, such as `valuesInline`, is the user's data.
const FIELDS_WITH_PATHS: [&str; 9] = [
    "secretGenerator",
    "configMapGenerator",
    "patches",
    "patchesJson6902",
    "replacements",
    "helmCharts",
    "helmGlobals",
    "helmChartInflationGenerator",
    "openapi",
];

pub struct Rewriter<'a> {
    job: &'a Job<'a>,
    encrypted: &'a EncryptedFiles,
    placement: &'a Placement,
    layers_by_file: HashMap<FileId, Vec<&'a Layer>>,
    helm_values: HelmValues<'a>,
}

impl<'a> Rewriter<'a> {
    pub fn new(job: &'a Job<'a>, encrypted: &'a EncryptedFiles, placement: &'a Placement) -> Self {
        let mut layers_by_file: HashMap<_, Vec<_>> = HashMap::new();
        for layer in &job.tree.layers {
            layers_by_file.entry(layer.file).or_default().push(layer);
        }
        let helm_values = HelmValues::new(job.tree, encrypted);
        Self { job, encrypted, placement, layers_by_file, helm_values }
    }

    /// The new documents of `file`, if anything in it has to change.
    pub fn rewrite(&mut self, file: &SourceFile) -> Result<Option<Vec<Node>>> {
        let mut documents = file.settings.clone();
        let mut is_changed =
            self.rewrite_documents(file.id, &mut documents).map_err(|faults| faults.in_file(&file.name))?;
        if file.id == self.job.tree.top().file
            && self.job.goal.has_last_step()
            && let Some(kustomization) = documents.iter_mut().find(|document| document.is_map())
        {
            add_last_step(kustomization);
            is_changed = true;
        }
        // Two YAML parsers can read odd text in two ways. Under a boundary, kustomize gets the walk's own reading.
        let is_only_settings = file.roles.iter().all(|role| *role == Role::Settings);
        is_changed |= self.job.tree.loader.boundary().is_some() && is_only_settings && !documents.is_empty();
        // What unsops wrote may hold plaintext, so it goes through a pipe like any rewritten file.
        is_changed |= matches!(file.origin, Origin::RenderedConfigs | Origin::MadeUp);
        Ok(is_changed.then_some(documents))
    }

    /// The pipes that the files rewritten since the last call refer to.
    pub fn take_stand_ins(&mut self) -> Vec<StandIn> {
        self.helm_values.take_stand_ins()
    }

    /// Like each method below, this says whether it changed anything.
    fn rewrite_documents(&mut self, file: FileId, documents: &mut [Node]) -> Result<bool> {
        let mut is_changed = false;
        for document in documents.iter_mut().flat_map(resources_in_mut) {
            is_changed |= self.rewrite_document(file, document)?;
        }
        Ok(is_changed)
    }

    fn rewrite_document(&mut self, file: FileId, document: &mut Node) -> Result<bool> {
        if plugins::is_needless(document, self.job.goal) {
            // kustomize passes over an empty document.
            *document = Node::empty_map();
            return Ok(true);
        }
        if plugins::to_plugin_form(document) {
            return Ok(true);
        }
        let mut layers = self.layers_by_file.get(&file).into_iter().flatten();
        let Some(&layer) = layers.find(|layer| layer.fields.is_built_in == is_built_in(document)) else {
            return Ok(false);
        };
        let mut is_changed = self.helm_values.redirect(document, layer)?;
        is_changed |= self.drop_left_out_patches(document, &layer.folder);
        is_changed |= self.rewrite_paths(document, &layer.folder)?;
        Ok(self.rewrite_inline_configs(file, document)? || is_changed)
    }

    fn rewrite_inline_configs(&mut self, file: FileId, kustomization: &mut Node) -> Result<bool> {
        let mut is_changed = false;
        for field in ["generators", "transformers", "validators"] {
            for entry in field_mut(kustomization, field).into_iter().flat_map(Node::children_mut) {
                let Some(text) = entry.text().filter(|text| is_inline(text)) else { continue };
                let mut configs = yaml::parse_with(text, yaml::Options::AS_GO_READS)?;
                if self.rewrite_documents(file, &mut configs)? {
                    *entry = Node::string(yaml::emit_stream(&configs, Layout::Kustomize));
                    is_changed = true;
                }
            }
        }
        Ok(is_changed)
    }

    fn drop_left_out_patches(&self, kustomization: &mut Node, folder: &Path) -> bool {
        let is_left_out = |entry: &mut Node| {
            let file = entry
                .text_at(&["path"])
                .or(entry.text())
                .and_then(|path| self.job.tree.files.find(folder, path));
            let patch = file.and_then(|file| self.encrypted.get(file));
            patch.is_some_and(|patch| redact::leaves_out_patch(self.job.options.mode, patch))
        };
        let mut is_changed = false;
        for field in ["patches", "patchesJson6902", "patchesStrategicMerge"] {
            if let Some(entries) = field_mut(kustomization, field).and_then(Node::items_mut) {
                is_changed |= entries.extract_if(.., is_left_out).count() > 0;
            }
        }
        is_changed
    }

    /// Points the entries that would lead out of the mirror, absolute paths and addresses, at their copies in it.
    fn rewrite_paths(&self, map: &mut Node, folder: &Path) -> Result<bool> {
        let mut is_changed = false;
        for entry in map.entries_mut().into_iter().flatten() {
            let is_one_of = |names: &[&'static str]| {
                names.iter().copied().find(|name| yaml::is_go_field(entry.key.text(), name))
            };
            let (path_field, holds_paths) =
                (is_one_of(&PATH_FIELDS), is_one_of(&FIELDS_WITH_PATHS).is_some());
            let values = match &mut entry.node {
                Node { value: Value::List(items), .. } => items.as_mut_slice(),
                single => std::slice::from_mut(single),
            };
            for value in values {
                if holds_paths {
                    is_changed |= self.rewrite_paths(value, folder)?;
                } else if let (Some(field), Some(text)) = (path_field, value.text())
                    && let Some(mirrored) = self.mirrored_entry(field, text, folder)?
                {
                    *value = Scalar::string(mirrored).into();
                    is_changed = true;
                }
            }
        }
        Ok(is_changed)
    }

    fn mirrored_entry(&self, field: &str, entry: &str, folder: &Path) -> Result<Option<String>> {
        let (key, path) = match entry.find('=') {
            Some(equals) if field == "files" => entry.split_at(equals + 1),
            _ => ("", entry),
        };
        let tree = self.job.tree;
        let file = tree.files.find(folder, path).map(|file| &tree.files[file]);
        if let Some(file) =
            file.filter(|file| matches!(file.origin, Origin::Downloaded | Origin::RenderedConfigs))
        {
            // `buildMetadata` puts a resource's address into the output, so kustomize must download that itself.
            if file.has_role(Role::Resource) && !tree.top().fields.build_metadata.is_empty() {
                return if self.encrypted.contains(file.id) {
                    remote_origin(file).refuse()
                } else {
                    Ok(None)
                };
            }
            return Ok(Some(format!(
                "{key}{}",
                file.path.strip_prefix(folder).unwrap_or(&file.path).display()
            )));
        }
        if path.starts_with('/') && (file.is_some() || field == "chartHome") {
            return Ok(Some(format!(
                "{key}{}",
                self.placement.path(&files::clean(Path::new(path))).display()
            )));
        }
        Ok(None)
    }
}

fn add_last_step(kustomization: &mut Node) {
    match field_mut(kustomization, "transformers").and_then(Node::items_mut) {
        Some(entries) => entries.push(plugins::last_step_entry()),
        None => kustomization.set("transformers", Node::list([plugins::last_step_entry()])),
    }
}

fn remote_origin(file: &SourceFile) -> Diagnostic {
    Diagnostic::error(
        Code::Unsupported,
        "`buildMetadata` cannot give the origin of an encrypted file on the web",
    )
    .file(&file.name)
    .fix("copy the file into the repository, name it as part of a remote base, or remove `buildMetadata`")
}
