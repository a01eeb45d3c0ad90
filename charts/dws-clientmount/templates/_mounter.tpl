{{/* Takes .Values.mount. */}}
{{- define "dws-clientmount.mounterArgs" -}}
- mount
- --node-name=$(NODE_NAME)
- {{ print "--state-dir=" .stateDir | quote }}
- --command-timeout={{ .commandTimeout }}
- --check-interval={{ .checkInterval }}
{{- range .roots }}
- {{ print "--mount-root=" . | quote }}
{{- end }}
{{- range .allowOptions }}
- {{ print "--allow-option=" . | quote }}
{{- end }}
{{- with .finalizer }}
- {{ print "--finalizer=" . | quote }}
{{- end }}
{{- end }}

{{/* The values as JSON, with what mounting takes put into the common ones. */}}
{{- define "dws-clientmount.mounterValues" -}}
{{- $values := toJson .Values | fromJson }}
{{- if not $values.mount.roots }}
  {{- fail "mode=mount needs mount.roots, the folders below which it may mount" }}
{{- end }}
{{- if $values.watchNamespaces }}
  {{- fail "mode=mount takes no watchNamespaces: each node serves the namespace of its own name" }}
{{- end }}
{{- $tag := include "stowage-library.text" $values.image.tag | default .Chart.AppVersion }}
{{- $_ := set $values.image "tag" (print (trimSuffix "-mounter" $tag) "-mounter") }}
{{- range $key, $ours := include "dws-clientmount.mounterPod" $values.mount | fromYaml }}
  {{- if kindIs "slice" $ours }}{{ $ours = concat $ours (get $values $key | default list) }}{{ end }}
  {{- $_ := set $values $key $ours }}
{{- end }}
{{- toJson $values }}
{{- end }}

{{/* Takes .Values.mount. Lists go before the user's own, and maps replace them. */}}
{{- define "dws-clientmount.mounterPod" -}}
{{- $roots := list }}
{{- range .roots }}{{ $roots = append $roots (clean .) | uniq }}{{ end -}}
podSecurityContext: { runAsUser: 0, runAsGroup: 0 }
securityContext: { privileged: true, readOnlyRootFilesystem: true }
extraEnv:
  - name: NODE_NAME
    valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
  {{- /* LVM would wait for udev on a semaphore that the pod does not share. So it makes the nodes itself. */}}
  - { name: DM_DISABLE_UDEV, value: "1" }
extraVolumes:
  - { name: dev, hostPath: { path: /dev, type: Directory } }
  - { name: state, hostPath: { path: {{ quote .stateDir }}, type: DirectoryOrCreate } }
  - { name: lvm-config, hostPath: { path: {{ quote .lvmConfigDir }}, type: DirectoryOrCreate } }
  - { name: lvm-run, hostPath: { path: /run/lvm, type: DirectoryOrCreate } }
  - { name: lvm-locks, hostPath: { path: /run/lock/lvm, type: DirectoryOrCreate } }
  {{- range $i, $path := $roots }}
  - { name: root-{{ $i }}, hostPath: { path: {{ quote $path }}, type: DirectoryOrCreate } }
  {{- end }}
extraVolumeMounts:
  - { name: dev, mountPath: /dev }
  - { name: state, mountPath: {{ quote .stateDir }} }
  - { name: lvm-config, mountPath: /etc/lvm, readOnly: true }
  - { name: lvm-run, mountPath: /run/lvm }
  - { name: lvm-locks, mountPath: /run/lock/lvm }
  {{- range $i, $path := $roots }}
  - { name: root-{{ $i }}, mountPath: {{ quote $path }}, mountPropagation: Bidirectional }
  {{- end }}
{{- end }}
