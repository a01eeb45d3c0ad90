{{- define "stowage-library.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
  {{- .Values.serviceAccount.name | default (include "stowage-library.fullname" .) }}
{{- else }}
  {{- required "Without serviceAccount.create, set serviceAccount.name" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "stowage-library.serviceAccount" -}}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "stowage-library.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stowage-library.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- include "stowage-library.textMap" . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}

{{/*
The generated rules by namespace, as JSON; "" stands for the cluster. The placeholders become real
namespaces here, and rules that then meet in one namespace are joined.
*/}}
{{- define "stowage-library.rules" -}}
{{- $values := .root.Values }}
{{- $file := print (.roles | default "roles") (ternary "" "-namespaced" (empty $values.watchNamespaces)) }}
{{- $places := dict
  "lease-namespace" (list ($values.leaderElection.namespace | default .root.Release.Namespace))
  "watched-namespace" $values.watchNamespaces
}}
{{- $places = merge $places (.places | default dict) }}
{{- $rules := dict }}
{{- range $role := include "stowage-library.generated" (list .root $file) | fromJsonArray }}
  {{- $place := $role.metadata.namespace | default "" }}
  {{- range $role.rules }}
    {{- if and (eq $place "lease-namespace") .resourceNames $values.leaderElection.id }}
      {{- $_ := set . "resourceNames" (list $values.leaderElection.id) }}
    {{- end }}
  {{- end }}
  {{- range get $places $place | default (list $place) }}
    {{- $namespace := include "stowage-library.text" . }}
    {{- $_ := set $rules $namespace (concat (get $rules $namespace | default list) $role.rules | uniq) }}
  {{- end }}
{{- end }}
{{- toJson $rules }}
{{- end }}

{{- define "stowage-library.roles" -}}
{{- $root := .root }}
{{- if $root.Values.rbac.create }}
{{- $name := include "stowage-library.clusterName" $root }}
{{- range $namespace, $rules := include "stowage-library.rules" . | fromJson }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $name "labels" (include "stowage-library.labels" $root | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "stowage-library.serviceAccountName" $root | quote }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Viewers may read every namespaced kind. Writing one can be a privilege, so the chart has to name it. */}}
{{- define "stowage-library.userRoles" -}}
{{- $root := .root }}
{{- if and $root.Values.rbac.create $root.Values.rbac.aggregate }}
{{- $rules := dict "view" list "edit" list }}
{{- range include "stowage-library.generated" (list $root "crds") | fromJsonArray }}
  {{- $kind := dict "apiGroups" (list .spec.group) "resources" (list .spec.names.plural) }}
  {{- if eq .spec.scope "Namespaced" }}
    {{- $_ := set $rules "view" (append $rules.view (merge (dict "verbs" (list "get" "list" "watch")) $kind)) }}
  {{- end }}
  {{- if has .spec.names.plural ($.editable | default list) }}
    {{- $verbs := list "create" "delete" "deletecollection" "patch" "update" }}
    {{- $_ := set $rules "edit" (append $rules.edit (merge (dict "verbs" $verbs) $kind)) }}
  {{- end }}
{{- end }}
{{- range $role, $granted := $rules }}
{{- if $granted }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:%s" (include "stowage-library.clusterName" $root) $role | quote }}
  labels:
    {{- include "stowage-library.labels" $root | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules: {{- toYaml $granted | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
