{{- if .Values.prometheusRule.enabled }}
{{- $name := include "stowage-library.fullname" . }}
{{- $job := printf "job=%q" $name }}
{{- $claim := "{{ $labels.namespace }}/{{ $labels.persistentvolumeclaim }}" }}
{{- $see := "kubectl describe pvc -n {{ $labels.namespace }} {{ $labels.persistentvolumeclaim }}" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ print $name "-claims" | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stowage-library.labelsWith" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups:
    - name: {{ print $name "-claims" | quote }}
      rules:
        {{- /* Each drops the pod's labels, which would change with the leader. */}}
        - alert: ClaimAlmostFull
          expr: |-
            max by (namespace, persistentvolumeclaim) (stowage_autogrow_used_ratio{ {{- $job -}} }) > 0.95
            unless on (namespace, persistentvolumeclaim) stowage_autogrow_state{ {{- $job }}, state=~"Enough|ReadOnly"}
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: Claim {{ $claim }} is {{ "{{ $value | humanizePercentage }}" }} full, and has not grown. See {{ $see }}
        - alert: ClaimCannotGrow
          expr: max by (namespace, persistentvolumeclaim, state) (stowage_autogrow_state{ {{- $job }}, state=~"LimitReached|QuotaExceeded|ResizeRefused|RequestDenied|FileSystemNotGrown|Paused|Moving|ClassCannotGrow|SharedFileSystem|InvalidAnnotation"})
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: Claim {{ $claim }} cannot grow ({{ "{{ $labels.state }}" }}). See {{ $see }}
        - alert: ClaimGrowthIsStuck
          expr: max by (namespace, persistentvolumeclaim) (stowage_autogrow_state{ {{- $job }}, state="Growing"})
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Claim {{ $claim }} has asked for more, and the storage has not followed. See {{ $see }}
        - alert: ClaimIsUnmeasured
          expr: max by (namespace, persistentvolumeclaim) (stowage_autogrow_state{ {{- $job }}, state=~"Measuring|NotReported|NodeUnknown|Unreachable|UntrustedCertificate|Forbidden|BadReply"})
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: No kubelet has fresh figures of claim {{ $claim }}, so it would fill without growing. See {{ $see }}
{{- end }}
