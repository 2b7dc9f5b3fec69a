# Values for Argo CD's Helm chart, argo/argo-cd. They do what the component in this folder does.
# Helm replaces lists, so merge these with any that your own values already have.
configs:
  cmp:
    create: true
    plugins:
      unsops:
        provideGitCreds: true
        generate:
          command:
            - sh
            - -ec
            - |
              exec unsops argocd-plugin
repoServer:
  # git in the sidecar asks the repo-server for credentials through this socket.
  env:
    - name: ARGOCD_ASK_PASS_SOCK
      value: /var/run/unsops/askpass.sock
  volumeMounts:
    - name: unsops-askpass
      mountPath: /var/run/unsops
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
  extraContainers:
    - name: unsops
      image: '{{ default .Values.global.image.repository .Values.repoServer.image.repository }}:{{ default (include "argo-cd.defaultTag" .) .Values.repoServer.image.tag }}'
      command: [/var/run/argocd/argocd-cmp-server]
      env:
        - name: SOPS_AGE_KEY_FILE
          value: /etc/unsops/keys.txt
        # The default, /dev/shm, holds only 64 MiB in a pod.
        - name: TMPDIR
          value: /tmp
        - name: ARGOCD_ASK_PASS_SOCK
          value: /var/run/unsops/askpass.sock
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        seccompProfile:
          type: RuntimeDefault
      volumeMounts:
        - name: var-files
          mountPath: /var/run/argocd
        - name: plugins
          mountPath: /home/argocd/cmp-server/plugins
        - name: unsops-plugin
          mountPath: /home/argocd/cmp-server/config/plugin.yaml
          subPath: unsops.yaml
        - name: unsops-program
          mountPath: /usr/local/bin/unsops
          subPath: unsops
        - name: unsops-keys
          mountPath: /etc/unsops
          readOnly: true
        - name: unsops-tmp
          mountPath: /tmp
        - name: unsops-askpass
          mountPath: /var/run/unsops
        - name: ssh-known-hosts
          mountPath: /app/config/ssh
        - name: tls-certs
          mountPath: /app/config/tls
  volumes:
    - name: unsops-plugin
      configMap:
        name: argocd-cmp-cm
    - name: unsops-program
      emptyDir: {}
    - name: unsops-keys
      secret:
        secretName: unsops-keys
        # A key service needs no key file.
        optional: true
    - name: unsops-tmp
      emptyDir: {}
    - name: unsops-askpass
      emptyDir: {}
