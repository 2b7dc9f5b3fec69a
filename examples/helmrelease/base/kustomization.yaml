resources:
  - release.sops.yaml
