{{- $migration := .Values.migration }}
{{- $namespace := $migration.namespace | default .Release.Namespace }}
{{- $args := list
  (print "--copy-namespace=" $namespace)
  (print "--copy-image=" $migration.image)
  (print "--copy-deadline=" $migration.deadline)
  (print "--max-retained-volumes=" (int64 .Values.maxRetainedVolumes))
}}
{{- if $migration.live }}
{{- $args = append $args "--copy-live" }}
{{- end }}
{{- range $migration.dropAttributes }}
{{- $args = append $args (print "--drop-attributes=" .) }}
{{- end }}
{{- $places := dict "copy-namespace" (list $namespace) }}
{{- $roles := ternary "roles-live" "roles" $migration.live }}
{{ include "stowage-library.controller" (dict "root" . "args" $args "roles" $roles "places" $places "editable" (list "nuxeos")) }}
