# yaml-language-server: $schema=docs/decrypt.schema.json
#
# Copy this file beside your top kustomization, and add one line to that:
#
#     transformers: [functions.yaml]
#
# Then run: kustomize build --enable-alpha-plugins --enable-exec
apiVersion: unsops/v1
kind: Decrypt
metadata:
  name: decrypt
  # To use --enable-alpha-plugins alone, remove these annotations and run `unsops install`.
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: unsops
    # The guard under `generators:`; see the end of this file.
    kustomize.config.k8s.io/needs-hash: "unsops did not run: pass --enable-exec"

# check:   every file at hand must pass its MAC (the default)
# require: and no value may come from anywhere else
# ignore:  as `sops --ignore-mac`
mac: check

# For what kustomize cannot carry, the function has fields of its own, written as in a
# kustomization. List a config with `resources` or generators under `generators:`.
#
# resources:
#   - encrypted-whole.yaml
#   - ../a-folder-that-kustomize-stops-on
# patches:
#   - path: patch-encrypted-whole.yaml
# secretGenerator:
#   - name: app
#     envs: [database.env, mail.env]
---
# The guard under `transformers:`. Without --enable-exec, kustomize skips the function and says
# nothing. This patch then fails the build. Under `generators:` and under kpt, remove it.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: decrypt-guard
patch: "{kind: UnsopsDidNotRun, metadata: {name: pass --enable-exec}, $patch: delete}"
