# Did anything send unusually much out of the cluster, or to an address never seen before?
apiVersion: crd.theia.antrea.io/v1alpha1
kind: ThroughputAnomalyDetector
metadata:
  name: external
spec:
  jobType: AUTO
  aggFlow: external
