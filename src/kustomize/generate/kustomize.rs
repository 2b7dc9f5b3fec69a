//! Builds the resource for one entry of kustomize's `secretGenerator` or `configMapGenerator`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Inputs, key_and_path};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::yaml::{Node, Scalar, encode_wrapped_base64};

/// The kind of resource that a generator makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Secret,
    ConfigMap,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Secret => "Secret",
            Self::ConfigMap => "ConfigMap",
        }
    }
}

/// One Secret or ConfigMap. Plain and encrypted sources mix freely.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Generator {
    pub name: String,
    pub namespace: Option<String>,
    /// A Secret's type. The default is `Opaque`.
    pub r#type: Option<String>,
    pub behavior: Option<Behavior>,
    /// Dotenv files.
    pub envs: Vec<String>,
    /// One more dotenv file, in the older spelling.
    pub env: Option<String>,
    /// Files, each as `path` or `key=path`.
    pub files: Vec<String>,
    /// Values, each as `key=value`.
    #[schemars(with = "Vec<String>")]
    pub literals: Vec<SecretString>,
    pub options: GeneratorOptions,
}

/// What to do about a resource of the same name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    #[default]
    Create,
    Merge,
    Replace,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct GeneratorOptions {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub disable_name_suffix_hash: bool,
    pub immutable: bool,
}

impl GeneratorOptions {
    /// Adds `generatorOptions`. A generator's own labels and annotations win; a flag is on if either sets it.
    pub fn inherit(&mut self, shared: &Self) {
        insert_missing(&mut self.labels, &shared.labels);
        insert_missing(&mut self.annotations, &shared.annotations);
        self.disable_name_suffix_hash |= shared.disable_name_suffix_hash;
        self.immutable |= shared.immutable;
    }
}

fn insert_missing(of_generator: &mut BTreeMap<String, String>, shared: &BTreeMap<String, String>) {
    for (key, value) in shared {
        of_generator.entry(key.clone()).or_insert_with(|| value.clone());
    }
}

/// A key and value for a generated resource.
struct Pair<'a> {
    key: String,
    value: SecretBytes,
    origin: Origin<'a>,
}

/// Where a pair comes from, for messages.
#[derive(Clone, Copy)]
enum Origin<'a> {
    /// A line of a dotenv file's plaintext.
    Env {
        path: &'a str,
        line: usize,
    },
    Literal {
        index: usize,
    },
    File {
        path: &'a str,
    },
}

impl Origin<'_> {
    /// Whether `key` is known to be no secret. A literal may have been encrypted together with its key.
    fn shows_key(self, key: &str, inputs: &impl Inputs) -> bool {
        match self {
            Self::Env { path, .. } => inputs.shows_key(path, key),
            Self::Literal { .. } => false,
            Self::File { .. } => true,
        }
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env { path, line } => write!(f, "line {line} of the plaintext of {path}"),
            Self::Literal { index } => write!(f, "literals[{index}]"),
            Self::File { path } => f.write_str(path),
        }
    }
}

impl Generator {
    /// The paths in `envs`, and then the one in `env`.
    pub fn env_paths(&self) -> impl Iterator<Item = &str> {
        self.envs.iter().chain(&self.env).map(String::as_str)
    }

    /// Builds the resource. The hash suffix and the annotations for the host are left to the caller.
    pub fn generate(&self, kind: Kind, inputs: &impl Inputs) -> Result<Node> {
        let in_resource = |fault: Diagnostic| fault.resource(Some(format!("{}/{}", kind.name(), self.name)));
        let values = self.read_pairs(inputs).and_then(|pairs| values_by_key(pairs, inputs));
        let values = values.map_err(|faults| faults.map(in_resource))?;

        let GeneratorOptions { labels, annotations, immutable, .. } = &self.options;
        let mut resource =
            new_resource(kind, metadata(&self.name, self.namespace.as_deref(), labels, annotations));
        match kind {
            Kind::Secret => {
                let secret_type = self.r#type.as_deref().filter(|name| !name.is_empty()).unwrap_or("Opaque");
                resource.set("type", Node::string(secret_type));
                set_secret_data(&mut resource, values);
            }
            Kind::ConfigMap => set_config_map_data(&mut resource, values),
        }
        if *immutable {
            resource.set("immutable", Scalar::plain("true").into());
        }
        Ok(resource)
    }

    /// Reads the sources in kustomize's order: dotenv files, literals, and then whole files.
    fn read_pairs(&self, inputs: &impl Inputs) -> Result<Vec<Pair<'_>>> {
        let mut pairs = Vec::new();
        for path in self.env_paths() {
            pairs.extend(read_env_file(path, inputs)?);
        }
        for (index, literal) in self.literals.iter().enumerate() {
            let Some(pair) = parse_literal(literal.expose(), index) else {
                return Diagnostic::error(Code::Generator, "this is not `key=value`")
                    .field(format!("literals[{index}]"))
                    .fix("add the key")
                    .refuse();
            };
            pairs.push(pair);
        }
        for source in &self.files {
            let (key, path) = key_and_path(source)?;
            pairs.push(Pair {
                key: key.to_owned(),
                value: inputs.file(path, key),
                origin: Origin::File { path },
            });
        }
        Ok(pairs)
    }
}

