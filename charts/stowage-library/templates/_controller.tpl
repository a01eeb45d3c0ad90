{{/*
All that one controller needs. Takes a dict:
  root      the chart's context
  args      arguments that go before the common flags
  roles     which file in generated/ holds the roles, without ".yaml" (default "roles")
  places    further placeholders among the roles' namespaces, each with the list of namespaces that it stands for
  daemonSet true for a pod on every node, with no election and no disruption budget
  editable  plurals of the kinds that a namespace's editors may write
*/}}
{{- define "stowage-library.controller" -}}
{{ include "stowage-library.crds" .root }}
{{ include "stowage-library.serviceAccount" .root }}
{{ include "stowage-library.roles" . }}
{{ include "stowage-library.userRoles" . }}
{{- if .daemonSet }}
{{ include "stowage-library.daemonSet" . }}
{{- else }}
{{ include "stowage-library.deployment" . }}
{{ include "stowage-library.podDisruptionBudget" .root }}
{{- end }}
{{ include "stowage-library.networkPolicy" .root }}
{{ include "stowage-library.serviceMonitor" .root }}
{{ include "stowage-library.prometheusRule" . }}
{{- range .root.Values.extraObjects }}
---
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "stowage-library.notes" -}}
{{ include "stowage-library.notesOn" (list . "deployment") }}
{{- end }}

{{/* Takes (list CONTEXT WORKLOAD). */}}
{{- define "stowage-library.notesOn" -}}
{{- $workload := last . }}
{{- with first . -}}
{{ .Chart.Name }} runs the image {{ include "stowage-library.image" . }}. Its log:
  kubectl logs --namespace {{ .Release.Namespace }} {{ $workload }}/{{ include "stowage-library.fullname" . }}
{{- if include "stowage-library.isLocalImage" . }}
  That image is never pulled. Unless you have loaded it into every node, set global.imageRegistry.
{{- end }}
{{- if and .Values.crds.enabled (not .Values.crds.keep) }}
  WARNING: crds.keep is off, so uninstalling deletes its CRDs and every object of their kinds.
{{- end }}
{{- end }}
{{- end }}
