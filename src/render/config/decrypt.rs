//! Reads `kind: Decrypt`. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::model::Config;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::krm::Selector;
use crate::kustomize::generate::{Generator, GeneratorOptions, Kind};
use crate::kustomize::patch::PatchEntry;
use crate::sops::Mac;
use crate::yaml::{self, Node};

pub const FIELDS_OF_ENCRYPT: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The config of the unsops function. `Encrypt`, the last mutator of a Kptfile, has no fields of its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend(
    "if" = {"properties": {"kind": {"const": "Encrypt"}}},
    "then" = {"propertyNames": {"enum": FIELDS_OF_ENCRYPT}},
))]
struct Decrypt {
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    #[serde(rename = "kind")]
    _kind: ConfigKind,
    /// A name, and the function annotation unless the plugin folder is used.
    #[serde(default, rename = "metadata")]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    _metadata: BTreeMap<String, IgnoredAny>,
    /// What a MAC must prove. `--mac` and `UNSOPS_MAC` outrank this.
    #[serde(default)]
    mac: Option<Mac>,
    /// Files of manifests, which may be encrypted whole, and folders, which add what `unsops build` prints.
    #[serde(default)]
    resources: Vec<String>,
    #[serde(default)]
    patches: Vec<PatchEntry>,
    #[serde(default)]
    secret_generator: Vec<Generator>,
    #[serde(default)]
    config_map_generator: Vec<Generator>,
    /// Options for all of this config's generators.
    #[serde(default)]
    generator_options: GeneratorOptions,
}

#[derive(Deserialize, JsonSchema)]
enum ApiVersion {
    #[serde(rename = "unsops/v1")]
    V1,
}

#[derive(Deserialize, JsonSchema)]
enum ConfigKind {
    Decrypt,
    Encrypt,
}

/// Draft 7, which editors know best.
pub fn schema() -> String {
    format!("{:#}\n", SchemaSettings::draft07().into_generator().into_root_schema_for::<Decrypt>().as_value())
}

pub fn read(node: &Node) -> Result<Config> {
    let decrypt: Decrypt = yaml::deserialize(node)?;
    let mut faults = Report::default();
    for (index, patch) in decrypt.patches.iter().enumerate() {
        if patch.path.is_some() == patch.patch.is_some() {
            faults.add(
                Diagnostic::error(Code::Config, "a patch needs either `path` or `patch`")
                    .field(format!("patches[{index}]"))
                    .fix("give exactly one"),
            );
        }
        faults.collect(patch.target.as_ref().map(Selector::new).transpose());
    }
    let mut generators = Vec::new();
    for (kind, field, listed) in [
        (Kind::ConfigMap, "configMapGenerator", decrypt.config_map_generator),
        (Kind::Secret, "secretGenerator", decrypt.secret_generator),
    ] {
        for (index, mut generator) in listed.into_iter().enumerate() {
            let fault = |cause: &str, fix: &str| {
                Diagnostic::error(Code::Config, cause).field(format!("{field}[{index}]")).fix(fix)
            };
            if generator.name.is_empty() {
                faults.add(fault("the field `name` is missing", "add it"));
            }
            if kind == Kind::ConfigMap && generator.r#type.is_some() {
                faults.add(fault("unknown field `type`", "remove it: only a Secret has a type"));
            }
            generator.options.inherit(&decrypt.generator_options);
            generators.push((kind, generator));
        }
    }
    faults.or_ok(Config {
        mac: decrypt.mac,
        resources: decrypt.resources,
        patches: decrypt.patches,
        generators,
        ..Config::default()
    })
}

/// kpt's `configMap:` and `key=value` arguments. Each value is the YAML of the field of that name.
pub fn read_config_map(node: &Node) -> Result<Config> {
    let mut config =
        Node::map([("apiVersion", Node::string("unsops/v1")), ("kind", Node::string("Decrypt"))]);
    for entry in node.get("data").map_or(&[][..], Node::entries) {
        let value = yaml::parse(entry.node.text().unwrap_or_default())
            .map_err(|faults| faults.map(|fault| fault.field(entry.key.text())))?;
        config.set(entry.key.text(), value.into_iter().next().unwrap_or_else(Node::null));
    }
    read(&config)
}
