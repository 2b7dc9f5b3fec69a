//! Reads Flux's `Kustomization` object, which is not the file of the same name that kustomize reads.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fields;
use super::reference::{WrittenReference, flux_system, target_cluster};
use crate::base::diagnostic::{Report, Result};
use crate::base::secret::SecretString;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::{Name, Reference};
use crate::krm::Resource;
use crate::yaml::{self, Node};

pub const KIND: &str = "Kustomization";
pub const GROUP: &str = "kustomize.toolkit.fluxcd.io";

/// The fields of a spec that kustomize's output depends on.
const BUILD_FIELDS: [&str; 9] = [
    "path",
    "targetNamespace",
    "namePrefix",
    "nameSuffix",
    "patches",
    "components",
    "ignoreMissingComponents",
    "images",
    "buildMetadata",
];

/// The parts of a spec in which the API server takes nothing but strings, and in which people do put numbers.
const STRING_FIELDS: [&[&str]; 6] = [
    &["postBuild", "substitute"],
    &["commonMetadata"],
    &["images"],
    &["targetNamespace"],
    &["namePrefix"],
    &["nameSuffix"],
];

#[derive(Debug)]
pub struct Kustomization {
    pub name: Name,
    /// The spec as it is written.
    pub node: Node,
    /// A faulty spec fails this Kustomization, and not the one that applies it.
    pub spec: Result<Spec>,
    /// Whether unsops made this one up, to stand for a cluster's folder.
    pub is_stand_in: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub path: String,
    pub source_ref: WrittenReference,
    pub components: Vec<String>,
    /// These two go to kustomize as they are written, and are read here only to check their shape.
    #[serde(rename = "patches")]
    _patches: Vec<BTreeMap<String, IgnoredAny>>,
    #[serde(rename = "images")]
    _images: Vec<BTreeMap<String, IgnoredAny>>,
    pub ignore_missing_components: bool,
    pub decryption: Decryption,
    pub post_build: PostBuildSpec,
    pub common_metadata: CommonMetadata,
    pub depends_on: Vec<WrittenReference>,
    pub suspend: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Decryption {
    pub provider: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PostBuildSpec {
    pub substitute: BTreeMap<String, SecretString>,
    pub substitute_from: Vec<SubstituteFrom>,
    pub substitute_strategy: String,
}

#[derive(Debug, Deserialize)]
pub struct SubstituteFrom {
    pub kind: DataKind,
    pub name: String,
    #[serde(default)]
    pub optional: bool,
}

/// The kinds that variables and Helm values come from.
#[derive(Clone, Copy, Debug, Deserialize)]
pub enum DataKind {
    ConfigMap,
    Secret,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CommonMetadata {
    pub labels: BTreeMap<String, SecretString>,
    pub annotations: BTreeMap<String, SecretString>,
}

impl DataKind {
    /// The object of this kind that is called `name`, in the namespace of `holder`.
    pub fn beside(self, holder: &Name, name: &str) -> Reference {
        Reference::new(&format!("{self:?}"), holder.sibling(name))
    }
}

impl Kustomization {
    pub fn is_one(object: &Node) -> bool {
        object.kind() == KIND && object.gvk().group == GROUP
    }

    /// Reads `object`, which is in `cluster`, and puts it in `namespace` if it has none.
    pub fn read(object: &Node, namespace: &str, cluster: &str) -> Self {
        let mut name = Name::of(object, cluster);
        if name.namespace.is_empty() {
            namespace.clone_into(&mut name.namespace);
        }
        Self::new(name, object.get("spec").cloned().unwrap_or_else(Node::null))
    }

    pub fn stand_in(path: &str) -> Self {
        let name = flux_system();
        let source =
            Node::map([("kind", Node::string("GitRepository")), ("name", Node::string(&*name.name))]);
        let spec = Node::map([("path", Node::string(path)), ("sourceRef", source)]);
        Self { is_stand_in: true, ..Self::new(name, spec) }
    }

    pub fn with_path(&self, path: &str) -> Self {
        let mut node = self.node.clone();
        node.set("path", Node::string(path));
        Self::new(self.name.clone(), node)
    }

    fn new(name: Name, node: Node) -> Self {
        let spec = Report::both(fields::check(KIND, &node), check_strings(&node))
            .and_then(|_| yaml::deserialize_lenient(&node))
            .and_then(check_source);
        Self { name, node, spec, is_stand_in: false }
    }

    pub fn path(&self) -> &str {
        self.node.text_at(&["path"]).unwrap_or_default()
    }

    pub fn target_cluster(&self) -> String {
        target_cluster(&self.name, &self.node)
    }

    pub fn source(&self) -> Option<Reference> {
        Some(self.spec.as_ref().ok()?.source_ref.resolve(&self.name))
    }

    /// The objects that give variables, in order, each with its entry in the spec.
    pub fn inputs(&self) -> impl Iterator<Item = (Reference, &SubstituteFrom)> {
        let entries = self.spec.iter().flat_map(|spec| &spec.post_build.substitute_from);
        entries.map(|entry| (entry.kind.beside(&self.name, &entry.name), entry))
    }

    pub fn has_same_spec(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.node.has_same_data(&other.node)
    }

    /// Whether the spec has Flux decrypt. It then opens every kind of object that sops has encrypted.
    pub fn decrypts(&self) -> bool {
        self.spec.as_ref().is_ok_and(|spec| spec.decryption.provider == "sops")
    }

    /// The fields of the spec that shape its objects, apart from the variables.
    pub fn fields_for_objects(&self) -> Node {
        let fields = BUILD_FIELDS.into_iter().chain(["commonMetadata"]);
        let set = fields.filter_map(|field| Some((field, self.node.get(field)?.clone())));
        Node::map(set.chain([("decryption", Node::string(self.decrypts().to_string()))]))
    }

    /// Whether kustomize gives the same output for both, from the same source.
    pub fn has_same_build(&self, other: &Self) -> bool {
        let is_same = |field| match (self.node.get(field), other.node.get(field)) {
            (Some(first), Some(second)) => first.has_same_data(second),
            (first, second) => first.is_none() && second.is_none(),
        };
        std::ptr::eq(self, other)
            || (self.decrypts() == other.decrypts() && BUILD_FIELDS.into_iter().all(is_same))
    }
}

fn check_source(spec: Spec) -> Result<Spec> {
    if spec.source_ref.kind.is_empty() || spec.source_ref.name.is_empty() {
        let fault = fault::error("this needs a kind and a name").field("spec.sourceRef");
        return fault.fix("name the source, as in `{kind: GitRepository, name: flux-system}`").refuse();
    }
    Ok(spec)
}

fn check_strings(spec: &Node) -> Result<()> {
    let mut faults = Report::default();
    for keys in STRING_FIELDS {
        let Some(field) = spec.at(keys) else { continue };
        field.visit(&mut |path, node| {
            if node.is_null() || node.as_scalar().is_none_or(|scalar| scalar.is_string()) {
                return;
            }
            let key = path.last().and_then(|step| step.key()).or(keys.last().copied()).unwrap_or_default();
            let cause = wording(
                "the value of {} is a number or a boolean, and Flux takes only strings here",
                [named(key)],
            );
            let fix = "put it in quotes; if a variable gives it, put the quotes in that variable's value";
            faults.add(fault::error(cause).field(format!("spec.{}", keys.join("."))).fix(fix));
        });
    }
    faults.or_ok(())
}
