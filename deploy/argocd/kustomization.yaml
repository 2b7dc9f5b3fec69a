# Add this folder under `components:` in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: unsops-plugin
    files:
      - plugin.yaml
patches:
  - path: repo-server-patch.yaml
# The sidecar needs Argo CD's own image, for its shell, kustomize, Helm and git.
replacements:
  - source:
      kind: Deployment
      name: argocd-repo-server
      fieldPath: spec.template.spec.containers.[name=argocd-repo-server].image
    targets:
      - select:
          kind: Deployment
          name: argocd-repo-server
        fieldPaths:
          - spec.template.spec.containers.[name=unsops].image
