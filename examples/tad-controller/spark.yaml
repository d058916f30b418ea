# Every Service, on four Spark executors. It waits until the Spark operator is installed.
apiVersion: crd.theia.antrea.io/v1alpha1
kind: ThroughputAnomalyDetector
metadata:
  name: spark
spec:
  jobType: AUTO
  engine: Spark
  executorInstances: 4
  executorCoreRequest: "1"
