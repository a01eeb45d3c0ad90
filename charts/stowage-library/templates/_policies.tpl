{{- define "stowage-library.podDisruptionBudget" -}}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "stowage-library.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ toJson .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "stowage-library.selectorLabels" . | nindent 6 }}
{{- end }}
{{- end }}

{{- define "stowage-library.networkPolicy" -}}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage-library.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "stowage-library.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty `from` would let everyone in. The probes need none: a pod's node always may. */}}
  {{- with .Values.networkPolicy.metricsFrom }}
  ingress:
    - ports: [{ protocol: TCP, port: metrics }]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
