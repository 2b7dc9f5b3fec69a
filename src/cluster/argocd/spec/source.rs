//! Reads one source of an Application, with the options for its tool.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{fields, merge_patch};
use crate::base::diagnostic::Result;
use crate::base::secret::SecretString;
use crate::base::wording::{all_named, named, wording};
use crate::cluster::argocd::fault;
use crate::git::address::repository_address;
use crate::yaml::{self, Node, Scalar, Typed};

const OPTION_BLOCKS: [&str; 4] = ["directory", "helm", "kustomize", "plugin"];
/// An override file cannot change these.
const FIXED_FIELDS: [&str; 4] = ["chart", "path", "repoURL", "targetRevision"];
/// These only change what other options do, so a block with nothing else counts as empty.
const MODIFIERS: [&str; 5] = [
    "commonAnnotationsEnvsubst",
    "forceCommonAnnotations",
    "forceCommonLabels",
    "labelIncludeTemplates",
    "labelWithoutSelector",
];

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    #[serde(default, rename = "repoURL")]
    pub repo_url: String,
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    pub target_revision: String,
    #[serde(default)]
    pub chart: String,
    #[serde(default)]
    pub r#ref: String,
    pub directory: Option<DirectoryOptions>,
    pub helm: Option<HelmOptions>,
    pub kustomize: Option<KustomizeOptions>,
    pub plugin: Option<PluginOptions>,
    /// The source as it is written, for the fields that hold any YAML.
    #[serde(skip, default = "Node::null")]
    pub node: Node,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct DirectoryOptions {
    pub recurse: bool,
    pub include: String,
    pub exclude: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmOptions {
    pub version: String,
    pub release_name: String,
    pub namespace: String,
    pub value_files: Vec<String>,
    pub ignore_missing_value_files: bool,
    pub values: SecretString,
    pub parameters: Vec<Parameter>,
    pub file_parameters: Vec<FileParameter>,
    pub pass_credentials: bool,
    pub skip_crds: bool,
    pub skip_tests: bool,
    pub skip_schema_validation: bool,
    pub kube_version: String,
    pub api_versions: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameter {
    pub name: String,
    pub value: SecretString,
    pub force_string: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct FileParameter {
    pub name: String,
    pub path: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizeOptions {
    pub name_prefix: String,
    pub name_suffix: String,
    pub namespace: String,
    pub images: Vec<String>,
    pub replicas: Vec<Replicas>,
    pub common_labels: BTreeMap<String, String>,
    pub force_common_labels: bool,
    pub label_without_selector: bool,
    pub label_include_templates: bool,
    pub common_annotations: BTreeMap<String, String>,
    pub force_common_annotations: bool,
    pub common_annotations_envsubst: bool,
    pub components: Vec<String>,
    pub ignore_missing_components: bool,
    pub version: String,
    pub kube_version: String,
    pub api_versions: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Replicas {
    pub name: String,
    pub count: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct PluginOptions {
    pub name: String,
}

impl Source {
    pub fn read(node: Node) -> Result<Self> {
        fields::check(&node, "source", &fields::SOURCE)?;
        check_numbers(&node, "")?;
        let source = yaml::deserialize_lenient(&node)?;
        Ok(Self { node, ..source })
    }

    pub fn without_empty_options(node: &Node) -> Node {
        let mut node = node.clone();
        for block in ["directory", "helm", "kustomize"] {
            let is_set = |(key, value): (Option<&str>, &Node)| match key.unwrap_or_default() {
                "valuesObject" => value.is_map(),
                "jsonnet" => !value.children().all(is_empty),
                key => !MODIFIERS.contains(&key) && !is_empty(value),
            };
            if node.get(block).is_some_and(|options| !options.keyed_children().any(is_set)) {
                node.remove(block);
            }
        }
        node
    }

    /// This source with what an override file in its folder says.
    pub fn with_override(&self, patch: &Node) -> Result<Self> {
        let (mut node, mut patch) = (self.node.clone(), patch.clone());
        for field in FIXED_FIELDS {
            patch.remove(field);
        }
        merge_patch::apply(&mut node, &patch);
        restore_absent_fields(&mut node, &self.node);
        Self::read(node)
    }

    pub fn check_has_one_type(&self) -> Result<()> {
        let blocks: Vec<&str> = OPTION_BLOCKS
            .into_iter()
            .filter(|block| self.node.get(block).is_some_and(Node::is_map))
            .collect();
        if blocks.len() < 2 {
            return Ok(());
        }
        fault::error(wording("a source has options for more than one type: {}", [all_named(blocks, " and ")]))
            .fix("keep one of those blocks; one in .argocd-source.yaml counts too")
            .refuse()
    }

    pub fn is_oci_artifact(&self) -> bool {
        self.repo_url.starts_with("oci://")
    }

    /// Whether it only lends its files to other sources.
    pub fn renders_nothing(&self) -> bool {
        self.path.is_empty() && self.chart.is_empty() && !(self.is_oci_artifact() && self.r#ref.is_empty())
    }
}

/// Argo CD decodes the patched source onto the `old` one. So a field that the patch removes keeps its value, and an item
/// of a list inherits from the one that had its position.
fn restore_absent_fields(node: &mut Node, old: &Node) {
    if let Some(items) = node.items_mut() {
        for (item, old) in items.iter_mut().zip(old.items()) {
            restore_absent_fields(item, old);
        }
    } else if node.is_map() {
        for (key, old) in old.entries().iter().map(|entry| (entry.key.text(), &entry.node)) {
            match node.get(key) {
                None => node.set(key, old.clone()),
                // These values are raw JSON, which is replaced whole.
                Some(_) if key == "valuesObject" => {}
                Some(_) => restore_absent_fields(node.slot(key), old),
            }
        }
    }
}

/// Argo CD refuses a number where it expects text. By then `1.10` has become `1.1`, so it cannot be taken as text either.
fn check_numbers(node: &Node, field: &str) -> Result<()> {
    if matches!(node.as_scalar().map(Scalar::typed), Some(Typed::Int(_) | Typed::Float(_))) {
        return fault::error(wording(
            "a source's {} is a number, and Argo CD takes only text there",
            [named(field)],
        ))
        .fix("put it in quotes")
        .refuse();
    }
    let mut children =
        node.keyed_children().filter(|(key, _)| !matches!(key, Some("count" | "valuesObject")));
    children.try_for_each(|(key, child)| check_numbers(child, key.unwrap_or(field)))
}

/// Whether Go would take `node` for a field that is not set.
pub fn is_empty(node: &Node) -> bool {
    match node.as_scalar() {
        Some(scalar) => {
            node.is_null() || scalar.text().is_empty() || (scalar.text() == "false" && !scalar.is_string())
        }
        None => node.children().next().is_none(),
    }
}

/// What is the same in each spelling of a `repoURL`. Argo CD writes a registry of charts without a scheme.
pub fn address(url: &str) -> String {
    repository_address(&if url.contains("://") || url.contains('@') {
        url.to_owned()
    } else {
        format!("oci://{url}")
    })
}
