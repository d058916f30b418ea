{{- $args := .Values.requireConsent | ternary (list "--require-consent") list }}
{{- if .Values.configMaps }}
{{- $args = append $args "--config-maps" }}
{{- end }}
{{- /* Without this, glibc keeps the memory of large values after they are freed. */}}
{{- $env := list (dict "name" "MALLOC_MMAP_THRESHOLD_" "value" "131072") }}
{{- include "controller.deployment" (dict "root" . "args" $args "env" $env) }}
