//! Lists the fields of each kind's spec that unsops knows. Any other might change the objects, so it is refused.
//!
//! An entry stands for a field and for all that lies below it. The items of a list have the path of the list.

use serde::de::DeserializeOwned;

use crate::base::diagnostic::{Report, Result};
use crate::base::wording::{named, wording};
use crate::cluster::fields::unknown_fields;
use crate::cluster::flux::fault;
use crate::krm::Resource;
use crate::yaml::{self, Node};

/// Each list holds paths, with white space between them.
struct Fields {
    kind: &'static str,
    applied: &'static str,
    /// These say when, by whom or how safely the objects are applied, and not what they are.
    without_effect: &'static str,
}

const KINDS: [Fields; 12] = [
    Fields {
        kind: "Kustomization",
        applied: "buildMetadata commonMetadata.annotations commonMetadata.labels components decryption.provider
            dependsOn.name dependsOn.namespace ignoreMissingComponents images.digest images.name images.newName
            images.newTag kubeConfig.configMapRef.name kubeConfig.secretRef.key kubeConfig.secretRef.name namePrefix
            nameSuffix patches.patch patches.target.annotationSelector patches.target.group patches.target.kind
            patches.target.labelSelector patches.target.name patches.target.namespace patches.target.version path
            postBuild.substitute postBuild.substituteFrom.kind postBuild.substituteFrom.name
            postBuild.substituteFrom.optional postBuild.substituteStrategy sourceRef.kind sourceRef.name
            sourceRef.namespace targetNamespace",
        without_effect: "decryption.secretRef decryption.serviceAccountName deletionPolicy dependsOn.readyExpr force
            healthCheckExprs healthChecks ignore interval prune retryInterval serviceAccountName sourceRef.apiVersion
            suspend timeout validation wait",
    },
    Fields {
        kind: "HelmRelease",
        applied: "chart.spec.chart chart.spec.ignoreMissingValuesFiles chart.spec.reconcileStrategy
            chart.spec.sourceRef.kind chart.spec.sourceRef.name chart.spec.sourceRef.namespace chart.spec.valuesFiles
            chart.spec.version chartRef.kind chartRef.name chartRef.namespace commonMetadata.annotations
            commonMetadata.labels install.crds install.disableHooks install.disableSchemaValidation
            kubeConfig.configMapRef.name kubeConfig.secretRef.key kubeConfig.secretRef.name postRenderStrategy
            postRenderers.kustomize.images.digest postRenderers.kustomize.images.name
            postRenderers.kustomize.images.newName postRenderers.kustomize.images.newTag
            postRenderers.kustomize.patches.patch postRenderers.kustomize.patches.target.annotationSelector
            postRenderers.kustomize.patches.target.group postRenderers.kustomize.patches.target.kind
            postRenderers.kustomize.patches.target.labelSelector postRenderers.kustomize.patches.target.name
            postRenderers.kustomize.patches.target.namespace postRenderers.kustomize.patches.target.version releaseName
            targetNamespace values valuesFrom.kind valuesFrom.literal valuesFrom.name valuesFrom.optional
            valuesFrom.targetPath valuesFrom.valuesKey",
        without_effect: "chart.metadata chart.spec.interval chart.spec.sourceRef.apiVersion chart.spec.verify
            chartRef.apiVersion dependsOn driftDetection healthCheckExprs install.createNamespace
            install.disableOpenAPIValidation install.disableTakeOwnership install.disableWait install.disableWaitForJobs
            install.remediation install.replace install.serverSideApply install.skipCRDs install.strategy install.timeout interval
            maxHistory persistentClient rollback serviceAccountName storageNamespace suspend test timeout uninstall
            upgrade waitStrategy",
    },
    Fields {
        kind: "GitRepository",
        applied: "ignore include.fromPath include.repository.name include.toPath recurseSubmodules ref.branch ref.commit
            ref.name ref.semver ref.tag sparseCheckout url",
        without_effect: "accessFrom gitImplementation interval provider proxySecretRef secretRef serviceAccountName
            suspend timeout verify",
    },
    Fields {
        kind: "OCIRepository",
        applied: "ignore insecure layerSelector.mediaType layerSelector.operation ref.digest ref.semver ref.semverFilter
            ref.tag secretRef.name url",
        without_effect: "certSecretRef interval provider proxySecretRef serviceAccountName suspend timeout verify",
    },
    Fields {
        kind: "Bucket",
        applied: "ignore",
        without_effect: "accessFrom bucketName certSecretRef endpoint insecure interval prefix provider proxySecretRef
            region secretRef serviceAccountName sts suspend timeout",
    },
    Fields {
        kind: "HelmRepository",
        applied: "insecure passCredentials secretRef.name url",
        without_effect: "accessFrom certSecretRef interval provider suspend timeout type",
    },
    Fields {
        kind: "HelmChart",
        applied: "chart ignoreMissingValuesFiles reconcileStrategy sourceRef.kind sourceRef.name valuesFiles version",
        without_effect: "accessFrom interval sourceRef.apiVersion suspend verify",
    },
    Fields { kind: "ExternalArtifact", applied: "", without_effect: "sourceRef" },
    Fields {
        kind: "ArtifactGenerator",
        applied: "artifacts.copy.exclude artifacts.copy.from artifacts.copy.strategy artifacts.copy.to artifacts.name
            pathPattern sources.alias sources.kind sources.name sources.namespace",
        without_effect: "artifacts.originRevision artifacts.revision commonMetadata",
    },
    Fields {
        kind: "FluxInstance",
        applied: "cluster.multitenant distribution.version kustomize.patches sync.interval sync.kind sync.name
            sync.path sync.provider sync.pullSecret sync.ref sync.url",
        without_effect: "cluster.domain cluster.multitenantWorkloadIdentity cluster.networkPolicy
            cluster.objectLevelWorkloadIdentity cluster.size cluster.tenantDefaultDecryptionServiceAccount
            cluster.tenantDefaultKubeConfigServiceAccount cluster.tenantDefaultServiceAccount cluster.type
            commonMetadata components distribution.artifact distribution.artifactPullSecret distribution.imagePullSecret
            distribution.registry distribution.variant migrateResources sharding storage wait",
    },
    Fields {
        kind: "ResourceSet",
        applied: "commonMetadata.annotations commonMetadata.labels inputStrategy.includeEmptyProviders
            inputStrategy.name inputs inputsFrom.name inputsFrom.selector.matchExpressions
            inputsFrom.selector.matchLabels resources resourcesTemplate
            steps.resources steps.resourcesTemplate",
        without_effect: "dependsOn inputsFrom.apiVersion inputsFrom.kind serviceAccountName steps.name steps.timeout wait",
    },
    Fields {
        kind: "ResourceSetInputProvider",
        applied: "defaultValues type",
        without_effect: "certSecretRef filter insecure schedule secretRef selectors serviceAccountName skip url",
    },
];

