apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: settings
  namespace: flux-system
spec:
  interval: 1h
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  # Flux's paths start at the top of the repository.
  path: ./examples/flux-cluster/settings
  decryption:
    provider: sops
