{{- if .Values.driverNamespace.create }}
{{- $name := "kubevirt-csi-driver" }}
{{- if eq .Release.Namespace $name }}
  {{- fail (printf "A release cannot create its own namespace: turn driverNamespace.create off, or install outside %s" $name) }}
{{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name }}
  labels:
    {{- include "stowage-library.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: privileged
  {{- /* Deleting it would take the node plugin from under mounted volumes. */}}
  annotations: {{- include "stowage-library.keep" . | nindent 4 }}
{{- end }}
