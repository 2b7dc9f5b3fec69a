apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
spec:
  interval: 1h
  chart:
    spec:
      chart: ./examples/helm-values/charts/shop
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  values:
    user: shop
  valuesFrom:
    - kind: Secret
      name: shop-values
      valuesKey: password
      targetPath: password
    - kind: Secret
      name: shop-values
      valuesKey: token
      targetPath: token
