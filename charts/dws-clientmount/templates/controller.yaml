{{- $mode := required "dws-clientmount needs the value mode. With mode=acknowledge it reports mounts as ready without making them, which suits test clusters only" .Values.mode }}
{{- if $mode }}
{{- $args := list $mode }}
{{- with .Values.namespacePrefix }}{{ $args = append $args (print "--namespace-prefix=" .) }}{{ end }}
{{ include "stowage-library.controller" (dict "root" . "args" $args "roles" (print "roles-" $mode)) }}
{{- end }}
