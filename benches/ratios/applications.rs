//! An Argo CD repository, written twice: `plain/` and `encrypted/`.
//!
//! An ApplicationSet gives an Application for each app. The app has a namespace of its own, a Deployment, a Service, an
//! encrypted Secret and an encrypted dotenv generator.

use crate::support::repository::{WORKLOAD, secret};
use crate::support::{Sandbox, VALUES_ONLY};

const SET: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - git: {repoURL: https://example.com/cluster.git, revision: HEAD, directories: [{path: apps/*}]}
  template:
    metadata: {name: '{{ .path.basename }}'}
    spec:
      project: default
      source: {repoURL: https://example.com/cluster.git, path: '{{ .path.path }}'}
      destination: {name: in-cluster, namespace: '{{ .path.basename }}'}
";

/// The kustomizations set a namespace only if `sets_namespaces`.
pub fn write(apps: usize, sets_namespaces: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("plain/set.yaml", SET);
    for app in (0..apps).map(|index| format!("app{index}")) {
        let namespace = if sets_namespaces { format!("namespace: {app}\n") } else { String::new() };
        let generator = format!("secretGenerator: [{{name: {app}-env, envs: [app.sops.env]}}]\n");
        for (name, content) in [
            (
                "kustomization.yaml",
                format!("{namespace}resources: [workload.yaml, secret.sops.yaml]\n{generator}"),
            ),
            ("workload.yaml", WORKLOAD.replace("APP", &app)),
            ("secret.sops.yaml", secret(&app, 8, "base")),
            ("app.sops.env", format!("TOKEN=pw-{app}\n")),
        ] {
            sandbox.write(format!("plain/apps/{app}/{name}"), content);
        }
    }
    let encrypt = "xargs -P 4 -n 1 sops encrypt --in-place --age $AGE_A";
    let script = format!(
        "cp -R plain encrypted; cd encrypted
        ls apps/*/*.env | {encrypt}; ls apps/*/*.sops.yaml | {encrypt} {VALUES_ONLY}
        git init -q; git add .; git commit -qm start"
    );
    sandbox.sh(&script).ok();
    sandbox
}
