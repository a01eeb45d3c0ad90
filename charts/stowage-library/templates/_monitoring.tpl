{{- define "stowage-library.serviceMonitor" -}}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata: {{- include "stowage-library.metadata" . | nindent 2 }}
spec:
  selector: {{- include "stowage-library.selectorLabels" . | nindent 4 }}
  ports:
    - { name: metrics, port: 8080, targetPort: metrics, protocol: TCP }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "stowage-library.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stowage-library.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "stowage-library.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      {{- /* A gauge's `namespace` is that of its subject, not of the pod. */}}
      honorLabels: true
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ quote . }}
      {{- end }}
{{- end }}
{{- end }}

{{- define "stowage-library.prometheusRule" -}}
{{- $daemonSet := .daemonSet | default false }}
{{- with .root }}
{{- if .Values.prometheusRule.enabled }}
{{- if not .Values.serviceMonitor.enabled }}
  {{- fail "prometheusRule.enabled needs serviceMonitor.enabled, whose series the alerts read" }}
{{- end }}
{{- $name := include "stowage-library.fullname" . }}
{{- /* The Prometheus Operator names a job after its Service. */}}
{{- $ours := printf "{job=%q, namespace=%q}" $name .Release.Namespace }}
{{- $who := printf "%s/%s" .Release.Namespace $name }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stowage-library.labelsWith" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups:
    - name: {{ quote $name }}
      rules:
        - alert: ControllerDown
          expr: absent(up{{ $ours }} == 1)
          for: 10m
          labels: { severity: warning, job: {{ quote $name }}, namespace: {{ quote .Release.Namespace }} }
          annotations:
            summary: No pod of {{ $who }} answers. See the {{ ternary "DaemonSet" "Deployment" $daemonSet }}'s Events and log.
        {{- if not $daemonSet }}
        - alert: ControllerHasNoLeader
          expr: max by (job, namespace) (leader_election_master_status{{ $ours }}) == 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: No pod of {{ $who }} holds the Lease, so none works. See who holds it, and the log.
        {{- end }}
        {{- /* A stalled object is its owner's to mend, and its status says how. */}}
        - alert: ControllerKeepsFailing
          expr: |-
            sum by (job, namespace, controller) (increase(controller_runtime_reconcile_errors_total{{ $ours }}[20m]))
            - sum by (job, namespace, controller) (increase(controller_runtime_terminal_reconcile_errors_total{{ $ours }}[20m]))
            > 0.5
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Reconciles of {{ $who }} keep failing. The log names the objects and the cause.
        - alert: ControllerIsBehind
          expr: min_over_time(sum by (job, namespace, controller) (workqueue_depth{{ $ours }})[15m:1m]) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The queue of {{ $who }} does not drain. See its CPU use, and the API server's latency.
{{- end }}
{{- end }}
{{- end }}
