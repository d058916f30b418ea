image:
  # -- Where you pushed the image, such as `registry.example.com/platform/doris-operator`.
  # No image is published. Empty means `localhost/doris-operator`, the name in the archive that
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

# -- S3 endpoints besides Amazon's at which retention may use the operator's own AWS role, such as
# `[https://s3.example.com]`. Each request gives them the role's session token.
roleEndpoints: []

crds:
  # -- Install and upgrade the CRDs. Uninstalling never deletes them.
  enabled: true
  # -- Manage a CRD that someone else installed, which is otherwise left as it is. The first time,
  # Helm also needs `--take-ownership`, and Helm 4 `--force-conflicts`.
  adopt: false

# -- One replica acts, and the others wait to take over.
replicaCount: 1
leaderElection:
  # -- Act only while holding the Lease `e1370669.selectdb.com` in the release's namespace.
  enabled: true
podDisruptionBudget:
  # -- Create a PodDisruptionBudget when there are two replicas or more.
  enabled: true
  # -- A number or a percentage.
  maxUnavailable: 1

# -- Memory follows the number of Doris clusters. The request fits 200 of them.
resources:
  requests:
    cpu: 20m
    memory: 48Mi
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

prometheusRule:
  # -- Alert on a missing master, a dead backend, a full disk, journal lag, a blocked operation and
  # an old backup. Needs the Prometheus operator's CRDs.
  enabled: false
  # -- Labels by which your Prometheus selects rules.
  labels: {}

grafanaDashboard:
  # -- Create a ConfigMap with a Grafana dashboard.
  enabled: false
  # -- Labels by which Grafana's sidecar finds dashboards.
  labels:
    grafana_dashboard: "1"

networkPolicy:
  # -- Create a NetworkPolicy that admits only scrapes, and lets out only `egress`.
  enabled: false
  # -- Who may scrape the metrics, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  # -- NetworkPolicy egress rules. Add `to` to narrow them, and change any port that differs.
  egress:
    # DNS. OpenShift's listens on 5353.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 5353, protocol: UDP}
        - {port: 5353, protocol: TCP}
    # The API server, and S3 over HTTPS.
    - ports:
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
    # The agent of EKS Pod Identity.
    - to:
        - ipBlock: {cidr: 169.254.170.23/32}
        - ipBlock: {cidr: "fd00:ec2::23/128"}
      ports:
        - {port: 80, protocol: TCP}
    # FE's query_port, http_port and edit_log_port.
    - ports:
        - {port: 9030, protocol: TCP}
        - {port: 8030, protocol: TCP}
        - {port: 9010, protocol: TCP}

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

# -- More arguments. `doris-operator --help` lists them.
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

# The values of Apache's chart, so that an existing values file keeps working.
dorisOperator:
  image:
    # -- Used, with `tag`, while `image.repository` is empty. It must hold this operator's image.
    repository: ""
    # -- Used while `image.repository` and `image.tag` are empty.
    tag: ""
    # -- Added to `imagePullSecrets`.
    imagePullSecret: ""
    # -- Replaces `image.pullPolicy`.
    imagePullPolicy: ""
  # -- Added to `nodeSelector`.
  nodeSelector: {}
  # -- Added to `tolerations`.
  tolerations: []
  # -- Replaces `affinity.nodeAffinity`.
  nodeAffinity: {}
  # -- Replaces `resources`, whole.
  resources: {}
  # -- Let the built-in `view`, `edit` and `admin` roles read or change our kinds.
  enableAggregatedClusterRole: false
