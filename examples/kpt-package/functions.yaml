# yaml-language-server: $schema=../../docs/decrypt.schema.json
apiVersion: unsops/v1
kind: Decrypt
metadata:
  name: decrypt
  annotations:
    config.kubernetes.io/local-config: "true"
patches:
  - path: license-patch.sops.yaml
secretGenerator:
  - name: worker
    envs:
      - worker.sops.env
