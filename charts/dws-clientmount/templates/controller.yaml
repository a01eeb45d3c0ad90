{{- $mode := required "dws-clientmount needs the value mode: mount, which really mounts, or acknowledge, which only reports mounts as ready and suits test clusters" .Values.mode }}
{{- if eq $mode "mount" }}
{{- $root := set (omit . "Values") "Values" (include "dws-clientmount.mounterValues" . | fromJson) }}
{{- $args := include "dws-clientmount.mounterArgs" .Values.mount | fromYamlArray }}
{{ include "stowage-library.controller" (dict "root" $root "args" $args "roles" "roles-mount" "daemonSet" true) }}
{{- else if $mode }}
{{- $args := list $mode }}
{{- with (.Values.acknowledge).namespacePrefix }}{{ $args = append $args (print "--namespace-prefix=" .) }}{{ end }}
{{ include "stowage-library.controller" (dict "root" . "args" $args "roles" "roles-acknowledge") }}
{{- end }}
