# Values for Argo CD's Helm chart, argo/argo-cd. They do what the component in this folder does.
# Helm replaces lists, so merge these with any that your own values already have.
repoServer:
  initContainers:
    - name: install-unsops
      # Built from the Dockerfile. Give it your own name here.
      image: unsops
      args: [install, /unsops]
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        seccompProfile:
          type: RuntimeDefault
      volumeMounts:
        - name: unsops-program
          mountPath: /unsops
  env:
    - name: SOPS_AGE_KEY_FILE
      value: /etc/unsops/keys.txt
  volumeMounts:
    # The image's PATH has this folder before /usr/local/bin, which holds the real Helm.
    - name: unsops-program
      mountPath: /usr/local/sbin/helm
      subPath: unsops
    - name: unsops-keys
      mountPath: /etc/unsops
      readOnly: true
  volumes:
    - name: unsops-program
      emptyDir: {}
    - name: unsops-keys
      secret:
        secretName: unsops-keys
        # A key service needs no key file.
        optional: true
