{{- $migration := .Values.migration }}
{{- $namespace := $migration.namespace | default .Release.Namespace }}
{{- $args := list
  (print "--copy-namespace=" $namespace)
  (print "--copy-image=" $migration.image)
  (print "--copy-deadline=" $migration.deadline)
}}
{{- $places := dict "copy-namespace" (list $namespace) }}
{{ include "stowage-library.controller" (dict "root" . "args" $args "places" $places "editable" (list "nuxeos")) }}
