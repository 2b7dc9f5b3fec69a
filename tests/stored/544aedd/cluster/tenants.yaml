apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: "tenants", namespace: flux-system}
spec:
  path: ./tenants
  sourceRef: {kind: GitRepository, name: flux-system}
  decryption: {provider: sops}
  postBuild: {substituteFrom: [{kind: Secret, name: variables}]}
