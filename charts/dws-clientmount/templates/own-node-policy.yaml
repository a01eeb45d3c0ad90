{{- /* All the mounters share one account, and RBAC cannot tell them apart. A pod's token names its node. */}}
{{- if and (eq .Values.mode "mount") .Values.rbac.create }}
{{- $name := printf "%s.%s.own-node" .Release.Namespace (include "stowage-library.fullname" .) }}
{{- $account := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "stowage-library.serviceAccountName" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ quote $name }}
  labels: {{- include "stowage-library.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [dataworkflowservices.github.io]
        apiVersions: ['*']
        resources: [clientmounts, clientmounts/status]
        operations: ['*']
      - apiGroups: ['', events.k8s.io]
        apiVersions: ['*']
        resources: [configmaps, events]
        operations: ['*']
  matchConditions:
    - name: mounter
      expression: {{ printf "request.userInfo.username == %q" $account | quote }}
  validations:
    - expression: >-
        request.namespace in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
      message: A mounter may write only in the namespace that has the name of its pod's node
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ quote $name }}
  labels: {{- include "stowage-library.labels" . | nindent 4 }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
{{- end }}
