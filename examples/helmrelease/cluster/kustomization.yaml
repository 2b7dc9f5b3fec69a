# Values from all three encrypted files reach the output.
resources:
  - ../prod
patches:
  - path: release-patch.sops.yaml
transformers:
  - functions.yaml
