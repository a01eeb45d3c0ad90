{{- define "stowage-library.daemonSet" -}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "stowage-library.metadata" .root | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "stowage-library.selectorLabels" .root | nindent 6 }}
  {{- /* With no election, a node's old pod must end before its new one starts. */}}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 0, maxUnavailable: 10% }
  template: {{- include "stowage-library.pod" (dict "root" .root "args" (.args | default list)) | nindent 4 }}
{{- end }}
