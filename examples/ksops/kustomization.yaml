# A KSOPS tree, unchanged. Render with: unsops build
generators:
  - generator.yaml
