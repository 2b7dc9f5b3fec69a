//! The kustomize components and Helm values that install unsops into Argo CD.

use serde_json::{Value, json};

use super::{deployed, documents, items, named};
use crate::support::{Sandbox, project};

tests! {
    both_components_patch_the_repo_server_together: ["kustomize"],
    the_helm_values_say_what_the_components_say: [],
}

/// The parts of Argo CD's installation that unsops relies on.
const ARGO_CD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  template:
    spec:
      containers:
      - name: argocd-repo-server
        image: argocd:v3
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
      volumes: [{name: tmp}, {name: plugins}, {name: var-files}, {name: ssh-known-hosts}, {name: tls-certs}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  labels: {app.kubernetes.io/part-of: argocd}
data: {admin.enabled: 'false'}
";

/// Argo CD's resources, after the `components` from `deploy` and then the `patches`.
pub fn install(components: &[&str], patches: &[&str]) -> Vec<Value> {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -R '{}' .", project("deploy/argocd").display())).ok();
    sandbox.write("install.yaml", ARGO_CD);
    let kustomization = json!({
        "resources": ["install.yaml"],
        "components": components,
        "patches": Vec::from_iter(patches.iter().map(|patch| json!({ "patch": patch }))),
        "images": [{ "name": "unsops", "newName": "registry.example.com/unsops" }],
    });
    sandbox.write("kustomization.yaml", kustomization.to_string());
    documents(&sandbox.sh("kustomize build").ok())
}

fn pod_spec(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]
}

fn both_components_patch_the_repo_server_together() {
    let resources = install(&["argocd", "argocd/helm"], &[]);
    let pod = pod_spec(named(&resources, "argocd-repo-server").unwrap());
    let containers = items(&pod["initContainers"]).iter().chain(items(&pod["containers"]));
    let images: Vec<&Value> = containers.map(|container| &container["image"]).collect();
    assert_eq!(images, ["registry.example.com/unsops", "argocd:v3", "argocd:v3"]);
    let mut volumes: Vec<String> =
        items(&pod["volumes"]).iter().map(|volume| volume["name"].to_string()).collect();
    volumes.sort();
    assert!(volumes.windows(2).all(|pair| pair[0] != pair[1]), "{volumes:?}");
}

/// The values repeat the plugin and the patches, so this keeps them from drifting apart.
fn the_helm_values_say_what_the_components_say() {
    let image = regex::Regex::new(r"image: '\{\{.*").unwrap();
    for folder in [".", "helm"] {
        // The chart has its own names for the image, and for the ConfigMap that holds the plugin.
        let text = image
            .replace(&deployed(&format!("{folder}/helm-values.yaml")), "image: same-as-the-repo-server")
            .replace("subPath: unsops.yaml", "subPath: plugin.yaml")
            .replace("name: argocd-cmp-cm", "name: unsops-plugin");
        let values = &documents(&text)[0]["repoServer"];
        let patch = documents(&deployed(&format!("{folder}/repo-server-patch.yaml")));
        let pod = pod_spec(&patch[0]);
        let (repo_server, sidecars) = items(&pod["containers"]).split_first().unwrap();
        assert_eq!(values["initContainers"], pod["initContainers"]);
        assert_eq!(values["volumes"], pod["volumes"]);
        assert_eq!(values["env"], repo_server["env"]);
        assert_eq!(values["volumeMounts"], repo_server["volumeMounts"]);
        assert_eq!(items(&values["extraContainers"]), sidecars);
    }
    let values = documents(&deployed("helm-values.yaml"));
    assert_eq!(
        values[0]["configs"]["cmp"]["plugins"]["unsops"],
        documents(&deployed("plugin.yaml"))[0]["spec"]
    );
}
