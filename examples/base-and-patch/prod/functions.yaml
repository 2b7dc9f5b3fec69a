# yaml-language-server: $schema=../../../docs/decrypt.schema.json
apiVersion: unsops/v1
kind: Decrypt
metadata:
  name: decrypt
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: unsops
---
# The guard. Without --enable-exec, kustomize skips the function and says nothing. This patch then fails the build.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: decrypt-guard
patch: "{kind: UnsopsDidNotRun, metadata: {name: pass --enable-exec}, $patch: delete}"
