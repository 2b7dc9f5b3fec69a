//! Gives a twin placeholders for the values of Secrets whose files are not encrypted.
//!
//! Such a file may be ignored by git, or decrypted for editing. With placeholders here too, the twin shows where
//! replacements and variables have copied those values.

use std::collections::HashSet;

use super::fields::field_mut;
use super::model::Tree;
use super::sources::{FileId, Role, SourceFile};
use crate::base::files;
use crate::krm::{Resource, resources_in_mut};
use crate::kustomize::generate::Kind;
use crate::sops::{EncryptedFile, placeholder_word};
use crate::yaml::{self, Layout, Node, decode_base64};

const VALUE_FIELDS: [&str; 2] = ["data", "stringData"];

impl Tree {
    pub fn hide_plain_secrets(&mut self) {
        let mut generator_inputs = HashSet::new();
        for layer in &self.layers {
            for (_, generator) in layer.fields.generator_sources().filter(|(kind, _)| *kind == Kind::Secret) {
                generator_inputs
                    .extend(generator.paths().filter_map(|path| self.files.find(&layer.folder, path)));
            }
        }
        for id in self.files.all().iter().map(|file| file.id).collect::<Vec<FileId>>() {
            let file = &mut self.files[id];
            if !EncryptedFile::may_be_one(&file.bytes)
                && let Some(text) = with_placeholders(file, generator_inputs.contains(&id))
            {
                file.bytes = text.into_bytes();
            }
        }
    }
}

/// The new text of `file`, if it holds a Secret's values.
fn with_placeholders(file: &mut SourceFile, is_generator_input: bool) -> Option<String> {
    let text = files::decode(&file.bytes)?;
    let mut hider = Hider { file: &file.name, count: 0 };
    let hidden = if is_generator_input && file.roles.contains(&Role::Env) {
        text.lines().map(|line| hider.assignment(line) + "\n").collect()
    } else if is_generator_input {
        hider.value(&text)
    } else if file.is_manifest() && text.contains("Secret") {
        let mut documents = yaml::parse(&text).ok()?;
        documents.iter_mut().flat_map(resources_in_mut).for_each(|resource| hider.manifest(resource));
        yaml::emit_stream(&documents, Layout::Kustomize).expose().to_owned()
    } else {
        for settings in &mut file.settings {
            hider.literals(settings);
            hider.inline_patches(settings);
        }
        yaml::emit_stream(&file.settings, Layout::Kustomize).expose().to_owned()
    };
    (hider.count > 0).then_some(hidden)
}

/// Makes placeholders that depend on where a value stands, and never on the value.
struct Hider<'a> {
    file: &'a str,
    count: usize,
}

impl Hider<'_> {
    fn manifest(&mut self, resource: &mut Node) {
        if resource.kind() != "Secret" {
            return;
        }
        for field in VALUE_FIELDS {
            for value in resource.get_mut(field).into_iter().flat_map(Node::children_mut) {
                self.secret_value(value, field);
            }
        }
    }

    /// `field` is `data` or `stringData`.
    fn secret_value(&mut self, value: &mut Node, field: &str) {
        let text = value.text().unwrap_or_default();
        let decoded = decode_base64(text).filter(|_| field == "data");
        let plaintext = decoded.as_ref().map_or(text.as_bytes(), |decoded| decoded.expose());
        if !is_kept(&String::from_utf8_lossy(plaintext)) {
            *value = Node::string(self.placeholder());
        }
    }

    /// `settings` is a kustomization, or the config of a built-in plugin.
    fn inline_patches(&mut self, settings: &mut Node) {
        self.patch_entry(settings);
        for field in ["patches", "patchesJson6902", "patchesStrategicMerge"] {
            for entry in field_mut(settings, field).into_iter().flat_map(Node::children_mut) {
                if entry.is_map() { self.patch_entry(entry) } else { self.patch(entry, false) }
            }
        }
    }

    fn patch_entry(&mut self, entry: &mut Node) {
        let targets_secrets = entry.text_at(&["target", "kind"]) == Some("Secret");
        if let Some(patch) = entry.get_mut("patch") {
            self.patch(patch, targets_secrets);
        }
    }

    /// `patch` is the text of a strategic merge, or of JSON6902 operations.
    fn patch(&mut self, patch: &mut Node, targets_secrets: bool) {
        let Ok(mut documents) = yaml::parse(patch.text().unwrap_or_default()) else { return };
        let count_before = self.count;
        for document in &mut documents {
            self.manifest(document);
            if targets_secrets {
                document.items_mut().into_iter().flatten().for_each(|operation| self.operation(operation));
            }
        }
        if self.count > count_before {
            *patch = Node::string(yaml::emit_stream(&documents, Layout::Kustomize).expose());
        }
    }

    /// A JSON6902 operation sets one value of a Secret, or the whole map of them.
    fn operation(&mut self, operation: &mut Node) {
        let first_key = operation.text_at(&["path"]).and_then(|path| path.split('/').nth(1));
        let Some(field) = VALUE_FIELDS.into_iter().find(|field| first_key == Some(field)) else { return };
        match operation.get_mut("value") {
            Some(map) if map.is_map() => map.children_mut().for_each(|value| self.secret_value(value, field)),
            Some(value) => self.secret_value(value, field),
            None => {}
        }
    }

    /// `settings` is a kustomization, or the config of a built-in plugin.
    fn literals(&mut self, settings: &mut Node) {
        let generators: Vec<&mut Node> = match settings.kind() {
            "SecretGenerator" => vec![settings],
            _ => field_mut(settings, "secretGenerator").into_iter().flat_map(Node::children_mut).collect(),
        };
        for generator in generators {
            for literal in field_mut(generator, "literals").into_iter().flat_map(Node::children_mut) {
                *literal = Node::string(self.assignment(literal.text().unwrap_or_default()));
            }
        }
    }

    fn assignment(&mut self, text: &str) -> String {
        match text.split_once('=') {
            Some((key, value)) => format!("{key}={}", self.value(value)),
            None => text.to_owned(),
        }
    }

    fn value(&mut self, text: &str) -> String {
        if is_kept(text) { text.to_owned() } else { self.placeholder() }
    }

    fn placeholder(&mut self) -> String {
        self.count += 1;
        placeholder_word(&format!("{} {}", self.file, self.count))
    }
}

/// A plain Secret often holds a template for Flux's variables, or a chart's values. Without those, a twin could not
/// show anything that is made from them.
fn is_kept(value: &str) -> bool {
    let is_helm_values = || yaml::parse(value).is_ok_and(|documents| documents.iter().any(Node::is_map));
    value.is_empty() || value.contains("${") || (value.trim_end().contains('\n') && is_helm_values())
}
