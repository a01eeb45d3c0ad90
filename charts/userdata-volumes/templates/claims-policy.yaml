{{- if .Values.admissionPolicies.claims }}
{{ include "userdata-volumes.policy" (list . "claims") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [persistentvolumeclaims, persistentvolumeclaims/status]
        operations: [CREATE, UPDATE]
  variables:
    {{- range $name, $claim := dict "before" "oldObject" "after" "object" }}
    - name: {{ $name }}
      expression: >-
        {{ $claim }} == null ? [] :
        {{ $claim }}.metadata.?annotations.orValue({})
          .filter(key, key in ['stowage.dev/pool', 'stowage.dev/user'])
          .map(key, key + '=' + {{ $claim }}.metadata.annotations[key]) +
        {{ $claim }}.metadata.?labels.orValue({})
          .filter(key, key.startsWith('userdata.stowage.dev/'))
          .map(key, key + '=' + {{ $claim }}.metadata.labels[key]) +
        {{ $claim }}.metadata.?finalizers.orValue([]).filter(name, name == 'stowage.dev/first-volume')
    {{- end }}
  validations:
    # Whoever may patch volumes could move a home without us.
    - expression: >-
        sets.equivalent(variables.before, variables.after) ||
        authorizer.group('').resource('persistentvolumes').check('patch').allowed()
      message: >-
        The annotations stowage.dev/pool and stowage.dev/user, the labels userdata.stowage.dev/* and the finalizer
        stowage.dev/first-volume are reserved for those who may patch PersistentVolumes
      reason: Forbidden
{{- end }}
