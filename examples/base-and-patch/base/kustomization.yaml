resources:
  - deployment.yaml
  - secret.sops.yaml
