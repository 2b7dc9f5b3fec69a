# Puts unsops in front of the repo-server's Helm.
# Add this folder under `components:` in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server-patch.yaml
