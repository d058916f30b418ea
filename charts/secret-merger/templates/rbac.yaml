{{- include "controller.rbac" . }}
{{- $file := .Files.Get "files/rules.yaml" | fromYaml }}
{{- $optional := dict }}
{{- if and .Values.rbac.create .Values.configMaps }}
{{- $_ := set $optional "config-maps" $file.configMaps }}
{{- end }}
{{- if and .Values.rbac.create .Values.copyFromNamespaces }}
{{- $_ := set $optional "copies" $file.copies }}
{{- $name := printf "%s-namespaces" (include "controller.globalName" .) }}
{{- include "controller.grant" (dict "root" . "name" $name "rules" $file.namespaces) }}
{{- end }}
{{- range $ending, $rules := $optional }}
{{- $name := printf "%s-%s" (include "controller.globalName" $) $ending }}
{{- range uniq $.Values.watchNamespaces }}
{{- include "controller.grant" (dict "root" $ "name" $name "namespace" . "rules" $rules) }}
{{- else }}
{{- include "controller.grant" (dict "root" $ "name" $name "rules" $rules) }}
{{- end }}
{{- end }}
