//! A Flux repository in the shape that public ones have, written twice: `plain/` and `encrypted/`. In the second, one app
//! differs from the last commit.
//!
//! One Kustomization applies those of all apps, and patches their defaults. Ten apps share a namespace, which gets its
//! variables from a shared component. Each app is a HelmRelease. Every second one has its values in a generated ConfigMap,
//! every third an encrypted Secret, and every fourth a second component.

use crate::cluster::{SETTINGS, encrypt_and_commit, kustomization};
use crate::support::Sandbox;
use crate::support::repository::{WORKLOAD, secret};

const APPS_PER_NAMESPACE: usize = 10;

pub fn write(apps: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let write = |path: &str, content: &str| sandbox.write(format!("plain/{path}"), content);
    let component = |resources: &str| {
        format!("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [{resources}]\n")
    };
    write("clusters/prod/apps.yaml", &kustomization("apps", "apps", DEFAULTS));
    write("components/common/kustomization.yaml", &component("namespace.yaml, settings.sops.yaml"));
    write("components/common/namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: any}\n");
    write("components/common/settings.sops.yaml", SETTINGS);
    write("components/backup/kustomization.yaml", &component("backup.yaml"));
    write("components/backup/backup.yaml", BACKUP);
    write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    write(
        "chart/templates/workload.yaml",
        &WORKLOAD.replace("APP", "{{ .Release.Name }}").replace(":1.0", ":{{ .Values.tag }}"),
    );

    let indices: Vec<usize> = (0..apps).collect();
    for (number, indices) in indices.chunks(APPS_PER_NAMESPACE).enumerate() {
        let namespace = format!("team{number}");
        let specs: Vec<String> = indices.iter().map(|index| format!("app{index}/ks.yaml")).collect();
        let fields = format!(
            "namespace: {namespace}\ncomponents: [../../components/common]\nresources: [{}]\n",
            specs.join(", ")
        );
        write(&format!("apps/{namespace}/kustomization.yaml"), &fields);
        for index in indices {
            write_app(*index, &namespace, &|path, content| {
                write(&format!("apps/{namespace}/app{index}/{path}"), content)
            });
        }
    }
    encrypt_and_commit(&sandbox);
    sandbox.sh("perl -pi -e 's/tag: one/tag: two/' encrypted/apps/team0/app3/app/release.yaml").ok();
    sandbox
}

fn write_app(index: usize, namespace: &str, write: &dyn Fn(&str, &str)) {
    let app = format!("app{index}");
    let mut spec = format!(
        "  targetNamespace: {namespace}\n  postBuild:\n    substitute: {{APP: {app}}}\n    substituteFrom: [{{kind: Secret, name: settings}}]\n"
    );
    let (mut release, mut fields) =
        (RELEASE.replace("NAME", &app), String::from("resources:\n- release.yaml\n"));
    if index.is_multiple_of(3) {
        write("app/secret.sops.yaml", &secret(&app, 8, "base"));
        fields += "- secret.sops.yaml\n";
    }
    if index.is_multiple_of(2) {
        write("app/values.yaml", "replicas: 2\n");
        write("app/references.yaml", REFERENCES);
        fields += &format!(
            "configMapGenerator: [{{name: {app}-values, files: [values.yaml]}}]\nconfigurations: [references.yaml]\n"
        );
        release += &format!("  valuesFrom: [{{kind: ConfigMap, name: {app}-values}}]\n");
    }
    if index.is_multiple_of(4) {
        spec += "  components: [../../../../components/backup]\n";
    }
    let spec = kustomization(&app, &format!("apps/{namespace}/{app}/app"), &spec);
    write("ks.yaml", &spec.replace("name: flux-system}", "name: flux-system, namespace: flux-system}"));
    write("app/kustomization.yaml", &fields);
    write("app/release.yaml", &release);
}

const DEFAULTS: &str = "  decryption: {provider: sops}
  patches:
  - target: {group: kustomize.toolkit.fluxcd.io, kind: Kustomization}
    patch: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: any}
      spec:
        decryption: {provider: sops}
        patches:
        - target: {kind: HelmRelease}
          patch: |
            apiVersion: helm.toolkit.fluxcd.io/v2
            kind: HelmRelease
            metadata: {name: any}
            spec:
              upgrade: {cleanupOnFail: true}
";

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: NAME}
spec:
  interval: 1h
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    tag: one
    host: NAME.${DOMAIN}
";

const REFERENCES: &str = "\
nameReference:
- kind: ConfigMap
  version: v1
  fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]
";

const BACKUP: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ${APP}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: volsync.backube/v1alpha1
kind: ReplicationSource
metadata:
  name: ${APP}
spec:
  sourcePVC: ${APP}
";
