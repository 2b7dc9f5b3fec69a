apiVersion: viaduct.ai/v1
kind: ksops
metadata:
  name: secrets
files:
  - database.sops.yaml
secretFrom:
  - metadata:
      name: api
    envs:
      - api.sops.env
