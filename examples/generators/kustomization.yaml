# The hash suffixes are those of the plaintext, and the Deployment follows them.
resources:
  - deployment.yaml
secretGenerator:
  - name: mailer
    envs:
      - mailer.sops.env
    files:
      - signing.key=signing.sops.key
configMapGenerator:
  - name: mailer-settings
    files:
      - settings.yaml=settings.sops.yaml
transformers:
  - functions.yaml
