# Every minute, judge the new traffic to each Service against what it did in the last five weeks.
apiVersion: crd.theia.antrea.io/v1alpha1
kind: ScheduledThroughputAnomalyDetector
metadata:
  name: services
spec:
  schedule: "* * * * *"
  template:
    spec:
      jobType: AUTO
      aggFlow: svc
