//! Lists the shapes of tree in which kustomize is known to move each token intact, without looking at it.
//!
//! Only for these is substitution exact. A shape that is missing here costs time, and never a wrong result.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::helm::chart;
use crate::krm::resources_in;
use crate::kustomize::generate::{Kind, key_and_path};
use crate::kustomize::tree::{
    EncryptedFiles, FileId, Function, GeneratorSources, Layer, Listing, Role, SourceFile, Tree,
};
use crate::kustomize::{plaintext, scan};
use crate::sops::{Decrypted, EncryptedFile, METADATA_KEY, Syntax, Token};
use crate::yaml::{Node, Step, field_name};

/// The fields of a kustomization, and the built-in plugins, that read no value in a [safe place](is_safe_place).
const SAFE_FIELDS: [&str; 32] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "generators",
    "transformers",
    "validators",
    "secretGenerator",
    "configMapGenerator",
    "generatorOptions",
    "helmCharts",
    "helmGlobals",
    "helmChartInflationGenerator",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "images",
    "imageTags",
    "replicas",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "sortOptions",
    "buildMetadata",
    "SecretGenerator",
    "ConfigMapGenerator",
    "HelmChartInflationGenerator",
];
/// The fields in which a Secret or ConfigMap holds its values.
const DATA_FIELDS: [&str; 3] = ["data", "stringData", "binaryData"];
/// kustomize silently stops reading a dotenv file at a line twice this long.
const MAX_ENV_LINE: usize = 32 << 10;

/// The first thing that was found to be of no safe shape.
pub type Verdict = Result<(), Box<Diagnostic>>;

/// Judges the part of `tree` that kustomize has applied before the top kustomization's transformer `config`.
///
/// `opened` holds the plaintext, or the placeholders, of `encrypted`.
pub fn check(
    tree: &Tree,
    config: Option<&Node>,
    encrypted: &EncryptedFiles,
    opened: &[Arc<Decrypted>],
) -> Verdict {
    if tree.has_skipped_remotes {
        return Err(Diagnostic::detail("the tree has a remote base or file").into());
    }
    for file in tree.files.all() {
        let is_read_by_helm = file.has_role(Role::Chart) && chart::may_hold_encrypted(&file.bytes);
        let is_read = file.has_role(Role::Settings) || file.has_role(Role::HelmValues);
        if is_read_by_helm || (is_read && encrypted.contains(file.id)) {
            return unsafe_in(file, "kustomize or Helm acts on what this encrypted file says");
        }
    }
    if opened.is_empty() {
        return Ok(());
    }
    let (layers, functions) = tree.before_top_transformer(config);
    let sees_tokens = |function: &&Function| {
        function.listing != Listing::Generators && !Function::is_ours(&function.config)
    };
    if let Some(function) = functions.iter().find(sees_tokens) {
        return unsafe_in(&tree.files[function.file], "someone else's function was given the ciphertext");
    }
    let opened = opened.iter().map(|source| (source.file().name.as_str(), &**source)).collect();
    let judge = Judge { tree, layers, functions, opened };
    layers.iter().try_for_each(|layer| judge.check_layer(layer))?;
    judge.check_manifests()?;
    judge.check_patches()
}

struct Judge<'a> {
    tree: &'a Tree,
    layers: &'a [Layer],
    functions: &'a [Function],
    /// Each encrypted file, by its name.
    opened: HashMap<&'a str, &'a Decrypted>,
}

