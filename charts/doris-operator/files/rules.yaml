namespaced:
  # The clusters. The spec is never written: patch only removes a spent override annotation.
  - apiGroups: [doris.selectdb.com]
    resources: [dorisclusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [doris.selectdb.com]
    resources: [dorisclusters/status]
    verbs: [patch]
  - apiGroups: [disaggregated.cluster.doris.com]
    resources: [dorisdisaggregatedclusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [disaggregated.cluster.doris.com]
    resources: [dorisdisaggregatedclusters/status]
    verbs: [patch]
  # A schedule creates backups and the restores that verify them, and deletes old ones. Patch adds
  # and removes the finalizer of a running job or of a user.
  - apiGroups: [doris.selectdb.com]
    resources: [dorisbackups, dorisrestores]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [doris.selectdb.com]
    resources: [dorisusers]
    verbs: [get, list, watch, patch]
  - apiGroups: [doris.selectdb.com]
    resources: [dorisscheduledbackups]
    verbs: [get, list, watch]
  - apiGroups: [doris.selectdb.com]
    resources: [dorisbackups/status, dorisrestores/status, dorisscheduledbackups/status, dorisusers/status]
    verbs: [patch]
  # What a cluster is made of. Each is deleted when its part leaves the spec, or if a deleted
  # cluster of the same name left it.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, create, patch, delete]
  # Status follows the pods, and a rollout deletes them one at a time.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  # Claims are created for `provisioner: Operator`, expanded, and deleted after a scale-in.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, create, patch, delete]
  # Conf files, the SQL login and its certificates. Only metadata is watched, and only the objects
  # that a cluster names are read.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  # Generated passwords, the record of those that Doris has, and the Secrets of pods and users.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update]
  # For `spec.monitoring`.
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: [get, list, create, patch, delete]
cluster: []
