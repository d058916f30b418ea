namespaced:
  # Groups are marked by annotations, which no selector can filter, so it lists and watches the
  # metadata of every Secret. It gets only those in a group, and patches only primaries. It never
  # creates or deletes a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, patch]
cluster: []
# Granted only with the value `configMaps`, for the same reasons as for Secrets.
configMaps:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, patch]
