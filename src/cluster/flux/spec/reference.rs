//! Reads the references by which Flux's objects point to one another, and to other clusters.

use serde::Deserialize;

use crate::cluster::{Name, Reference, cluster_suffix};
use crate::yaml::Node;

/// The name that `flux bootstrap` gives both the first Kustomization and its source.
pub fn flux_system() -> Name {
    Name::new("flux-system", "flux-system", "")
}

/// An object that another one reads.
#[derive(Clone)]
pub struct Need {
    pub reference: Reference,
    /// Whether the reader renders without it.
    pub is_optional: bool,
}

impl Need {
    pub fn required(reference: Reference) -> Self {
        Self { reference, is_optional: false }
    }
}

/// A reference as a spec writes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WrittenReference {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}

impl WrittenReference {
    /// Without a namespace of its own, a reference stays in that of the object that holds it.
    pub fn resolve(&self, holder: &Name) -> Reference {
        let namespace = if self.namespace.is_empty() { &holder.namespace } else { &self.namespace };
        Reference::new(&self.kind, Name::new(namespace, &self.name, &holder.cluster))
    }
}

/// The cluster that gets the objects of the Kustomization or HelmRelease `holder`, which has `spec`.
///
/// Another cluster is called after the object that holds its kubeconfig: `NAMESPACE.NAME`.
pub fn target_cluster(holder: &Name, spec: &Node) -> String {
    let field = |keys: [&str; 2]| spec.get("kubeConfig")?.text_at(&keys);
    let Some(name) = field(["secretRef", "name"]).or(field(["configMapRef", "name"])) else {
        return holder.cluster.clone();
    };
    // One Secret can hold the kubeconfigs of several clusters, beside those under the default keys.
    let key = field(["secretRef", "key"]).filter(|key| !["", "value", "value.yaml"].contains(key));
    let key = key.map(|key| format!(".{key}")).unwrap_or_default();
    format!("{}.{name}{key}{}", holder.namespace, cluster_suffix(&holder.cluster))
}
