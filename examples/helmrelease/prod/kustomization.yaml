resources:
  - ../base
patches:
  - path: release-patch.sops.yaml
