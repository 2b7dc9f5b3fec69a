//! A Flux repository, written twice: `plain/` and `encrypted/`. In the second, one app differs from the last commit.
//!
//! Each app has a Kustomization, into which its parent patches the variables and a strategic merge patch. It has a
//! Deployment, a Service, an Ingress whose host is a secret variable, and an encrypted Secret.

use crate::support::repository::{WORKLOAD, secret};
use crate::support::{Sandbox, VALUES_ONLY};

/// Each app lies under `depth` overlays. Each overlay adds an encrypted Secret and patches the Deployment.
pub fn write(sandbox: &Sandbox, apps: usize, depth: usize) {
    let write = |path: &str, content: &str| sandbox.write(format!("plain/{path}"), content);
    write("clusters/prod/settings.yaml", &kustomization("settings", "settings", DECRYPTION));
    write("clusters/prod/apps.yaml", &kustomization("apps", "releases", DEFAULTS));
    write("settings/settings.sops.yaml", SETTINGS);
    for app in (0..apps).map(|index| format!("app{index}")) {
        let spec = format!("  targetNamespace: {app}\n");
        write(&format!("releases/{app}.yaml"), &kustomization(&app, &format!("apps/{app}-{depth}"), &spec));
        write(&format!("apps/{app}-0/workload.yaml"), &WORKLOAD.replace("APP", &app));
        write(&format!("apps/{app}-0/ingress.yaml"), &INGRESS.replace("APP", &app));
        write(&format!("apps/{app}-0/secret.sops.yaml"), &secret(&app, 8, "base"));
        write(
            &format!("apps/{app}-0/kustomization.yaml"),
            "resources: [workload.yaml, ingress.yaml, secret.sops.yaml]\n",
        );
        for level in 1..=depth {
            let (folder, below) = (format!("apps/{app}-{level}"), format!("../{app}-{}", level - 1));
            let overlay =
                format!("resources: [{below}, secret.sops.yaml]\npatches: [{{path: patch.yaml}}]\n");
            write(&format!("{folder}/kustomization.yaml"), &overlay);
            write(&format!("{folder}/secret.sops.yaml"), &secret(&format!("{app}-{level}"), 2, "overlay"));
            write(
                &format!("{folder}/patch.yaml"),
                &PATCH.replace("APP", &app).replace("LEVEL", &level.to_string()),
            );
        }
    }
    encrypt_and_commit(sandbox);
    sandbox.sh("perl -pi -e 's/:1.0/:1.1/' encrypted/apps/app0-0/workload.yaml").ok();
}

/// Makes `encrypted/` from `plain/`.
pub fn encrypt_and_commit(sandbox: &Sandbox) {
    let script = format!(
        "cp -R plain encrypted; cd encrypted
        find . -name '*.sops.yaml' | xargs -P 4 -n 1 sops encrypt --in-place --age $AGE_A {VALUES_ONLY}
        git init -q; git add .; git commit -qm start"
    );
    sandbox.sh(&script).ok();
    let rule = format!("creation_rules: [{{path_regex: ^rendered/, age: {}}}]", sandbox.var("AGE_A"));
    sandbox.write(".sops.yaml", rule);
    sandbox.write("root.yaml", kustomization("flux-system", "clusters/prod", ""));
}

pub fn kustomization(name: &str, path: &str, spec: &str) -> String {
    format!(
        "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 1h
  prune: true
  path: ./{path}
  sourceRef: {{kind: GitRepository, name: flux-system}}
{spec}"
    )
}

const DECRYPTION: &str = "  decryption: {provider: sops}\n";

const DEFAULTS: &str = "  patches:
  - target: {group: kustomize.toolkit.fluxcd.io, kind: Kustomization}
    patch: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: any}
      spec:
        decryption: {provider: sops}
        postBuild:
          substituteFrom: [{kind: Secret, name: settings}]
        patches:
        - target: {kind: Deployment}
          patch: |
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: any}
            spec:
              template:
                spec:
                  containers: [{name: main, imagePullPolicy: Always}]
";

const PATCH: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: APP}
spec:
  template:
    spec:
      containers: [{name: main, env: [{name: OVERLAY, value: 'LEVEL'}]}]
";

const INGRESS: &str = "\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: APP
spec:
  ingressClassName: ${INGRESS_CLASS:=internal}
  rules:
  - host: APP.${DOMAIN}
";

pub const SETTINGS: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: settings, namespace: flux-system}
stringData:
  DOMAIN: pw-domain.example.com
";
