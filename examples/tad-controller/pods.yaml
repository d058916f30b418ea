# The traffic to and from the pods of one application, in a window, with fewer alarms.
apiVersion: crd.theia.antrea.io/v1alpha1
kind: ThroughputAnomalyDetector
metadata:
  name: pods
spec:
  jobType: AUTO
  parameters:
    sensitivity: 0.3
  aggFlow: pod
  podLabel: '"app":"web"'
  podNameSpace: shop
  nsIgnoreList: [kube-system]
  startInterval: "2024-05-01T00:00:00Z"
  endInterval: "2024-05-02T00:00:00Z"
