{{- $args := .Values.requireConsent | ternary (list "--require-consent") list }}
{{- if .Values.configMaps }}
{{- $args = append $args "--config-maps" }}
{{- end }}
{{- include "controller.deployment" (dict "root" . "args" $args) }}
