# The controller reads no Secret: ClickHouse's credentials are mounted.
namespaced:
  # Jobs are watched, annotated with their engine, and created and deleted as the runs of a
  # schedule.
  - apiGroups: [crd.theia.antrea.io]
    resources: [throughputanomalydetectors]
    verbs: [get, list, watch, patch, create, delete]
  # Schedules are only read.
  - apiGroups: [crd.theia.antrea.io]
    resources: [scheduledthroughputanomalydetectors]
    verbs: [get, list, watch]
  # The status of both says how far they are and what was found.
  - apiGroups: [crd.theia.antrea.io]
    resources:
      - throughputanomalydetectors/status
      - scheduledthroughputanomalydetectors/status
    verbs: [patch]
  # Owner references that hold up their owner's deletion need this, where the cluster checks.
  - apiGroups: [crd.theia.antrea.io]
    resources:
      - throughputanomalydetectors/finalizers
      - scheduledthroughputanomalydetectors/finalizers
    verbs: [update]
  # A job on Spark is a SparkApplication, which is followed and then deleted.
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [get, list, watch, create, delete]
  # A pod of Spark says why it does not start.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  # The silence of a Service that was deleted is no outage.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  # A namespace's uid names this install as the owner of its rows. In a Role, this rule covers only
  # the Role's own namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
cluster: []
