{{- $args := list (printf "--require-consent=%t" .Values.requireConsent) }}
{{- range .Values.copyFromNamespaces }}
{{- if and $.Values.watchNamespaces (not (has . $.Values.watchNamespaces)) }}
{{- fail (printf "copyFromNamespaces names %s, which watchNamespaces leaves out" .) }}
{{- end }}
{{- $args = append $args (print "--copy-from-namespaces=" .) }}
{{- end }}
{{- if .Values.configMaps }}
{{- $args = append $args "--config-maps" }}
{{- end }}
{{- /* Without this, glibc keeps the memory of large values after they are freed. */}}
{{- $env := list (dict "name" "MALLOC_MMAP_THRESHOLD_" "value" "131072") }}
{{- include "controller.deployment" (dict "root" . "args" $args "env" $env) }}
