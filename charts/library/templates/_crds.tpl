{{/*
The CRDs of files/crds.yaml, sorted into those that this release manages (`ours`) and the names of
those that someone else installed (`foreign`). Helm refuses to install over an object that it does
not own, so a foreign CRD is left as it is unless crds.adopt is set.
*/}}
{{- define "controller.sortedCrds" -}}
{{- $ours := list }}
{{- $foreign := list }}
{{- range regexSplit "(?m)^---$" (.Values.crds.enabled | ternary (.Files.Get "files/crds.yaml") "") -1 }}
{{- $crd := fromYaml . }}
{{- with $crd.Error }}
{{- fail (printf "files/crds.yaml: %s" .) }}
{{- end }}
{{- if $crd }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $owner := dig "metadata" "annotations" dict $live }}
{{- $owned := and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- if or (not $live) $owned $.Values.crds.adopt }}
{{- $ours = append $ours $crd }}
{{- else }}
{{- $foreign = append $foreign $crd.metadata.name }}
{{- end }}
{{- end }}
{{- end }}
{{- dict "ours" $ours "foreign" $foreign | toJson }}
{{- end }}

{{/*
CRDs are templates, as Helm never upgrades what is in crds/. Deleting a CRD deletes every object of
its kind, so Helm and Argo CD are both told to keep them.
*/}}
{{- define "controller.crds" }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false,ServerSideApply=true" }}
{{- range (include "controller.sortedCrds" . | fromJson).ours }}
{{- $_ := merge .metadata (dict "annotations" $keep "labels" (include "controller.labels" $ | fromYaml)) }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
