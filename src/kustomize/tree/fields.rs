//! Reads the fields of a kustomization, as far as unsops depends on them. kustomize validates the rest.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::function::Listing;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;
use crate::krm::Target;
use crate::kustomize::generate::{Kind, key_and_path};
use crate::kustomize::patch::PatchEntry;
use crate::yaml::{self, Node};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The kustomization of a folder that `--encrypt` has written starts with this.
pub const SIGNATURE: &str = "# Written by unsops.";

/// Every field that a kustomization may have. An unknown one could name a file that the walk would not see.
pub const KNOWN_FIELDS: [&str; 34] = [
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
    "replacements",
    "vars",
    "crds",
    "configurations",
    "openapi",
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
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fields {
    pub kind: String,
    pub resources: Vec<String>,
    pub bases: Vec<String>,
    pub components: Vec<String>,
    pub generators: Vec<String>,
    pub transformers: Vec<String>,
    pub validators: Vec<String>,
    pub secret_generator: Vec<GeneratorSources>,
    pub config_map_generator: Vec<GeneratorSources>,
    pub patches: Vec<PatchEntry>,
    pub patches_json6902: Vec<PatchEntry>,
    pub patches_strategic_merge: Vec<SecretString>,
    pub replacements: Vec<Replacement>,
    pub helm_charts: Vec<HelmChart>,
    pub helm_globals: HelmGlobals,
    pub helm_chart_inflation_generator: Vec<OldHelmChart>,
    pub crds: Vec<String>,
    pub configurations: Vec<String>,
    pub openapi: OpenApi,
    pub images: Vec<IgnoredAny>,
    pub image_tags: Vec<IgnoredAny>,
    pub replicas: Vec<IgnoredAny>,
    pub namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub labels: Vec<IgnoredAny>,
    pub common_labels: BTreeMap<String, IgnoredAny>,
    pub common_annotations: BTreeMap<String, IgnoredAny>,
    pub sort_options: SortOptions,
    pub build_metadata: Vec<String>,
    /// The name of each field that is set. For a built-in plugin's config, this holds the plugin's kind instead.
    #[serde(skip)]
    pub names: Vec<String>,
    /// Whether these fields stand for a built-in plugin's config.
    #[serde(skip)]
    pub is_built_in: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct GeneratorSources {
    pub envs: Vec<String>,
    pub env: Option<String>,
    pub files: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Replacement {
    pub path: Option<String>,
    pub targets: Vec<ReplacementTarget>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ReplacementTarget {
    pub select: Target,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmChart {
    pub name: String,
    pub version: String,
    pub repo: String,
    pub release_name: String,
    pub values_file: Option<String>,
    pub additional_values_files: Vec<String>,
    pub values_merge: Option<ValuesMerge>,
}

/// How `valuesInline` meets `valuesFile`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValuesMerge {
    /// The file wins.
    Merge,
    /// The inline values win.
    #[serde(alias = "")]
    Override,
    /// The file is not used.
    Replace,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmGlobals {
    pub chart_home: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldHelmChart {
    pub chart_name: String,
    pub chart_version: String,
    pub chart_repo_url: String,
    pub release_name: String,
    pub chart_home: String,
    pub values: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct OpenApi {
    pub path: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SortOptions {
    pub order: String,
    pub legacy_sort_options: Option<IgnoredAny>,
}

impl GeneratorSources {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter().filter_map(|entry| Some(key_and_path(entry).ok()?.1));
        self.envs.iter().chain(&self.env).map(String::as_str).chain(files)
    }
}

impl Fields {
    /// The entries that may name a file whose content goes into the output.
    pub fn content_entries(&self) -> impl Iterator<Item = &str> {
        let generated = self.generator_sources().flat_map(|(_, generator)| generator.paths());
        let patches =
            self.patches.iter().chain(&self.patches_json6902).filter_map(|patch| patch.path.as_deref());
        let merged = self.patches_strategic_merge.iter().map(SecretString::expose);
        self.resources.iter().map(String::as_str).chain(generated).chain(patches).chain(merged)
    }

    /// `is_public` says whether a message may repeat a field's name.
    pub(super) fn of_kustomization(root: &Node, is_public: &dyn Fn(&str) -> bool) -> Result<Self> {
        let mut names = Vec::new();
        for entry in root.entries() {
            let key = entry.key.text();
            let Some(name) = KNOWN_FIELDS.into_iter().find(|name| yaml::is_go_field(key, name)) else {
                let field = if is_public(key) { format!("`{key}`") } else { "an encrypted field".to_owned() };
                return Diagnostic::error(
                    Code::Kustomization,
                    format!("{field} is an unknown field of a kustomization"),
                )
                .line(entry.node.line)
                .fix("correct its spelling, or remove it")
                .refuse();
            };
            if entry.node.text().is_some() || entry.node.children().next().is_some() {
                names.push(name.to_owned());
            }
        }
        let fields =
            yaml::deserialize_lenient(root).map_err(|faults| faults.with_code(Code::Kustomization))?;
        Ok(Self { names, ..fields })
    }

    pub fn is_component(&self) -> bool {
        self.kind == "Component"
    }

    /// Whether the kustomization does more than collect its resources.
    pub(super) fn edits_resources(&self) -> bool {
        let collects = ["apiVersion", "kind", "metadata", "resources", "bases", "sortOptions"];
        self.names.iter().any(|name| !collects.contains(&name.as_str()))
    }

    /// The entries of `generators`, `transformers` and `validators`, in the order in which kustomize runs them.
    pub(super) fn config_lists(&self) -> Vec<(Listing, String)> {
        let lists = [
            (Listing::Generators, &self.generators),
            (Listing::Transformers, &self.transformers),
            (Listing::Validators, &self.validators),
        ];
        let mut ordered = Vec::new();
        for (listing, entries) in lists {
            let (inline, paths): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| is_inline(entry));
            ordered.extend(inline.into_iter().chain(paths).map(|entry| (listing, entry.clone())));
        }
        ordered
    }

    /// The paths of the resources, patches, replacements and generator inputs.
    pub(super) fn paths(&self) -> impl Iterator<Item = String> {
        let mut paths: Vec<String> = self.all_patches().filter_map(|patch| patch.path).collect();
        paths.extend(self.replacements.iter().filter_map(|replacement| replacement.path.clone()));
        paths.extend(self.resources.iter().chain(&self.bases).chain(&self.transformers).cloned());
        for (_, generator) in self.generator_sources() {
            paths.extend(generator.envs.iter().chain(&generator.env).cloned());
            paths.extend(
                generator.files.iter().filter_map(|entry| Some(key_and_path(entry).ok()?.1.to_owned())),
            );
        }
        paths.into_iter()
    }

    pub(super) fn add_inline_patch(&mut self, text: Option<&str>) {
        if let Some(text) = text {
            self.patches.push(PatchEntry { patch: Some(text.into()), ..PatchEntry::default() });
        }
    }

    pub fn has_helm_charts(&self) -> bool {
        !self.all_helm_charts().is_empty()
    }

    /// The charts of `helmCharts`, and of the older `helmChartInflationGenerator`.
    pub fn all_helm_charts(&self) -> Vec<HelmChart> {
        let old = self.helm_chart_inflation_generator.iter().map(|chart| HelmChart {
            name: chart.chart_name.clone(),
            version: chart.chart_version.clone(),
            repo: chart.chart_repo_url.clone(),
            release_name: chart.release_name.clone(),
            values_file: chart.values.clone(),
            ..HelmChart::default()
        });
        self.helm_charts.iter().cloned().chain(old).collect()
    }

    pub fn generator_sources(&self) -> impl Iterator<Item = (Kind, &GeneratorSources)> {
        let secrets = self.secret_generator.iter().map(|generator| (Kind::Secret, generator));
        secrets.chain(self.config_map_generator.iter().map(|generator| (Kind::ConfigMap, generator)))
    }

    /// The patches of all three fields.
    pub fn all_patches(&self) -> impl Iterator<Item = PatchEntry> {
        let merges = self.patches_strategic_merge.iter().map(|entry| match entry.expose() {
            text if is_inline(text) => PatchEntry { patch: Some(entry.clone()), ..PatchEntry::default() },
            path => PatchEntry { path: Some(path.to_owned()), ..PatchEntry::default() },
        });
        merges.chain(self.patches.iter().chain(&self.patches_json6902).cloned())
    }

    /// The folder that holds a chart, or will once Helm has pulled it.
    pub fn chart_folder(&self, chart: &HelmChart) -> String {
        // Without `helmGlobals`, the last `chartHome` in the older field counts for all charts.
        let old_homes = self.helm_chart_inflation_generator.iter().rev().map(|chart| &chart.chart_home);
        let mut homes = std::iter::once(&self.helm_globals.chart_home).chain(old_homes);
        let home = homes.find(|home| !home.is_empty()).map_or("charts", String::as_str);
        let HelmChart { name, version, repo, .. } = chart;
        if version.is_empty() || repo.is_empty() {
            format!("{home}/{name}")
        } else {
            format!("{home}/{name}-{version}/{name}")
        }
    }
}

pub fn has_kustomization(folder: &Path) -> bool {
    FILE_NAMES.iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

/// Whether an entry that may be a path is YAML instead.
pub fn is_inline(entry: &str) -> bool {
    entry.trim().contains('\n') || entry.starts_with('{')
}

/// A field of a kustomization, in any spelling that kustomize takes for `name`.
pub fn field_mut<'a>(node: &'a mut Node, name: &str) -> Option<&'a mut Node> {
    node.entries_mut()?
        .iter_mut()
        .rfind(|entry| yaml::is_go_field(entry.key.text(), name))
        .map(|entry| &mut entry.node)
}
