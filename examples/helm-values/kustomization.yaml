# Render with: unsops build --enable-helm
helmCharts:
  - name: shop
    releaseName: shop
    valuesFile: secrets.sops.yaml
    valuesInline:
      user: shop
    additionalValuesFiles:
      - secrets.prod.sops.yaml
