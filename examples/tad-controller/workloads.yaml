# Each workload of one namespace, in buckets of five minutes. It needs no pod labels.
apiVersion: crd.theia.antrea.io/v1alpha1
kind: ThroughputAnomalyDetector
metadata:
  name: workloads
spec:
  jobType: AUTO
  aggFlow: workload
  podNameSpace: shop
  interval: 5m
  parameters:
    minThroughput: 1000000
