{{/* Templates rather than files in crds/, which Helm never upgrades. */}}
{{- define "stowage-library.crds" -}}
{{- if .Values.crds.enabled }}
{{- $ours := dict "labels" (include "stowage-library.labels" . | fromYaml) }}
{{- if .Values.crds.keep }}
  {{- $_ := set $ours "annotations" (include "stowage-library.keep" . | fromYaml) }}
{{- end }}
{{- range include "stowage-library.generated" (list . "crds") | fromJsonArray }}
---
{{ set . "metadata" (merge .metadata $ours) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
