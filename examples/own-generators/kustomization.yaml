# kustomize cannot carry two encrypted dotenv files in one generator, or a manifest
# that is encrypted whole, so the function reads those itself.
namePrefix: prod-
resources:
  - deployment.yaml
generators:
  - functions.yaml
