//! Lists each field of Argo CD's kinds that unsops knows. Any other field is a fault, since it may change the objects.
//!
//! An entry stands for a field and for all that lies below it. The items of a list have the path of the list.

use crate::base::diagnostic::{Report, Result};
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::cluster::fields::unknown_fields;
use crate::yaml::Node;

/// Each list holds paths, with white space between them.
pub struct Fields {
    applied: &'static str,
    without_effect: &'static str,
}

pub const APPLICATION: Fields = Fields {
    applied: "destination.name destination.namespace destination.server project source sources",
    without_effect: "ignoreDifferences info revisionHistoryLimit syncPolicy",
};

pub const SOURCE: Fields = Fields {
    applied: "chart directory.exclude directory.include directory.recurse helm.apiVersions helm.fileParameters.name
        helm.fileParameters.path helm.ignoreMissingValueFiles helm.kubeVersion helm.namespace
        helm.parameters.forceString helm.parameters.name helm.parameters.value helm.passCredentials helm.releaseName
        helm.skipCrds helm.skipSchemaValidation helm.skipTests helm.valueFiles helm.values helm.valuesObject helm.version
        kustomize.apiVersions kustomize.commonAnnotations kustomize.commonAnnotationsEnvsubst kustomize.commonLabels
        kustomize.components kustomize.forceCommonAnnotations kustomize.forceCommonLabels
        kustomize.ignoreMissingComponents kustomize.images kustomize.kubeVersion kustomize.labelIncludeTemplates
        kustomize.labelWithoutSelector kustomize.namePrefix kustomize.nameSuffix kustomize.namespace kustomize.patches
        kustomize.replicas.count kustomize.replicas.name kustomize.version path plugin.name ref repoURL targetRevision",
    // A Jsonnet file is a fault by itself, and unsops's own plugin reads no setting of an Application.
    without_effect: "directory.jsonnet name plugin.env plugin.parameters",
};

pub const SET: Fields = Fields {
    applied:
        "generators goTemplate goTemplateOptions template.metadata.annotations template.metadata.finalizers
        template.metadata.labels template.metadata.name template.spec templatePatch",
    without_effect: "applyNestedSelectors ignoreApplicationDifferences preservedFields strategy syncPolicy
        template.metadata.namespace",
};

pub const GENERATOR: Fields = Fields {
    applied:
        "clusters.flatList clusters.selector.matchExpressions clusters.selector.matchLabels clusters.template
        clusters.values git.directories.exclude git.directories.path git.files.exclude git.files.path
        git.pathParamPrefix git.repoURL git.revision git.template git.values list.elements list.elementsYaml
        list.template matrix.generators matrix.template merge.generators merge.mergeKeys merge.template
        selector.matchExpressions selector.matchLabels",
    without_effect: "git.requeueAfterSeconds",
};

/// Refuses each field of `node` that is not among `fields`. Messages call the node by `label`.
pub fn check(node: &Node, label: &str, fields: &Fields) -> Result<()> {
    let faults = unknown_fields(node, &[fields.applied, fields.without_effect]).into_iter().map(|path| {
        let field = named(format!("{label}.{path}"));
        fault::unsupported(wording(
            "unsops does not know the field {}, and it may change the objects",
            [field],
        ))
        .fix("correct its spelling or its indentation; if it is new in Argo CD, update unsops")
    });
    faults.collect::<Report>().without_repeats().or_ok(())
}
