{{- /* What `rbac --kvdi-clusters` adds to the generated roles: each cluster's volume map, by name. */}}
{{- if and .Values.rbac.create .Values.kvdi.enabled }}
{{- range uniq .Values.kvdi.clusters }}
{{- $name := printf "%s:map:%s" (include "stowage-library.clusterName" $) (base .) }}
{{- $metadata := dict "name" $name "namespace" (dir .) "labels" (include "stowage-library.labels" $ | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [{{ print (base .) "-userdata-volume-map" | quote }}]
    verbs: [create, get, list, patch, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "stowage-library.serviceAccountName" $ | quote }}
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
{{- end }}
