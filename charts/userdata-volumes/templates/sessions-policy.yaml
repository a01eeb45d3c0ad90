{{- if and .Values.kvdi.enabled .Values.admissionPolicies.sessions }}
{{ include "userdata-volumes.policy" (list . "sessions") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [desktops.kvdi.io]
        apiVersions: ['*']
        resources: [sessions]
        operations: [CREATE, UPDATE]
  variables:
    - { name: user, expression: "object.?spec.?user.orValue('')" }
    - { name: cluster, expression: "object.?spec.?vdiCluster.orValue('')" }
    - name: unchanged
      expression: >-
        oldObject != null && oldObject.?spec.?user.orValue('') == variables.user &&
        oldObject.?spec.?vdiCluster.orValue('') == variables.cluster &&
        !{{ include "userdata-volumes.removesUnchecked" . }}
  validations:
    # Whoever may write Templates, as kvdi's own accounts may, already chooses what runs on every home.
    - expression: >-
        variables.unchanged || variables.user in ['', 'anonymous', request.userInfo.username] ||
        authorizer.group('app.kvdi.io').resource('vdiclusters').name(variables.cluster).check('use').allowed() ||
        authorizer.group('desktops.kvdi.io').resource('templates').check('update').allowed()
      message: spec.user must be your own user name, unless you may "use" the VDICluster cluster-wide
      reason: Forbidden
{{- end }}
