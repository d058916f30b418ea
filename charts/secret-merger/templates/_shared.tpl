{{/*
What every controller's chart installs.

This file is the same, byte for byte, in each chart, and a test keeps it so. A library chart would
need `helm dependency build` before the first install, or a symbolic link that Helm reports on
every command.
*/}}

{{/* The controller's name. It is not .Chart.Name, which a parent chart's alias replaces. */}}
{{- define "controller.binary" -}}
{{- index .Chart.Annotations "controller" }}
{{- end }}

{{- define "controller.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* 55 characters leave room for the suffix of the metrics Service. */}}
{{- define "controller.fullname" -}}
{{- $name := include "controller.name" . }}
{{- $default := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $default | trunc 55 | trimSuffix "-" }}
{{- end }}

{{/* For objects outside the release's namespace, where another release may have the same name. */}}
{{- define "controller.globalName" -}}
{{- include "controller.fullname" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "controller.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "controller.fullname" .) }}
{{- else }}
{{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "controller.selectorLabels" -}}
app.kubernetes.io/name: {{ include "controller.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "controller.labels" -}}
{{- $labels := dict
  "app.kubernetes.io/component" "controller"
  "app.kubernetes.io/version" .Chart.AppVersion
  "app.kubernetes.io/managed-by" .Release.Service
  "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63)
}}
{{- merge (include "controller.selectorLabels" . | fromYaml) $labels .Values.commonLabels | toYaml }}
{{- end }}

{{- define "controller.metadata" -}}
name: {{ include "controller.fullname" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "controller.labels" . | nindent 2 }}
{{- end }}

{{/* The image's repository. `localhost` is the node itself, so no stranger can supply the default. */}}
{{- define "controller.repository" -}}
{{- .Values.image.repository | default (printf "localhost/%s" (include "controller.binary" .)) }}
{{- end }}

{{- define "controller.tag" -}}
{{- .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "controller.image" -}}
{{- include "controller.repository" . }}:{{ include "controller.tag" . }}
{{- with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/*
The Deployment. Takes `root` and, all optional, what one controller adds: lists of `args`, `env`,
`volumes` and `volumeMounts`, and a `selector` to use in place of the standard one.
*/}}
{{- define "controller.deployment" -}}
{{- $own := . }}
{{- with .root -}}
{{- if and (gt (int .Values.replicaCount) 1) (not .Values.leaderElection.enabled) }}
{{- fail "replicaCount above 1 needs leaderElection.enabled, or every replica would act at once" }}
{{- end }}
{{- $selector := $own.selector | default (include "controller.selectorLabels" . | fromYaml) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "controller.metadata" . | nindent 2 }}
  {{- with .Values.deploymentAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  replicas: {{ int .Values.replicaCount }}
  {{- if not .Values.leaderElection.enabled }}
  # With no lease, the old pod must be gone before the new one acts.
  strategy:
    type: Recreate
  {{- else }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  {{- end }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "controller.labels" . | fromYaml) $selector .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "controller.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: {{ include "controller.binary" . }}
          image: {{ include "controller.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- if .Values.leaderElection.enabled }}
            - --leader-elect
            {{- end }}
            - --metrics-bind-address=:{{ int .Values.ports.metrics }}
            - --health-probe-bind-address=:{{ int .Values.ports.health }}
            - --log-format={{ .Values.logFormat }}
            {{- range uniq .Values.watchNamespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- range concat ($own.args | default list) .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- $env := list (dict "name" "LOG_LEVEL" "value" .Values.logLevel) }}
          env:
            {{- /* Server-side apply refuses a name that stands twice, so extraEnv replaces ours. */}}
            {{- $replaced := dict }}
            {{- range .Values.extraEnv }}
            {{- $_ := set $replaced .name true }}
            {{- end }}
            {{- range concat $env ($own.env | default list) }}
            {{- if not (hasKey $replaced .name) }}
            {{- list . | toYaml | nindent 12 }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ int .Values.ports.metrics }}
            - name: health
              containerPort: {{ int .Values.ports.health }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          # A start-up failure is one line that says what to do: show it in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with concat ($own.volumeMounts | default list) .Values.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat ($own.volumes | default list) .Values.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (gt (int .Values.replicaCount) 1) (not .Values.topologySpreadConstraints) }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "controller.selectorLabels" . | nindent 14 }}
      {{- end }}
{{- end }}
{{- end }}

{{/* A role and its binding. Takes `root`, `name`, `rules` and, for a Role, `namespace`. */}}
{{- define "controller.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" .name "labels" (include "controller.labels" .root | fromYaml) }}
{{- with .namespace }}
{{- $_ := set $metadata "namespace" . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "controller.serviceAccountName" .root | quote }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/*
The ServiceAccount and what it may do: the rules of files/rules.yaml, events and its own Lease.
With watchNamespaces nothing is granted across the cluster, so the `cluster` rules are left out.
*/}}
{{- define "controller.rbac" }}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "controller.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "controller.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $file := .Files.Get "files/rules.yaml" | required "files/rules.yaml is missing" | fromYaml }}
{{- with $file.Error }}
{{- fail (printf "files/rules.yaml: %s" .) }}
{{- end }}
{{- $events := dict "apiGroups" (list "events.k8s.io") "resources" (list "events") "verbs" (list "create" "patch") }}
{{- $rules := append ($file.namespaced | default list) $events }}
{{- $name := include "controller.globalName" . }}
{{- range uniq .Values.watchNamespaces }}
{{- include "controller.grant" (dict "root" $ "name" $name "namespace" . "rules" $rules) }}
{{- else }}
{{- include "controller.grant" (dict "root" $ "name" $name "rules" (concat $rules ($file.cluster | default list))) }}
{{- end }}
{{- if .Values.leaderElection.enabled }}
{{- /* A request to create has no name yet, so that verb cannot be limited to one Lease. */}}
{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") }}
{{- $create := merge (dict "verbs" (list "create")) $leases }}
{{- $hold := merge (dict "verbs" (list "get" "update") "resourceNames" (list (index .Chart.Annotations "lease"))) $leases }}
{{- $name := printf "%s-leader-election" (include "controller.fullname" .) }}
{{- include "controller.grant" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" (list $create $hold)) }}
{{- end }}
{{- end }}
{{- end }}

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

{{/* With one replica, a budget would either protect nothing or block a node's drain for ever. */}}
{{- define "controller.podDisruptionBudget" -}}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicaCount) 1) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "controller.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "controller.selectorLabels" . | nindent 6 }}
{{- end }}
{{- end }}

{{- define "controller.serviceMonitor" -}}
{{- if .Values.serviceMonitor.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "controller.fullname" . | replace "." "-" }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "controller.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "controller.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.ports.metrics }}
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "controller.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "controller.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "controller.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      # A metric's own `namespace` label names the object that it is about, not the controller's pod.
      honorLabels: true
      {{- range $field, $value := pick .Values.serviceMonitor "interval" "scrapeTimeout" "relabelings" "metricRelabelings" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}

{{/* The kubelet's probes need no rule: a pod always accepts connections from its own node. */}}
{{- define "controller.networkPolicy" -}}
{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "controller.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "controller.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: metrics
          protocol: TCP
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    {{- toYaml .Values.networkPolicy.egress | nindent 4 }}
{{- end }}
{{- end }}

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
