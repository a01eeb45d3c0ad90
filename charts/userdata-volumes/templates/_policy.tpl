{{/* The name of a policy, and of its binding. Takes (list CONTEXT SUFFIX). */}}
{{- define "userdata-volumes.policyName" -}}
{{ (first .).Release.Namespace }}.{{ include "stowage-library.fullname" (first .) }}.{{ last . }}
{{- end }}

{{/* A policy up to its spec, after the binding that enforces it. Takes (list CONTEXT SUFFIX). */}}
{{- define "userdata-volumes.policy" -}}
{{- $root := first . }}
{{- $name := include "userdata-volumes.policyName" . }}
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

{{/* CEL: whether an update removes the annotation of an object that no policy checked. */}}
{{- define "userdata-volumes.removesUnchecked" -}}
([oldObject, object].map(o, 'stowage.dev/unchecked' in o.metadata.?annotations.orValue({})) == [true, false])
{{- end }}
