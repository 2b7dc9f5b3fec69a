apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  interval: 1h
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./examples/flux-cluster/shop
  targetNamespace: shop
  decryption:
    provider: sops
  postBuild:
    substituteFrom:
      - kind: Secret
        name: settings
