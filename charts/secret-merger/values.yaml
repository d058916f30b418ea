image:
  # -- Where you pushed the image, such as `registry.example.com/platform/secret-merger`.
  # No image is published. Empty means `localhost/secret-merger`, the name in the archive that
  # `cargo xtask image` writes, which works once the archive is loaded onto the nodes.
  repository: ""
  # -- Empty means the chart's appVersion.
  tag: ""
  # -- Pins the image, whatever the tag says: `sha256:…`, as `cargo xtask image` prints it.
  digest: ""
  # -- `Always`, `IfNotPresent` or `Never`.
  pullPolicy: IfNotPresent
# -- Secrets for a private registry, such as `[{name: registry-login}]`.
imagePullSecrets: []

# -- Namespaces to watch, which must exist. The chart then grants a Role in each and no ClusterRole.
# Empty means all namespaces.
watchNamespaces: []

# -- Merge across namespaces only when both sides agree: the source with `namespace.kmerge.io/to` and
# the primary with `namespace.kmerge.io/from`. With false, everyone who can create a Secret in a
# watched namespace may read, and feed, every group.
requireConsent: true

# -- The namespaces whose primaries may keep copies in others, with `kmerge.io/copy-to`. Whoever can
# create a Secret in one of them can plant a Secret in every watched namespace. Only with an entry
# here does the chart grant the rights to create and delete.
copyFromNamespaces: []

# -- Let ConfigMaps be sources and primaries too, and grant the rights for that. A Secret never feeds
# a ConfigMap.
configMaps: false

# -- One replica acts, and the others wait to take over.
replicaCount: 1
leaderElection:
  # -- Act only while holding the Lease `secret-merger` in the release's namespace.
  enabled: true
podDisruptionBudget:
  # -- Create a PodDisruptionBudget when there are two replicas or more.
  enabled: true
  # -- A number or a percentage.
  maxUnavailable: 1

# -- The limit leaves room for the largest merge that the controller accepts. Secrets that are in no
# group cost no memory.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 256Mi

# -- `text` or `json`.
logFormat: text
# -- `error`, `warn`, `info`, `debug` or `trace`.
logLevel: info

ports:
  # -- Serves /metrics.
  metrics: 8080
  # -- Serves /healthz and /readyz.
  health: 8081

prometheusRule:
  # -- Alert on a revocation that is held back, on a failing primary or copy, on a certificate
  # that is about to expire, and when no replica leads.
  # Needs the Prometheus operator's CRDs.
  enabled: false
  # -- Labels by which your Prometheus selects rules.
  labels: {}

serviceMonitor:
  # -- Create a Service for the metrics and a ServiceMonitor. Needs the Prometheus operator's CRDs.
  enabled: false
  # -- Labels by which your Prometheus selects ServiceMonitors.
  labels: {}
  # -- How often to scrape, such as `30s`. Empty means Prometheus's default.
  interval: ""
  # -- Empty means Prometheus's default.
  scrapeTimeout: ""
  # -- Rules applied to the target before scraping.
  relabelings: []
  # -- Rules applied to samples before they are stored.
  metricRelabelings: []

networkPolicy:
  # -- Create a NetworkPolicy that admits only scrapes, and lets out only `egress`.
  enabled: false
  # -- Who may scrape the metrics, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  # -- NetworkPolicy egress rules. Add `to` to narrow them, and change any port that differs.
  egress:
    # DNS. OpenShift serves it on 5353.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 5353, protocol: UDP}
        - {port: 5353, protocol: TCP}
    # The API server.
    - ports:
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}

serviceAccount:
  # -- When false, `name` must be an existing account.
  create: true
  # -- Empty means the Deployment's name.
  name: ""
  # -- Annotations for the account.
  annotations: {}
rbac:
  # -- Create the roles and their bindings. files/rules.yaml gives the reason for each rule.
  create: true

# -- The pod's security context. It names no user, so the image's (65532) or the platform's applies.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
# -- The container's security context. Both defaults together meet the `restricted` level.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# -- The pod's node selector.
nodeSelector:
  kubernetes.io/os: linux
# -- The pod's tolerations.
tolerations: []
# -- The pod's affinity.
affinity: {}
# -- When empty, several replicas prefer different nodes.
topologySpreadConstraints: []
# -- The pod's priority class.
priorityClassName: ""

# -- More arguments. `secret-merger --help` lists them.
extraArgs: []
# -- More environment variables, as in a pod. One that the chart also sets replaces the chart's.
extraEnv: []
# -- More volumes for the pod.
extraVolumes: []
# -- More mounts for the container.
extraVolumeMounts: []

# -- Replaces the chart's name in object names and labels.
nameOverride: ""
# -- Replaces the whole name of the Deployment and the objects named after it.
fullnameOverride: ""
# -- Labels for every object.
commonLabels: {}
# -- Annotations for the Deployment.
deploymentAnnotations: {}
# -- Labels for the pod.
podLabels: {}
# -- Annotations for the pod.
podAnnotations: {}
