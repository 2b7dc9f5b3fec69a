# yaml-language-server: $schema=../../docs/decrypt.schema.json
apiVersion: unsops/v1
kind: Encrypt
metadata:
  name: encrypt
  annotations:
    config.kubernetes.io/local-config: "true"
