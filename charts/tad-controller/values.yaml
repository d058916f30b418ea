image:
  # -- Where you pushed the image, such as `registry.example.com/platform/tad-controller`.
  # No image is published. Empty means `localhost/tad-controller`, the name in the archive that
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
# -- Jobs in these namespaces see all flows, as do those in the release's. Any other job sees only
# the flows with one end in its own namespace. `["*"]` names every namespace.
allFlowsNamespaces: []

clickhouse:
  # -- ClickHouse's `http://` or `https://` address, without credentials. The default is Theia's.
  url: http://clickhouse-clickhouse.flow-visibility.svc:8123
  # -- The database that holds the tables.
  database: default
  # -- Create the table of flows, for Antrea 2.x to write to, if it is missing.
  createFlowsTable: false
  # -- The ClickHouse cluster on which to create tables. Empty means that of a Distributed flows
  # table, or a single server.
  cluster: ""
  # -- The table of flows to read.
  flowsTable: flows
  # -- The table to write anomalies to. The controller creates it.
  resultsTable: tadetector
  # -- The table in which schedules keep their series' buckets. The controller creates it.
  seriesTable: tadetector_series
  # -- How many seconds after its `timeInserted` a flow is visible to queries. Raise it if replicas lag.
  insertLag: 5
  credentials:
    # -- A Secret in the release's namespace; Theia's is `clickhouse-secret`. It is mounted, so a new
    # password takes effect without a restart. Empty means ClickHouse's `default` user.
    secretName: ""
    # -- The Secret's key for the user.
    usernameKey: username
    # -- The Secret's key for the password.
    passwordKey: password
  ca:
    # -- A Secret with the CA of an `https://` address. Empty means the public roots in the image.
    secretName: ""
    # -- The Secret's key for the PEM bundle.
    key: ca.crt

# -- How often Antrea's flow aggregator writes a record of a running connection, in seconds: its
# `activeFlowRecordTimeout`.
flowRecordInterval: 60

# -- The namespace of a theia-manager that keeps running, such as `flow-visibility`. The jobs in it
# are left to Theia. Empty means that there is none.
theiaNamespace: ""
# -- Also delete rows that have no job and no recorded owner, such as those that Theia left.
# Set it only if no other cluster writes to the results table.
sweepUnowned: false

# -- The engine of a job that names none: `embedded` or `spark`.
defaultEngine: embedded
# -- How many jobs run at once. The rest wait as SCHEDULED, and namespaces take turns.
maxConcurrentJobs: 2

# For jobs on Spark. The account and the Secret must exist in each such job's namespace.
spark:
  # -- The job's image, with its tag. Empty means `<image.repository>-spark` at the controller's
  # tag, which `cargo xtask image tad-controller --base …` builds.
  image: ""
  # -- The version of Spark in that image. Empty means the controller's default.
  version: ""
  # -- The driver's ServiceAccount.
  serviceAccount: theia-spark
  # -- The Secret with the job's ClickHouse `username` and `password`.
  secretName: clickhouse-secret
  # -- Fail a job if it is not running after this many seconds. 0 waits for ever.
  startTimeout: 1800

prometheusRule:
  # -- Alert on each incident, when flows stop arriving, when a schedule stops succeeding, and when
  # no replica leads. Needs the Prometheus operator's CRDs.
  enabled: false
  # -- Labels by which your Prometheus selects rules.
  labels: {}

grafanaDashboard:
  # -- Create a ConfigMap with a dashboard for Grafana's ClickHouse data source.
  enabled: false
  # -- Labels by which your Grafana's sidecar finds dashboards.
  labels:
    grafana_dashboard: "1"

crds:
  # -- Install and upgrade the CRDs. Uninstalling never deletes them.
  enabled: true
  # -- Manage a CRD that someone else installed, which is otherwise left as it is. The first time,
  # Helm also needs `--take-ownership`, and Helm 4 `--force-conflicts`.
  adopt: false

# -- One replica acts, and the others wait to take over.
replicaCount: 1
leaderElection:
  # -- Act only while holding the Lease `tad-controller` in the release's namespace.
  enabled: true
podDisruptionBudget:
  # -- Create a PodDisruptionBudget when there are two replicas or more.
  enabled: true
  # -- A number or a percentage.
  maxUnavailable: 1

# -- Memory follows the longest series and the jobs that run at once. Detection uses every
# core that it is given, so set a CPU limit to hold it back.
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 512Mi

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

networkPolicy:
  # -- Create a NetworkPolicy that admits only scrapes, and lets out only `egress`.
  enabled: false
  # -- Who may scrape the metrics, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  # -- NetworkPolicy egress rules. Add `to` to narrow them, and change any port that differs.
  egress:
    # DNS. OpenShift serves it on port 5353.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 5353, protocol: UDP}
        - {port: 5353, protocol: TCP}
    # The API server.
    - ports:
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
    # ClickHouse, over HTTP and HTTPS.
    - ports:
        - {port: 8123, protocol: TCP}
        - {port: 8443, protocol: TCP}
    # A Spark driver's UI, for progress.
    - ports:
        - {port: 4040, protocol: TCP}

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

# -- More arguments. `tad-controller --help` lists them.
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
