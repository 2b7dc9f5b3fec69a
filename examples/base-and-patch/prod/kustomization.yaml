# The base and the patch are encrypted apart, each under its own data key.
namePrefix: prod-
resources:
  - ../base
patches:
  - path: secret-patch.sops.yaml
transformers:
  - functions.yaml
