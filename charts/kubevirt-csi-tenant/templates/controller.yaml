{{- $args := list }}
{{- with .Values.overwriteRegistry }}{{ $args = list (print "--overwrite-registry=" .) }}{{ end }}
{{ include "stowage-library.controller" (dict "root" . "args" $args) }}
