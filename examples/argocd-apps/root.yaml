apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: apps
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://example.com/cluster.git
    path: examples/argocd-apps/chart
    helm:
      valueFiles:
        - ../secrets.sops.yaml
  destination:
    name: in-cluster
    namespace: argocd
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: api
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - stage: dev
          - stage: prod
  template:
    metadata:
      name: api-{{ .stage }}
    spec:
      project: default
      source:
        repoURL: https://example.com/cluster.git
        path: examples/ksops
        kustomize:
          commonLabels:
            stage: "{{ .stage }}"
      destination:
        name: in-cluster
        namespace: "{{ .stage }}"
