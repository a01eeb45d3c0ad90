{{- if .Values.admissionPolicies.volumes }}
{{ include "userdata-volumes.policy" (list . "volumes") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [persistentvolumes]
        operations: [UPDATE]
  matchConditions:
    - name: is-a-home
      expression: "[oldObject, object].all(volume, 'stowage.dev/user' in volume.metadata.?annotations.orValue({}))"
  validations:
    # A restored home names its claim, and would go to any namesake. The binder and the scheduler run under many
    # names, but only they copy the claim's resourceVersion.
    - expression: >-
        !object.spec.?claimRef.?resourceVersion.hasValue() ||
        object.spec.claimRef.?uid.orValue('') == oldObject.spec.?claimRef.?uid.orValue('')
      message: A user's home is bound by userdata-volumes alone. To bind it by hand, leave out claimRef.resourceVersion
      reason: Forbidden
{{- end }}
