{{- include "controller.rbac" . }}
{{- if and .Values.rbac.create .Values.configMaps }}
{{- $rules := (.Files.Get "files/rules.yaml" | fromYaml).configMaps }}
{{- $name := printf "%s-config-maps" (include "controller.globalName" .) }}
{{- range uniq .Values.watchNamespaces }}
{{- include "controller.grant" (dict "root" $ "name" $name "namespace" . "rules" $rules) }}
{{- else }}
{{- include "controller.grant" (dict "root" $ "name" $name "rules" $rules) }}
{{- end }}
{{- end }}
