apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
spec:
  project: default
  source:
    repoURL: https://example.com/cluster.git
    path: examples/helm-values/charts/shop
    helm:
      valuesObject:
        user: shop
        password: {{ .Values.password | quote }}
  destination:
    name: in-cluster
    namespace: shop
