{{- $migration := .Values.migration }}
{{- $namespace := $migration.namespace | default .Release.Namespace }}
{{- $args := list
  (print "--copy-namespace=" $namespace)
  (print "--copy-image=" $migration.image)
  (print "--copy-deadline=" $migration.deadline)
  (print "--max-retained-volumes=" (int64 .Values.maxRetainedVolumes))
}}
{{- range $migration.dropAttributes }}
{{- $args = append $args (print "--drop-attributes=" .) }}
{{- end }}
{{- $places := dict "copy-namespace" (list $namespace) }}
{{ include "stowage-library.controller" (dict "root" . "args" $args "places" $places "editable" (list "nuxeos")) }}
