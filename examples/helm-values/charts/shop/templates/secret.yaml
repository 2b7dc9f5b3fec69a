apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  user: {{ .Values.user | b64enc }}
  password: {{ .Values.password | b64enc }}
  token: {{ .Values.token | b64enc }}
