{{- if and .Values.kvdi.enabled .Values.kvdi.clusters .Values.admissionPolicies.maps }}
{{ include "userdata-volumes.policy" (list . "maps") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [configmaps]
        resourceNames:
          {{- range .Values.kvdi.clusters }}
          - {{ print (base .) "-userdata-volume-map" | quote }}
          {{- end }}
        operations: [CREATE, UPDATE]
  validations:
    # An entry chooses the home of a user who has none yet.
    - expression: >-
        object.?data.orValue({}) == (oldObject == null ? {} : oldObject.?data.orValue({})) ||
        authorizer.group('').resource('persistentvolumes').check('patch').allowed()
      message: The entries of a volume map are reserved for those who may patch PersistentVolumes
      reason: Forbidden
{{- end }}
