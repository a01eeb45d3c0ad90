{{- $kvdi := .Values.kvdi }}
{{- if and $kvdi.managed (not $kvdi.enabled) }}{{ fail "kvdi.managed needs kvdi.enabled" }}{{ end }}
{{- $args := list }}
{{- if $kvdi.managed }}{{ $args = append $args "--kvdi-managed" }}{{ end }}
{{- $args = append $args (ternary (print "--kvdi-clusters=" (join "," $kvdi.clusters)) "--kvdi=false" $kvdi.enabled) }}
{{- if .Values.admissionPolicies.requests }}
  {{- $args = append $args (print "--requests-policy=" (include "userdata-volumes.policyName" (list . "requests"))) }}
{{- end }}
{{- if and $kvdi.enabled .Values.admissionPolicies.sessions }}
  {{- $args = append $args (print "--sessions-policy=" (include "userdata-volumes.policyName" (list . "sessions"))) }}
{{- end }}
{{ include "stowage-library.controller" (dict "root" . "args" $args "roles" (ternary "roles" "roles-without-kvdi" $kvdi.enabled)) }}
