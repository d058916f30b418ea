{{/* The part of NOTES.txt that is true of every controller. */}}
{{- define "controller.notes" -}}
{{- $binary := include "controller.binary" . -}}
{{ $binary }} is installed, and watches {{ with .Values.watchNamespaces }}these namespaces: {{ join ", " . }}{{ else }}all namespaces{{ end }}.

  kubectl -n {{ .Release.Namespace }} rollout status deployment/{{ include "controller.fullname" . }}
  kubectl -n {{ .Release.Namespace }} logs deployment/{{ include "controller.fullname" . }}
{{- if not .Values.image.repository }}

image.repository is not set, so the pod starts only on a node that already has
{{ include "controller.image" . }}. No image is published. To build and push one, run this in
the source tree, then upgrade with `--set image.repository=REGISTRY/PREFIX/{{ $binary }}`:

  cargo xtask image {{ $binary }} --push REGISTRY/PREFIX
{{- end }}
{{- if .Values.crds }}
{{- with (include "controller.sortedCrds" . | fromJson).foreign }}

These CRDs were already installed, and this release leaves them as they are:
{{ range . }}
  {{ . }}
{{- end }}

The API server drops any field that they lack. To have this release update them from now on,
upgrade once with:

  --reset-then-reuse-values --set crds.adopt=true --take-ownership --force-conflicts

(Helm 3 has no --force-conflicts and does not need it.)
{{- end }}
{{- end }}
{{- end }}