impl Judge<'_> {
    fn check_layer(&self, layer: &Layer) -> Verdict {
        let file = &self.tree.files[layer.file];
        if let Some(name) = layer.fields.names.iter().find(|name| !SAFE_FIELDS.contains(&name.as_str())) {
            return unsafe_in(file, &format!("`{name}` may read an encrypted value"));
        }
        layer
            .fields
            .generator_sources()
            .try_for_each(|(kind, generator)| self.check_generator(kind, generator, layer))
    }

    /// A generator may have one encrypted dotenv file. Its other files must be stored as their plaintext would be.
    fn check_generator(&self, kind: Kind, generator: &GeneratorSources, layer: &Layer) -> Verdict {
        let encrypted = |path: &str| {
            let file = &self.tree.files[self.tree.files.find(&layer.folder, path)?];
            Some((file, *self.opened.get(file.name.as_str())?))
        };
        let is_text = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
        let envs = generator.envs.iter().chain(&generator.env).filter_map(|path| encrypted(path));
        for (position, (file, source)) in envs.enumerate() {
            let has_short_lines =
                file.bytes.split(|byte| *byte == b'\n').all(|line| line.len() < MAX_ENV_LINE);
            let has_text_after_token = source.file().documents.iter().any(|pairs| {
                pairs.any_scalar(&mut |value| {
                    Token::parse(value.text()).is_some_and(|token| token.text != value.text())
                })
            });
            let is_dotenv = source.file().syntax == Syntax::Dotenv && is_text(&file.bytes);
            if position > 0 || !is_dotenv || !has_short_lines || has_text_after_token {
                return unsafe_in(
                    file,
                    "while it is encrypted, kustomize may misread this file under `envs`",
                );
            }
        }
        for (key, path) in generator.files.iter().filter_map(|entry| key_and_path(entry).ok()) {
            if let (Kind::ConfigMap, Some((file, source))) = (kind, encrypted(path))
                && !(is_text(&file.bytes) && is_text(source.bytes_as(key).expose()))
            {
                return unsafe_in(
                    file,
                    "a ConfigMap holds this file under `binaryData`, or would in plaintext",
                );
            }
        }
        Ok(())
    }

    /// Each token of a manifest or a patch must be a whole value, in a safe place.
    fn check_manifests(&self) -> Verdict {
        for file in self.tree.files.all().iter().filter(|file| file.is_manifest()) {
            if let Some(source) = self.opened.get(file.name.as_str()) {
                self.check_tokens(source.file())?;
                // sops turns a bare `#` in a list into an item, while kustomize drops it.
                if count_items(source.documents()) != count_items(&source.file().documents) {
                    return unsafe_in(file, "decrypting adds an item to a list");
                }
            }
        }
        Ok(())
    }

    fn check_tokens(&self, file: &EncryptedFile) -> Verdict {
        let detail = |cause: &str| Diagnostic::detail(cause).file(&file.name);
        if file.is_envelope() || !matches!(file.syntax, Syntax::Yaml | Syntax::Json) {
            return Err(detail("this manifest is encrypted as one value").into());
        }
        let sets_images = self
            .layers
            .iter()
            .any(|layer| !(layer.fields.images.is_empty() && layer.fields.image_tags.is_empty()));
        for resource in file.documents.iter().flat_map(resources_in) {
            for (path, node) in scan::encrypted_fields(resource) {
                let token =
                    node.text().and_then(|text| Token::parse(text).filter(|token| token.text == text));
                let is_safe = token.is_some_and(|token| is_safe_place(&path, token.kind, sets_images));
                if !is_safe && path.first().and_then(|step| step.key()) != Some(METADATA_KEY) {
                    return Err(detail("kustomize may read this encrypted value")
                        .line(node.line)
                        .field(field_name(&path))
                        .into());
                }
            }
        }
        Ok(())
    }

    fn check_patches(&self) -> Verdict {
        let mut merges = Vec::new();
        for layer in self.layers {
            for patch in layer.fields.all_patches() {
                let file = patch.path.as_ref().and_then(|path| self.tree.files.find(&layer.folder, path));
                let documents = match (file, &patch.patch) {
                    (Some(file), _) => self.documents(file),
                    (None, Some(text)) if !EncryptedFile::may_be_one(text.expose().as_bytes()) => {
                        plaintext::parse_manifests(text.expose().as_bytes()).ok()
                    }
                    (None, _) => None,
                };
                let file = &self.tree.files[file.unwrap_or(layer.file)];
                let Some(documents) = documents else {
                    return unsafe_in(file, "a patch cannot be read as it is stored");
                };
                if !documents.iter().flat_map(Node::items).all(avoids_safe_places) {
                    return unsafe_in(file, "a JSON6902 patch reaches into a field that may be encrypted");
                }
                merges.push((file, documents));
            }
        }
        self.check_merges(&merges)
    }

    /// A string may be merged over anything. But a number or a boolean takes the quotes of the value that it replaces,
    /// and lists may be matched item by item. A token hides both its type and its quotes.
    fn check_merges(&self, merges: &[(&SourceFile, Vec<Node>)]) -> Verdict {
        let non_strings = |documents| values_in(documents).filter(|(_, shape)| *shape != Shape::String);
        if merges.iter().all(|(_, documents)| non_strings(documents).next().is_none()) {
            return Ok(());
        }
        let resources = self.tree.files.all().iter().filter(|file| file.has_role(Role::Resource));
        let resources: Vec<Node> =
            resources.flat_map(|file| self.documents(file.id).unwrap_or_default()).collect();
        let mut counts: HashMap<(Vec<&str>, Shape), usize> = HashMap::new();
        for value in
            merges.iter().flat_map(|(_, documents)| values_in(documents)).chain(values_in(&resources))
        {
            *counts.entry(value).or_default() += 1;
        }
        let has_charts = self.layers.iter().any(|layer| layer.fields.has_helm_charts());
        let has_unseen_values =
            has_charts || self.functions.iter().any(|function| function.listing == Listing::Generators);
        for (file, documents) in merges {
            for (keys, shape) in non_strings(documents) {
                let count = |shape| counts.get(&(keys.clone(), shape)).copied().unwrap_or(0);
                // No other file has a value at these keys that this one would be merged with.
                let is_alone = count(Shape::String) == 0 && count(Shape::List) <= 1;
                let is_encrypted = self.opened.contains_key(file.name.as_str());
                if !is_alone || keys.first() != Some(&"spec") || (has_unseen_values && is_encrypted) {
                    let shape = if shape == Shape::List { "list" } else { "value that is not a string" };
                    return unsafe_in(
                        file,
                        &format!("a patch merges a {shape}, where ciphertext may change the result"),
                    );
                }
            }
        }
        Ok(())
    }

    /// The documents of a manifest or a patch, in plaintext.
    fn documents(&self, file: FileId) -> Option<Vec<Node>> {
        let file = &self.tree.files[file];
        match self.opened.get(file.name.as_str()) {
            Some(source) => Some(source.documents().to_vec()),
            None => plaintext::parse_manifests(&file.bytes).ok(),
        }
    }
}

