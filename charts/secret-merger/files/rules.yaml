namespaced:
  # Groups are marked by annotations, which no selector can filter, so it lists and watches the
  # metadata of every Secret. It gets only those in a group, and patches only primaries.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, patch]
cluster: []
# Granted only with the value `configMaps`, for the same reasons as for Secrets.
configMaps:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, patch]
# Granted only with the value `copyFromNamespaces`. A copy is a Secret or a ConfigMap.
copies:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, patch, create, delete]
# With the same value, and always across the cluster: to find the namespaces that get a copy.
namespaces:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