/// Reads dotenv as kustomize does: quotes are part of the value, and a line without `=` has an empty value.
fn read_env_file<'a>(path: &'a str, inputs: &impl Inputs) -> Result<Vec<Pair<'a>>> {
    let Ok(text) = inputs.env(path)?.into_string() else {
        return Diagnostic::error(Code::Syntax, "a dotenv file must be UTF-8")
            .file(path)
            .fix("save it as UTF-8, or list it under `files`")
            .refuse();
    };
    let text = text.expose();
    let mut pairs = Vec::new();
    for (line, number) in text.strip_prefix('\u{feff}').unwrap_or(text).split('\n').zip(1..) {
        let line = env_value(line.trim_start());
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !line.starts_with('#') {
            let origin = Origin::Env { path, line: number };
            pairs.push(Pair { key: key.to_owned(), value: value.as_bytes().into(), origin });
        }
    }
    Ok(pairs)
}

/// Drops the CR that ends a dotenv line or value, as kustomize does. Other trailing space stays.
pub fn env_value(text: &str) -> &str {
    text.strip_suffix('\r').unwrap_or(text)
}

/// Parses `key=value`. One pair of quotes around the value is dropped.
fn parse_literal(literal: &str, index: usize) -> Option<Pair<'static>> {
    let (key, value) = literal.split_once('=').filter(|(key, _)| !key.is_empty())?;
    let unquote = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    let value = unquote('"').or_else(|| unquote('\'')).unwrap_or(value);
    Some(Pair { key: key.to_owned(), value: value.as_bytes().into(), origin: Origin::Literal { index } })
}

/// Sorts the values by key, and reports every key that is repeated.
fn values_by_key(pairs: Vec<Pair<'_>>, inputs: &impl Inputs) -> Result<BTreeMap<String, SecretBytes>> {
    let mut first_origins = HashMap::new();
    let mut faults = Report::default();
    for Pair { key, origin, .. } in &pairs {
        let Some(first) = first_origins.get(key) else {
            first_origins.insert(key, *origin);
            continue;
        };
        let fault = if first.shows_key(key, inputs) || origin.shows_key(key, inputs) {
            Diagnostic::error(Code::Generator, format!("the key `{key}` of {first} is repeated in {origin}"))
                .fix("keep it in one source only")
        } else {
            Diagnostic::error(Code::Generator, format!("the key of {first} is repeated in {origin}"))
                .fix("keep it in one source only; a file that is not dotenv belongs under `files`")
        };
        faults.add(fault);
    }
    faults.or_ok(pairs.into_iter().map(|pair| (pair.key, pair.value)).collect())
}

fn set_secret_data(secret: &mut Node, values: BTreeMap<String, SecretBytes>) {
    let data =
        values.into_iter().map(|(key, value)| (key, Node::string(encode_wrapped_base64(value.expose()))));
    secret.set("data", Node::map(data));
}

/// Puts text under `data`, and any other bytes under `binaryData`.
fn set_config_map_data(config_map: &mut Node, values: BTreeMap<String, SecretBytes>) {
    let mut data = Vec::new();
    let mut binary_data = Vec::new();
    for (key, value) in values {
        match value.into_string() {
            Ok(text) => data.push((key, Node::string(text))),
            Err(bytes) => binary_data.push((key, Node::string(encode_wrapped_base64(bytes.expose())))),
        }
    }
    if !data.is_empty() {
        config_map.set("data", Node::map(data));
    }
    if !binary_data.is_empty() {
        config_map.set("binaryData", Node::map(binary_data));
    }
}

/// A Secret or ConfigMap without any data.
pub(super) fn new_resource(kind: Kind, metadata: Node) -> Node {
    Node::map([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string(kind.name())),
        ("metadata", metadata),
    ])
}

/// Builds a resource's `metadata`. An empty namespace, and empty labels or annotations, are left out.
pub(super) fn metadata(
    name: &str,
    namespace: Option<&str>,
    labels: &BTreeMap<String, String>,
    annotations: &BTreeMap<String, String>,
) -> Node {
    let mut metadata = Node::map([("name", Node::string(name))]);
    if let Some(namespace) = namespace.filter(|namespace| !namespace.is_empty()) {
        metadata.set("namespace", Node::string(namespace));
    }
    for (field, map) in [("labels", labels), ("annotations", annotations)] {
        if !map.is_empty() {
            let entries = map.iter().map(|(key, value)| (key.as_str(), Node::string(value.as_str())));
            metadata.set(field, Node::map(entries));
        }
    }
    metadata
}
