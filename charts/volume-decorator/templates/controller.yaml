{{- $args := list (print "--nearly-full-percent=" (int64 .Values.usage.nearlyFullPercent)) }}
{{ include "stowage-library.measuringController" (dict "root" . "args" $args) }}
