# A cluster that takes Stream Loads from outside Kubernetes. Change the range to your clients'.
apiVersion: doris.selectdb.com/v1
kind: DorisCluster
metadata:
  name: loading
spec:
  feSpec:
    replicas: 3
    image: apache/doris:fe-2.1.8
    requests: {cpu: 2, memory: 10Gi}
    service: &outside
      type: LoadBalancer
      spec:
        loadBalancerSourceRanges: [192.0.2.0/24]
  beSpec:
    replicas: 3
    image: apache/doris:be-2.1.8
    requests: {cpu: 4, memory: 16Gi}
    service: *outside
