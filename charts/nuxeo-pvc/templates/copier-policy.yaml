{{- /* Whoever may create any pod in a namespace has its Secrets, its accounts and perhaps its nodes. RBAC cannot narrow that. */}}
{{- if and .Values.migration.live .Values.rbac.create }}
{{- $name := printf "%s.%s.copier" .Release.Namespace (include "stowage-library.fullname" .) }}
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
      - apiGroups: ['', networking.k8s.io]
        apiVersions: ['*']
        resources: [pods, secrets, networkpolicies]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: controller
      expression: {{ printf "request.userInfo.username == %q" $account | quote }}
    - name: not-an-offline-copy
      expression: {{ printf "request.namespace != %q || request.resource.resource != 'pods' || request.operation != 'CREATE'" (.Values.migration.namespace | default .Release.Namespace) | quote }}
  variables:
    - name: it
      expression: 'dyn(object == null ? oldObject : object)'
    - name: isNewPod
      expression: request.resource.resource == 'pods' && request.operation == 'CREATE'
    - name: contexts
      expression: '[variables.it.spec.?securityContext.orValue({})] + variables.it.spec.containers.map(c, c.?securityContext.orValue({}))'
  validations:
    - expression: >-
        variables.it.metadata.name.startsWith('stowage-move-') && 'stowage.dev/copying' in variables.it.metadata.?labels.orValue({})
      message: The controller may touch only what a move creates
    - expression: >-
        request.operation != 'UPDATE' ||
        (variables.it.spec == dyn(oldObject).spec && object.metadata.labels == oldObject.metadata.labels)
      message: The controller may only annotate a copying pod
    - expression: request.resource.resource != 'secrets' || variables.it.type == 'Opaque'
      message: A move's Secret is Opaque
    - expression: >-
        request.resource.resource != 'networkpolicies' ||
        ('stowage.dev/copying' in variables.it.spec.podSelector.?matchLabels.orValue({}) &&
        variables.it.spec.?egress.orValue([]).all(rule, has(rule.to) &&
          rule.to.all(peer, size(peer) == 1 && 'stowage.dev/copying' in peer.?podSelector.matchLabels.orValue({}))))
      message: A move's NetworkPolicy selects only its pods
    - expression: >-
        request.operation != 'CREATE' || object.metadata.labels.all(key, key in ['stowage.dev/copying', 'sidecar.istio.io/inject'])
      message: What a move creates has no label that a Service or a controller could select
    - expression: >-
        !variables.isNewPod || (
          !variables.it.spec.?automountServiceAccountToken.orValue(true) &&
          variables.it.spec.?serviceAccountName.orValue('default') == 'default' &&
          variables.it.spec.containers.all(c, !has(c.envFrom) && c.?env.orValue([]).all(e, !has(e.valueFrom))) &&
          variables.it.spec.?volumes.orValue([]).all(v, has(v.persistentVolumeClaim) || (has(v.projected) &&
            v.projected.sources.all(s, has(s.downwardAPI) || s.?secret.name.orValue('').startsWith('stowage-move-')))))
      message: A copying pod gets claims and its move's Secret, and no account
    - expression: >-
        !variables.isNewPod || (
          ['initContainers', 'hostNetwork', 'hostPID', 'hostIPC', 'resourceClaims', 'runtimeClassName'].all(field, !(field in variables.it.spec)) &&
          variables.it.spec.containers.all(c, !has(c.ports) && !has(c.lifecycle) && !has(c.livenessProbe) && !has(c.startupProbe) &&
            !c.?readinessProbe.httpGet.hasValue() && !c.?readinessProbe.tcpSocket.host.hasValue()) &&
          object.metadata.?annotations.orValue({}).all(key, !key.matches('apparmor|cni|iam[.]')) &&
          !variables.it.spec.?priorityClassName.orValue('').startsWith('system-') &&
          variables.contexts.all(c,
            c.all(field, field in ['runAsUser', 'runAsGroup', 'seccompProfile', 'seLinuxOptions', 'allowPrivilegeEscalation', 'readOnlyRootFilesystem', 'capabilities']) &&
            c.?seccompProfile.type.orValue('RuntimeDefault') == 'RuntimeDefault' &&
            c.?seLinuxOptions.orValue({}).all(field, field == 'level') &&
            c.?capabilities.add.orValue([]).all(name, name in ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'MKNOD', 'SETFCAP'])))
      message: A copying pod has no hold on its node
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
