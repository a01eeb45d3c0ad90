{{- define "stowage-library.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* A release's name may hold dots, which a Service's may not. */}}
{{- define "stowage-library.fullname" -}}
{{- $name := include "stowage-library.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | replace "." "-" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* For objects outside the release's namespace, where releases of one name would meet. */}}
{{- define "stowage-library.clusterName" -}}
{{ .Release.Namespace }}:{{ include "stowage-library.fullname" . }}
{{- end }}

{{- define "stowage-library.selectorLabels" -}}
app.kubernetes.io/name: {{ include "stowage-library.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stowage-library.labels" -}}
{{ include "stowage-library.selectorLabels" . }}
{{- with .Chart.AppVersion }}
app.kubernetes.io/version: {{ replace "+" "_" . | quote }}
{{- end }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._" }}
{{- end }}

{{/* Our labels and a user's own, where ours win. Takes (list CONTEXT LABELS). */}}
{{- define "stowage-library.labelsWith" -}}
{{- $ours := include "stowage-library.labels" (first .) | fromYaml }}
{{- include "stowage-library.textMap" (merge $ours (last . | default dict)) }}
{{- end }}

{{- define "stowage-library.metadata" -}}
name: {{ include "stowage-library.fullname" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "stowage-library.labels" . | nindent 2 }}
{{- end }}

{{/* Annotations that keep an object when it leaves the release, under Helm and under Argo CD. */}}
{{- define "stowage-library.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
{{- end }}
