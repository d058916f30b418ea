{{- $root := dict "Values" (include "doris-operator.values" . | fromJson) "Chart" .Chart "Release" .Release }}
{{- /* A selector cannot change, so an upgrade from Apache's chart keeps its Deployment's. */}}
{{- $live := lookup "apps/v1" "Deployment" .Release.Namespace (include "controller.fullname" .) }}
{{- $selector := dig "spec" "selector" "matchLabels" dict $live }}
{{- $args := list }}
{{- range .Values.roleEndpoints }}
{{- $args = append $args (printf "--role-endpoint=%s" .) }}
{{- end }}
{{- include "controller.deployment" (dict "root" $root "selector" $selector "args" $args) }}
