apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  labels:
    kustomize.toolkit.fluxcd.io/name: flux-system
    kustomize.toolkit.fluxcd.io/namespace: flux-system
  name: tenants
  namespace: flux-system
spec:
  decryption:
    provider: sops
  path: ./tenants
  postBuild:
    substituteFrom:
    - kind: Secret
      name: variables
  sourceRef:
    kind: GitRepository
    name: flux-system
