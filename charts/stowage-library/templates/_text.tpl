{{/* A scalar as text. `toString` would spell 1048576 from a values file as 1.048576e+06. */}}
{{- define "stowage-library.text" -}}
{{ if kindIs "string" . }}{{ . }}{{ else if not (kindIs "invalid" .) }}{{ toJson . }}{{ end }}
{{- end }}

{{/* A map of scalars, such as labels, with every value as text. */}}
{{- define "stowage-library.textMap" -}}
{{- $texts := dict }}
{{- range $key, $value := . }}
  {{- $_ := set $texts $key (include "stowage-library.text" $value) }}
{{- end }}
{{- toYaml $texts }}
{{- end }}

{{/* The manifests in generated/NAME.yaml, as a JSON array. Takes (list CONTEXT NAME). */}}
{{- define "stowage-library.generated" -}}
{{- $path := printf "generated/%s.yaml" (last .) }}
{{- $root := first . }}
{{- if not ($root.Files.Glob $path) }}
  {{- fail (printf "The chart %s has no file %s" $root.Chart.Name $path) }}
{{- end }}
{{- $manifests := list }}
{{- range regexSplit "(?m)^---\\s*$" ($root.Files.Get $path) -1 }}
  {{- with fromYaml . }}
    {{- if .Error }}{{ fail (printf "%s: %s" $path .Error) }}{{ end }}
    {{- $manifests = append $manifests . }}
  {{- end }}
{{- end }}
{{- toJson $manifests }}
{{- end }}
