{{- if .Values.dashboard.enabled }}
{{- $labels := merge (deepCopy .Values.dashboard.labels) (dict "grafana_dashboard" "1") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print (include "stowage-library.fullname" .) "-dashboard" | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stowage-library.labelsWith" (list . $labels) | nindent 4 }}
data:
  stowage-volumes.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
