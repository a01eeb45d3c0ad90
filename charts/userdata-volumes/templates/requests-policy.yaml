{{- if .Values.admissionPolicies.requests }}
{{ include "userdata-volumes.policy" (list . "requests") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [stowage.dev]
        apiVersions: ['*']
        resources: [uservolumerequests]
        operations: [CREATE, UPDATE]
  matchConditions:
    # The CRD keeps the spec from changing later.
    - name: is-new-or-removes-unchecked
      expression: >-
        oldObject == null || {{ include "userdata-volumes.removesUnchecked" . }}
  validations:
    # Checked without a namespace, or the owner of any namespace could grant it to themselves.
    - expression: >-
        object.spec.user == request.userInfo.username ||
        authorizer.group('stowage.dev').resource('uservolumepools').name(object.spec.pool).check('use').allowed()
      message: spec.user must be your own user name, unless you may "use" the UserVolumePool cluster-wide
      messageExpression: >-
        'spec.user must be your own user name, "' + request.userInfo.username +
        '", unless you may "use" UserVolumePool ' + object.spec.pool + ' cluster-wide'
      reason: Forbidden
{{- end }}
