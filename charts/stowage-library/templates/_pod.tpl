{{/* Not empty for one of our own names with no registry, which a kubelet would take for a name on Docker Hub. */}}
{{- define "stowage-library.isLocalImage" -}}
{{- if and (not (.Values.global).imageRegistry) (hasPrefix "stowage/" (.Values.image.repository | default "")) }}true{{ end }}
{{- end }}

{{- define "stowage-library.image" -}}
{{- $image := .Values.image }}
{{- if include "stowage-library.isLocalImage" . }}localhost/{{ end }}
{{- with (.Values.global).imageRegistry }}{{ trimSuffix "/" . }}/{{ end }}
{{- required "Set image.repository" $image.repository }}:
{{- include "stowage-library.text" $image.tag | default .Chart.AppVersion | required "Set image.tag" }}
{{- with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* A pod template. Takes a dict of root and args. */}}
{{- define "stowage-library.pod" -}}
{{- $root := .root }}
{{- $values := $root.Values -}}
metadata:
  labels: {{- include "stowage-library.labelsWith" (list $root $values.podLabels) | nindent 4 }}
  {{- with $values.podAnnotations }}
  annotations: {{- include "stowage-library.textMap" . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "stowage-library.serviceAccountName" $root | quote }}
  automountServiceAccountToken: true
  enableServiceLinks: false
  {{- /* Finishing the passes under way and releasing the Lease takes up to 26 s. */}}
  terminationGracePeriodSeconds: 30
  containers:
    - {{ include "stowage-library.container" . | indent 6 | trim }}
  {{- with concat (($values.global).imagePullSecrets | default list) ($values.imagePullSecrets | default list) }}
  {{- $names := list }}
  {{- range . }}{{ $names = append $names (ternary (dict "name" .) . (kindIs "string" .)) }}{{ end }}
  imagePullSecrets: {{- uniq $names | toYaml | nindent 4 }}
  {{- end }}
  {{- with $values.podSecurityContext }}
  securityContext: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.extraVolumes }}
  volumes: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.nodeSelector }}
  nodeSelector: {{- include "stowage-library.textMap" . | nindent 4 }}
  {{- end }}
  {{- with $values.tolerations }}
  tolerations: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.affinity }}
  affinity: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.topologySpreadConstraints }}
  {{- $ours := dict "matchLabels" (include "stowage-library.selectorLabels" $root | fromYaml) }}
  topologySpreadConstraints:
    {{- range . }}
    - {{ set (deepCopy .) "labelSelector" (dig "labelSelector" $ours .) | toYaml | indent 6 | trim }}
    {{- end }}
  {{- end }}
  {{- with $values.priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
{{- end }}

{{- define "stowage-library.container" -}}
{{- $values := .root.Values -}}
name: controller
image: {{ include "stowage-library.image" .root | quote }}
{{- /* A pull from localhost would go to whichever pod holds the node's port 443. */}}
imagePullPolicy: {{ if include "stowage-library.isLocalImage" .root }}Never{{ else }}{{ $values.image.pullPolicy }}{{ end }}
args:
  {{- range concat .args (list (print "--log-level=" ($values.logLevel | default "info"))) ($values.extraArgs | default list) }}
  - {{ include "stowage-library.text" . | quote }}
  {{- end }}
ports:
  - { name: metrics, containerPort: 8080, protocol: TCP }
  - { name: health, containerPort: 8081, protocol: TCP }
{{- /* One thread serves the probes and reads a large cluster's lists, so they allow for a pause. */}}
startupProbe:
  httpGet: { path: /healthz, port: health }
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 60
livenessProbe:
  httpGet: { path: /healthz, port: health }
  periodSeconds: 20
  timeoutSeconds: 10
readinessProbe:
  httpGet: { path: /readyz, port: health }
  periodSeconds: 5
  timeoutSeconds: 5
terminationMessagePolicy: FallbackToLogsOnError
{{- with $values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.securityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.extraEnv }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.extraVolumeMounts }}
volumeMounts: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