/// The spec of a rendered `object`, unless it has a field that unsops does not know.
pub fn read_spec<T: DeserializeOwned + Default>(object: &Node) -> Result<T> {
    check_object(object)?;
    let spec = object.get("spec").map(yaml::deserialize_lenient).transpose();
    // The object has been rendered, so its lines are those of no file.
    Ok(spec.map_err(|faults| faults.map(|fault| fault.line(0)))?.unwrap_or_default())
}

/// Refuses each field in the spec of `object` that unsops does not know.
pub fn check_object(object: &Node) -> Result<()> {
    object.get("spec").map_or(Ok(()), |spec| check(object.kind(), spec))
}

pub fn check(kind: &str, spec: &Node) -> Result<()> {
    let Some(fields) = KINDS.iter().find(|fields| fields.kind == kind) else { return Ok(()) };
    let unknown = unknown_fields(spec, &[fields.applied, fields.without_effect]);
    let faults = unknown.iter().map(|path| {
        let fix = match path.rsplit('.').next() {
            Some("patchesStrategicMerge" | "patchesJson6902") => {
                "Flux has dropped it too; move its patches to `patches`"
            }
            _ => "correct its spelling or its indentation; if it is new in Flux, update unsops",
        };
        let parts = [named(format!("spec.{path}")), fields.kind.into()];
        fault::error(wording(
            "unsops does not know the field {} of a {}, and it may change the objects",
            parts,
        ))
        .fix(fix)
    });
    faults.collect::<Report>().without_repeats().or_ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unknown_field_is_refused_and_by_its_path() {
        for (kind, spec, unknown) in [
            (
                "Kustomization",
                "{path: a, healthChecks: [{any: thing}], postBuild: {substitute: {A: b}}}",
                None,
            ),
            ("Kustomization", "{targetNamepsace: a}", Some("spec.targetNamepsace")),
            ("Kustomization", "{patches: [{patch: a, target: {nmae: b}}]}", Some("spec.patches.target.nmae")),
            ("HelmRelease", "{values: {any: {thing: 1}}, upgrade: {force: true}}", None),
            ("HelmRelease", "{chart: {spec: {tag: a}}}", Some("spec.chart.spec.tag")),
            ("Deployment", "{any: thing}", None),
        ] {
            let said = check(kind, &yaml::parse(spec).unwrap()[0]).err().map(|faults| faults.to_string());
            assert_eq!(said.as_ref().and_then(|said| said.split('`').nth(1)), unknown, "{spec}");
        }
    }
}
