# yaml-language-server: $schema=../../docs/decrypt.schema.json
apiVersion: unsops/v1
kind: Decrypt
metadata:
  name: decrypt
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: unsops
    # The guard. Without --enable-exec, kustomize skips the function and says nothing. This line then fails the build.
    kustomize.config.k8s.io/needs-hash: "unsops did not run: pass --enable-exec"
resources:
  - webhook.sops.yaml
secretGenerator:
  - name: api
    envs:
      - database.sops.env
      - queue.sops.env
