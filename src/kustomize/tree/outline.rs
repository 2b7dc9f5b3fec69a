//! Tells from a tree's files alone which kinds of resource its build can give, and under which names.

use super::model::Tree;
use super::sources::{Role, SourceFile};
use crate::krm::{Resource, resources_in};
use crate::kustomize::plaintext;
use crate::sops::mentions_token;
use crate::yaml::{self, Node, is_go_field};

/// These fields bring in resources that no file shows, or can write to any field.
const OPAQUE_FIELDS: [&str; 9] = [
    "generators",
    "transformers",
    "validators",
    "helmCharts",
    "helmGlobals",
    "helmChartInflationGenerator",
    "replacements",
    "vars",
    "crds",
];

#[derive(Default)]
pub struct Outline {
    /// The resources as their files have them. Of a generated one, this has only the kind and the name.
    pub resources: Vec<Node>,
    /// Whether a resource may get another name, apart from a hash suffix.
    pub may_rename: bool,
}

impl Outline {
    /// Returns `None` unless the build is sure to give only these resources, each under its own kind.
    pub fn of(tree: &Tree) -> Option<Self> {
        let mut outline = Self::default();
        for name in tree.layers.iter().flat_map(|layer| &layer.fields.names) {
            if OPAQUE_FIELDS.contains(&name.as_str()) {
                return None;
            }
            outline.may_rename |= matches!(&**name, "namePrefix" | "nameSuffix");
        }
        for file in tree.files.all() {
            outline.add_file(file)?;
        }
        let is_named = |resource: &Node| !resource.kind().is_empty() && resource.hidden_identity().is_none();
        (!tree.has_skipped_remotes && outline.resources.iter().all(is_named)).then_some(outline)
    }

    fn add_file(&mut self, file: &SourceFile) -> Option<()> {
        let parse = || plaintext::parse_manifests(&file.bytes).ok();
        if file.has_role(Role::Resource) {
            let documents = parse()?;
            self.resources.extend(
                documents.iter().filter(|document| !document.is_null()).flat_map(resources_in).cloned(),
            );
        }
        if file.has_role(Role::Settings) || file.has_role(Role::Patch) {
            // What is encrypted here could say anything.
            if mentions_token(&file.bytes) {
                return None;
            }
            // Flux may have generated a kustomization, and then only `settings` has it. A patch's file has to be parsed.
            let documents = if file.settings.is_empty() { parse()? } else { file.settings.clone() };
            for document in &documents {
                self.add_generators(document);
                self.add_edits(document)?;
            }
        }
        Some(())
    }

    fn add_generators(&mut self, kustomization: &Node) {
        for (field, kind) in [("secretGenerator", "Secret"), ("configMapGenerator", "ConfigMap")] {
            for generator in yaml::go_field(kustomization, field).into_iter().flatten().flat_map(Node::items)
            {
                let name =
                    yaml::go_field(generator, "name").ok().flatten().cloned().unwrap_or_else(Node::null);
                self.resources.push(Node::map([
                    ("kind", Node::string(kind)),
                    ("metadata", Node::map([("name", name)])),
                ]));
            }
        }
    }

    /// Notes whether anything in `node` may change a name, and returns `None` if it may change a kind. A JSON6902 patch
    /// and a field spec both name their field under `path`.
    fn add_edits(&mut self, node: &Node) -> Option<()> {
        for (key, child) in node.keyed_children() {
            let is = |name: &str| key.is_some_and(|key| is_go_field(key, name));
            let mut path = child.text().filter(|_| is("path"));
            if node.get("op").is_some() {
                // An operation ignores what comes before the first slash, and without one it replaces the whole resource.
                path = path.map(|path| path.split_once('/').map_or("kind", |(_, rest)| rest));
            }
            let path = path.map(|path| path.trim_start_matches('/'));
            if path == Some("kind") || allows(key, "allowKindChange") {
                return None;
            }
            self.may_rename |=
                matches!(path, Some("metadata" | "metadata/name")) || allows(key, "allowNameChange");
            // An entry of `patchesStrategicMerge` is a patch's text, or the name of its file.
            let entries = child.items().iter().filter(|_| is("patchesStrategicMerge"));
            for inline in entries.chain(is("patch").then_some(child)).filter_map(Node::text) {
                plaintext::parse_manifests(inline.as_bytes())
                    .ok()?
                    .iter()
                    .try_for_each(|patch| self.add_edits(patch))?;
            }
            self.add_edits(child)?;
        }
        Some(())
    }
}

/// Whether `key` lets a strategic merge patch make this `change`. kustomize takes it as an option, or as an annotation.
fn allows(key: Option<&str>, change: &str) -> bool {
    key.and_then(|key| key.rsplit('/').next()).is_some_and(|name| is_go_field(name, change))
}
