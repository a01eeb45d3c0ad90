{{- if .Values.prometheusRule.enabled }}
{{- $name := include "stowage-library.fullname" . }}
{{- /* A claim's series carry the claim's namespace, so only the job tells whose they are. */}}
{{- $job := printf "job=%q" $name }}
{{- $claim := "{{ $labels.namespace }}/{{ $labels.persistentvolumeclaim }}" }}
{{- $see := "kubectl describe pvcr -n {{ $labels.namespace }} {{ $labels.persistentvolumeclaim }}" }}
{{- $reason := "{{ $labels.reason }}" }}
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
        {{- /* Each drops the pod's labels, so that a change of leader does not start an alert anew. */}}
        - alert: ClaimDataAtRisk
          expr: max by (namespace, persistentvolumeclaim, reason) (stowage_claim_finding{ {{- $job }}, reason=~"VolumeDeleting|VolumeLost", severity="critical"})
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: Claim {{ $claim }} has the finding {{ $reason }}. See {{ $see }}
        - alert: ClaimFillingUp
          expr: max by (namespace, persistentvolumeclaim) (stowage_claim_finding{ {{- $job }}, reason="FillingUp", severity!="info"})
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Claim {{ $claim }} will be full within a week. See {{ $see }}
        - alert: ClaimNearlyFull
          expr: max by (namespace, persistentvolumeclaim, reason) (stowage_claim_finding{ {{- $job }}, reason=~"NearlyFull|NearlyOutOfInodes"})
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Claim {{ $claim }} is {{ $reason }}. See {{ $see }}
        - alert: ClaimIsStuck
          expr: max by (namespace, persistentvolumeclaim, reason) (stowage_claim_finding{ {{- $job }}, severity!="info", reason!~"VolumeDeleting|VolumeLost|FillingUp|Nearly.*|RolloutDeadlock|AccessModeConflict|NodeCordoned"})
          for: 15m
          labels: { severity: warning }
          annotations:
            {{- /* A claim that is missing has no runtime object. */}}
            summary: Claim {{ $claim }} has the finding {{ $reason }}. See kubectl stowage report {{ $claim }}
        - alert: ClaimRolloutWillHang
          expr: max by (namespace, persistentvolumeclaim) (stowage_claim_finding{ {{- $job }}, reason="RolloutDeadlock"})
          for: 30m
          labels: { severity: info }
          annotations:
            summary: The next update of a Deployment that mounts claim {{ $claim }} can hang. See {{ $see }}
        - alert: ClaimLongUnused
          expr: |-
            time() - max by (namespace, persistentvolumeclaim) (stowage_claim_idle_since_timestamp_seconds{ {{- $job -}} }) > {{ int64 .Values.alerts.unusedDays }} * 86400
            and on (namespace, persistentvolumeclaim) stowage_claim_use{ {{- $job }}, use=~"Leftover|Unreferenced"}
          for: 30m
          labels: { severity: info }
          annotations:
            summary: No pod has used claim {{ $claim }} for {{ "{{ $value | humanizeDuration }}" }}. See {{ $see }}
        - alert: VolumeNotReclaimed
          expr: max by (persistentvolume, reason) (stowage_unclaimed_volume_capacity_bytes{ {{- $job }}, reason=~"Deleting|ReclaimFailed|Reclaiming"})
          for: 30m
          labels: { severity: warning, namespace: {{ quote .Release.Namespace }} }
          annotations:
            summary: Volume {{ "{{ $labels.persistentvolume }}" }} should be gone, but stays {{ $reason }}. See its Events and its provisioner.
        - alert: ClaimUsageUnreadable
          expr: max by (job, namespace, reason) (stowage_unmeasured_claims{ {{- $job }}, reason=~"Unreachable|UntrustedCertificate|Forbidden|BadReply"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: The usage of {{ "{{ $value }}" }} claims cannot be read ({{ $reason }}), so they may fill unnoticed. See kubectl get pvcr -A
{{- end }}
