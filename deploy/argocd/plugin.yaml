apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: unsops
spec:
  generate:
    # Argo CD starts this in the application's folder. Taking that folder's path within the
    # repository off the working directory gives the repository's root, which no read may leave.
    # Where the two don't fit, as through a link, the application's own folder is the root.
    command:
      - sh
      - -ec
      - |
        here=$(pwd -P)
        path=${ARGOCD_APP_SOURCE_PATH:-.}
        path=${path#./}
        export UNSOPS_ROOT="${here%/"${path%/}"}"
        exec unsops build --enable-helm .
