{{/* A controller that asks kubelets, by the values under `usage`. Takes a dict of root and args. */}}
{{- define "stowage-library.measuringController" -}}
{{- $usage := .root.Values.usage }}
{{- /* No schema can bound a duration that is text. */}}
{{- $start := toDate "2006" "2000" }}
{{- $end := mustDateModify (regexReplaceAll "^[0-9.]+$" (toString $usage.interval) "${0}s") $start }}
{{- $seconds := sub (unixEpoch $end) (unixEpoch $start) }}
{{- if or (lt $seconds 1) (gt $seconds 3600) }}{{ fail "usage.interval must be from 1s to 1h" }}{{ end }}
{{- $args := list
  (print "--usage-source=" $usage.source)
  (print "--usage-interval=" $usage.interval)
}}
{{- $args = concat $args (.args | default list) }}
{{- $values := deepCopy .root.Values }}
{{- if eq $usage.source "kubelet" }}
  {{- $kubelet := $usage.kubelet }}
  {{- if and $kubelet.caConfigMap $kubelet.insecureTls }}
    {{- fail "usage.kubelet.caConfigMap and usage.kubelet.insecureTls exclude each other" }}
  {{- end }}
  {{- if $kubelet.insecureTls }}
    {{- $args = append $args "--kubelet-insecure-tls" }}
  {{- end }}
  {{- with $kubelet.caConfigMap }}
    {{- $args = append $args "--kubelet-certificate-authority=/etc/kubelet-ca/ca.crt" }}
    {{- $volume := dict "name" "kubelet-ca" "configMap" (dict "name" .) }}
    {{- $mount := dict "name" "kubelet-ca" "mountPath" "/etc/kubelet-ca" "readOnly" true }}
    {{- $_ := set $values "extraVolumes" (append ($values.extraVolumes | default list) $volume) }}
    {{- $_ := set $values "extraVolumeMounts" (append ($values.extraVolumeMounts | default list) $mount) }}
  {{- end }}
  {{- $egress := dict "ports" (list (dict "protocol" "TCP" "port" 10250)) }}
  {{- $_ := set $values.networkPolicy "egress" (append ($values.networkPolicy.egress | default list) $egress) }}
{{- end }}
{{- $root := set (omit .root "Values") "Values" $values }}
{{ include "stowage-library.controller" (dict "root" $root "args" $args "roles" (print "roles-" $usage.source)) }}
{{- end }}

{{- define "stowage-library.usageNotes" -}}
{{- $kubelet := .Values.usage.kubelet }}
{{- if eq .Values.usage.source "apiserver" }}
  WARNING: usage.source=apiserver grants get on nodes/proxy, which can also run commands in any pod.
{{- else if and (eq .Values.usage.source "kubelet") $kubelet.insecureTls }}
  WARNING: usage.kubelet.insecureTls is on, so whoever poses as a kubelet gets the controller's token.
{{- else if and (eq .Values.usage.source "kubelet") (not $kubelet.caConfigMap) }}
Where the kubelets' certificates are self-signed, as on kubeadm and kind, each claim shows UntrustedCertificate. Then set one of:
  usage.kubelet.caConfigMap=NAME   a ConfigMap whose ca.crt holds those certificates, or their authority
  usage.kubelet.insecureTls=true   no verification: whoever poses as a kubelet gets the controller's token
  usage.source=apiserver           needs nodes/proxy, which can also run commands in any pod
{{- end }}
{{- end }}
