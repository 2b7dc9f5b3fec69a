//! What stands at each path of the mirror. It is worked out before anything is decrypted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::helm::{self, Values};
use super::mirror::Mirror;
use super::plugins;
use crate::diagnostic::{Report, Result};
use crate::files;
use crate::journal::Journal;
use crate::krm::{Resource, resources_in_mut};
use crate::kustomization::{FileId, Role, SourceFile, Tree, field_mut, is_inline};
use crate::resolve::{is_left_out, manifests};
use crate::secret::SecretBytes;
use crate::sops::Decrypted;
use crate::yaml::{self, Layout, Node, Scalar, Value};

/// What a pipe will give.
pub enum Content {
    Ready(SecretBytes),
    /// A file as `sops decrypt` prints it, or as it is if it is plain.
    File(FileId),
    Values(Values),
}

/// All paths here are real ones.
#[derive(Default)]
pub struct Plan<'a> {
    pub copies: Vec<(PathBuf, &'a [u8])>,
    pub pipes: Vec<(PathBuf, Content)>,
    /// Pipes under a name of their own, and the files that they stand for.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Plan<'a> {
    pub fn new(tree: &'a Tree, mirror: &Mirror, redacting: bool) -> Result<Self> {
        let mut plan = Self::default();
        for (id, file) in tree.files.iter().enumerate() {
            let path = file.path.clone();
            let mut rewriter =
                Rewriter { tree, mirror, redacting, plan: &mut plan, file: id, changed: false };
            let rewritten =
                rewriter.documents(&file.settings).map_err(|faults| faults.in_file(&file.name))?;
            let only_for_helm = file.roles.iter().all(|role| matches!(role, Role::Chart | Role::HelmValues));
            match (rewritten, &file.encrypted) {
                (Some(text), _) => plan.pipes.push((path, Content::Ready(text))),
                // Helm refuses a pipe inside a chart, and gets values from stand-ins. It must not see the ciphertext's keys.
                (None, Some(_)) if only_for_helm => {
                    plan.copies.push((path, if helm::is_defaults(file) { b"{}\n" } else { &file.bytes }))
                }
                (None, Some(_)) => plan.pipes.push((path, Content::File(id))),
                (None, None) if id == 0 => plan.pipes.push((path, Content::File(id))),
                (None, None) => plan.copies.push((path, &file.bytes)),
            }
        }
        Ok(plan)
    }

    /// Each pipe's bytes, now that the files are open.
    pub fn contents(
        self,
        tree: &Tree,
        opened: &[Decrypted],
        journal: &Journal,
    ) -> Result<Vec<(PathBuf, SecretBytes)>> {
        let by_file: HashMap<_, _> =
            opened.iter().map(|source| (Arc::as_ptr(&source.file), source)).collect();
        let plaintext = |id: FileId| {
            let file = &tree.files[id];
            match file.encrypted.as_ref().and_then(|encrypted| by_file.get(&Arc::as_ptr(encrypted))) {
                Some(source) => plaintext(file, source, journal),
                None => Ok(file.bytes.as_slice().into()),
            }
        };
        let mut faults = Report::default();
        let content = |(path, content)| {
            let bytes = match content {
                Content::Ready(bytes) => Ok(bytes),
                Content::File(id) => plaintext(id),
                Content::Values(values) => values.merged(tree, &plaintext),
            };
            Some((path, faults.keep(bytes)?))
        };
        let contents = self.pipes.into_iter().filter_map(content).collect();
        faults.or_ok(contents)
    }
}

fn plaintext(file: &SourceFile, source: &Decrypted, journal: &Journal) -> Result<SecretBytes> {
    Ok(match &file.key {
        _ if file.is_manifest() && source.is_redacted() => {
            yaml::emit_stream(&manifests(source, journal)?, Layout::Kustomize).into_bytes()
        }
        _ if file.roles.contains(&Role::Env) => source.bytes_as_env(journal),
        _ if file.roles.contains(&Role::HelmValues) && source.is_opaque() => SecretBytes::default(),
        Some(key) => source.bytes_as(key),
        None => source.bytes(),
    })
}

/// Changes a kustomization or config for life in the mirror.
struct Rewriter<'p, 'a> {
    tree: &'a Tree,
    mirror: &'p Mirror,
    redacting: bool,
    plan: &'p mut Plan<'a>,
    file: FileId,
    changed: bool,
}

impl Rewriter<'_, '_> {
    /// The new text, if anything had to change.
    fn documents(&mut self, documents: &[Node]) -> Result<Option<SecretBytes>> {
        let mut documents = documents.to_vec();
        let was_changed = std::mem::take(&mut self.changed);
        for document in documents.iter_mut().flat_map(resources_in_mut) {
            self.document(document)?;
        }
        let rewritten = self.changed.then(|| yaml::emit_stream(&documents, Layout::Kustomize).into_bytes());
        self.changed |= was_changed;
        Ok(rewritten)
    }

    fn document(&mut self, document: &mut Node) -> Result<()> {
        if plugins::to_plugin_form(document) {
            self.changed = true;
            return Ok(());
        }
        let Some(layer) = self.tree.layers.iter().find(|layer| {
            layer.file == self.file && layer.fields.is_built_in == (document.api_version() == "builtin")
        }) else {
            return Ok(());
        };
        self.changed |= helm::serve_values(document, layer, self.tree, self.plan)?;
        if self.redacting {
            self.drop_left_out_patches(document, &layer.folder);
        }
        for field in ["generators", "transformers", "validators"] {
            let entries = field_mut(document, field).into_iter().flat_map(Node::children_mut);
            for entry in entries.filter(|entry| entry.text().is_some_and(is_inline)) {
                let inline = yaml::parse(entry.text().unwrap_or_default())?;
                if let Some(text) = self.documents(&inline)? {
                    *entry = Scalar::from_bytes(text).into();
                }
            }
        }
        self.mirror_absolute_paths(document, "");
        Ok(())
    }

    fn drop_left_out_patches(&mut self, kustomization: &mut Node, folder: &Path) {
        let tree = self.tree;
        let is_left_out = |entry: &mut Node| {
            let file = entry.text_at(&["path"]).or(entry.text()).and_then(|path| tree.find(folder, path));
            file.and_then(|file| tree.files[file].encrypted.as_deref()).is_some_and(is_left_out)
        };
        for field in ["patches", "patchesJson6902", "patchesStrategicMerge"] {
            if let Some(entries) = field_mut(kustomization, field).and_then(Node::items_mut) {
                self.changed |= entries.extract_if(.., is_left_out).count() > 0;
            }
        }
    }

    /// An absolute path would lead out of the mirror, to the ciphertext. `field` is the key above `node`.
    fn mirror_absolute_paths(&mut self, node: &mut Node, field: &str) {
        match &mut node.value {
            Value::Map(entries) => entries
                .iter_mut()
                .for_each(|entry| self.mirror_absolute_paths(&mut entry.node, entry.key.text())),
            Value::List(items) => items.iter_mut().for_each(|item| self.mirror_absolute_paths(item, field)),
            Value::Scalar(scalar) => {
                let text = scalar.text();
                let (key, path) =
                    text.split_at(text.find('=').filter(|_| field == "files").map_or(0, |at| at + 1));
                let is_chart_home = field == "chartHome" && Path::new(path).is_dir();
                if path.starts_with('/') && (is_chart_home || self.tree.find(Path::new("/"), path).is_some())
                {
                    *scalar = Scalar::string(format!(
                        "{key}{}",
                        self.mirror.path(&files::clean(Path::new(path))).display()
                    ));
                    self.changed = true;
                }
            }
        }
    }
}
