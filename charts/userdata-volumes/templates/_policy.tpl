{{/* A policy up to its spec, after the binding that enforces it. Takes (list CONTEXT SUFFIX). */}}
{{- define "userdata-volumes.policy" -}}
{{- $root := first . }}
{{- $name := printf "%s.%s.%s" $root.Release.Namespace (include "stowage-library.fullname" $root) (last .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ quote $name }}
  labels: {{- include "stowage-library.labels" $root | nindent 4 }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ quote $name }}
  labels: {{- include "stowage-library.labels" $root | nindent 4 }}
{{- end }}
