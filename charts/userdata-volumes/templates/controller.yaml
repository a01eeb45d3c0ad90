{{- $options := dict "root" . }}
{{- if not .Values.kvdi.enabled }}
  {{- if .Values.kvdi.managed }}{{ fail "kvdi.managed needs kvdi.enabled" }}{{ end }}
  {{- $options = dict "root" . "args" (list "--kvdi=false") "roles" "roles-without-kvdi" }}
{{- else if .Values.kvdi.managed }}
  {{- $options = dict "root" . "args" (list "--kvdi-managed") }}
{{- end }}
{{ include "stowage-library.controller" $options }}
