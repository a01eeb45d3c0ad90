{{- define "stowage-library.deployment" -}}
{{- $root := .root }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "stowage-library.metadata" $root | nindent 2 }}
spec:
  replicas: {{ int64 $root.Values.replicaCount }}
  selector:
    matchLabels: {{- include "stowage-library.selectorLabels" $root | nindent 6 }}
  template: {{- include "stowage-library.pod" (dict "root" $root "args" (include "stowage-library.args" . | fromJsonArray)) | nindent 4 }}
{{- end }}

{{/* Even one replica needs the election, as two pods overlap during a rollout. */}}
{{- define "stowage-library.args" -}}
{{- $values := .root.Values }}
{{- $args := append (.args | default list) "--leader-elect" }}
{{- with $values.leaderElection.id }}
  {{- $args = append $args (print "--leader-election-id=" .) }}
{{- end }}
{{- with $values.leaderElection.namespace }}
  {{- $args = append $args (print "--leader-election-namespace=" .) }}
{{- end }}
{{- range $values.watchNamespaces }}
  {{- $args = append $args (print "--namespace=" (include "stowage-library.text" .)) }}
{{- end }}
{{- toJson $args }}
{{- end }}