/// Whether a token of type `kind` stands where kustomize only copies: in a Secret's data, or a HelmRelease's values.
pub(super) fn is_safe_place(path: &[Step<'_>], kind: &str, sets_images: bool) -> bool {
    // A key that starts with `$` is a directive. `images` looks for containers at any depth.
    let is_read =
        |key: &str| key.starts_with('$') || (sets_images && matches!(key, "containers" | "initContainers"));
    match path {
        _ if path.iter().filter_map(|step| step.key()).any(is_read) => false,
        [Step::Key(field), Step::Key(_)] if DATA_FIELDS.contains(field) => kind == "str",
        [Step::Key("spec"), Step::Key("values"), _, ..] => true,
        _ => false,
    }
}

/// Whether a JSON6902 operation neither reads nor writes a safe place, nor anything that holds one.
fn avoids_safe_places(operation: &Node) -> bool {
    let avoids = |pointer: &str| match pointer.split('/').collect::<Vec<_>>()[..] {
        ["", "spec", field, ..] => field != "values",
        ["", field, ..] => {
            !DATA_FIELDS.contains(&field) && !["", "spec", "kind", METADATA_KEY].contains(&field)
        }
        _ => false,
    };
    operation.text_at(&["path"]).is_some_and(avoids) && operation.text_at(&["from"]).is_none_or(avoids)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    String,
    /// A number, a boolean or a date.
    Unquoted,
    List,
}

/// The keys and the shape of each value that is in a safe place, but not inside a list.
fn values_in(documents: &[Node]) -> impl Iterator<Item = (Vec<&str>, Shape)> {
    let mut values = Vec::new();
    for resource in documents.iter().flat_map(resources_in) {
        resource.visit(&mut |path, node| {
            let Some(keys) = path.iter().map(|step| step.key()).collect::<Option<Vec<_>>>() else { return };
            let shape = match node.as_scalar() {
                _ if node.is_map() || node.is_null() || !is_safe_place(path, "str", false) => return,
                Some(scalar) if scalar.is_string() && scalar.as_bool_in_yaml_1_1().is_none() => Shape::String,
                Some(_) => Shape::Unquoted,
                None => Shape::List,
            };
            values.push((keys, shape));
        });
    }
    values.into_iter()
}

/// How many list items there are in safe places, not counting the comments that sops stores as items.
fn count_items(documents: &[Node]) -> usize {
    let mut count = 0;
    for resource in documents.iter().flat_map(resources_in) {
        resource.visit(&mut |path, node| {
            let is_item =
                path.last().is_some_and(|step| step.key().is_none()) && is_safe_place(path, "str", false);
            count += usize::from(
                is_item && !node.text().and_then(Token::parse).is_some_and(|token| token.is_comment()),
            );
        });
    }
    count
}

fn unsafe_in(file: &SourceFile, cause: &str) -> Verdict {
    Err(Diagnostic::detail(cause).file(&file.name).into())
}
