//! Reads a HelmRelease.

use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::base::diagnostic::Result;
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::fields;
use crate::cluster::flux::spec::kustomization::{CommonMetadata, DataKind};
use crate::cluster::flux::spec::reference::{WrittenReference, target_cluster};
use crate::cluster::{Maker, Name, Reference};
use crate::yaml::Node;

pub const GROUP: &str = "helm.toolkit.fluxcd.io";

/// Helm's limit for the name of a release.
const MAX_NAME_BYTES: usize = 53;

pub struct Release<'a> {
    pub name: Name,
    pub object: &'a Node,
    pub spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    release_name: String,
    target_namespace: String,
    pub chart: Option<HelmChart>,
    pub chart_ref: Option<WrittenReference>,
    pub values_from: Vec<ValuesFrom>,
    pub install: Install,
    pub common_metadata: CommonMetadata,
    pub post_render_strategy: Option<PostRenderStrategy>,
}

/// How hooks reach the post-renderers: with the other objects, in a run of their own, or not at all.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PostRenderStrategy {
    Combined,
    Separate,
    NoHooks,
}

/// A HelmChart object, or the template for one in a HelmRelease.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct HelmChart {
    pub spec: ChartSpec,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ChartSpec {
    /// A name in a HelmRepository, or a path in any other source.
    pub chart: String,
    pub version: String,
    pub source_ref: WrittenReference,
    pub values_files: Vec<String>,
    pub ignore_missing_values_files: bool,
    pub reconcile_strategy: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ValuesFrom {
    pub kind: DataKind,
    pub name: String,
    #[serde(default)]
    values_key: String,
    #[serde(default)]
    pub target_path: String,
    #[serde(default)]
    pub literal: bool,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Install {
    crds: String,
    disable_hooks: bool,
    disable_schema_validation: bool,
}

impl<'a> Release<'a> {
    pub fn read(Maker { reference, object }: &'a Maker) -> Result<Self> {
        if reference.name.namespace.is_empty() {
            let fix = "set its `metadata.namespace`, or the Kustomization's `targetNamespace`";
            return fault::error("this has no namespace, so Flux cannot apply it").fix(fix).refuse();
        }
        Ok(Self { name: reference.name.clone(), object, spec: fields::read_spec(object)? })
    }

    pub fn values_from(&self) -> Vec<Reference> {
        self.spec.values_from.iter().map(|entry| entry.kind.beside(&self.name, &entry.name)).collect()
    }

    /// The settings of each post-renderer, in order.
    pub fn post_renderers(&self) -> impl Iterator<Item = &'a Node> {
        let renderers = self.object.at(&["spec", "postRenderers"]).map(Node::items).unwrap_or_default();
        renderers.iter().filter_map(|renderer| renderer.get("kustomize"))
    }

    pub fn target_namespace(&self) -> &str {
        if self.spec.target_namespace.is_empty() { &self.name.namespace } else { &self.spec.target_namespace }
    }

    /// What Helm calls the release.
    pub fn release_name(&self) -> String {
        let name = match (&*self.spec.release_name, &*self.spec.target_namespace) {
            ("", "") => self.name.name.clone(),
            ("", namespace) => format!("{namespace}-{}", self.name.name),
            (release_name, _) => release_name.to_owned(),
        };
        match name.get(..40) {
            Some(start) if name.len() > MAX_NAME_BYTES => {
                format!("{start}-{}", base16ct::lower::encode_string(&Sha256::digest(&name)[..6]))
            }
            _ => name,
        }
    }
}

/// The cluster that gets the objects of `release`, which need not be valid.
pub fn cluster_of(release: &Maker) -> String {
    target_cluster(&release.reference.name, release.object.get("spec").unwrap_or(&release.object))
}

impl ValuesFrom {
    pub fn key(&self) -> &str {
        if self.values_key.is_empty() { "values.yaml" } else { &self.values_key }
    }
}

impl Install {
    /// The flags of `helm template` that stand for these settings.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            ("--include-crds", self.crds != "Skip"),
            ("--no-hooks", self.disable_hooks),
            ("--skip-schema-validation", self.disable_schema_validation),
        ];
        flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag)
    }
}
