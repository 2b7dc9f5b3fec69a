apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: unsops
spec:
  # Private remote bases are fetched with the credentials of the application's repository.
  provideGitCreds: true
  generate:
    # Argo CD starts this in the application's folder.
    command:
      - sh
      - -ec
      - |
        exec unsops argocd-plugin
