# Written by unsops. The next run replaces this file, and replaces or removes each marked entry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
sortOptions:
  order: fifo
resources:
- flux-system_flux-system # unsops
- flux-system_tenants # unsops
- hidden # unsops
