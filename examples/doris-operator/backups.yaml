# A backup of cluster `demo` every night, kept for two weeks. The first one is made at once.
apiVersion: v1
kind: Secret
metadata:
  name: backup-keys
stringData:
  AWS_ACCESS_KEY_ID: replace-me
  AWS_SECRET_ACCESS_KEY: replace-me-too
---
apiVersion: doris.selectdb.com/v1alpha1
kind: DorisScheduledBackup
metadata:
  name: nightly
spec:
  clusterName: demo
  schedule: "0 2 * * *"
  timeZone: Europe/Paris
  immediate: true
  retention:
    maxAge: 14d
  alertAfter: 26h
  s3:
    bucket: my-backups
    path: doris/prod
    region: eu-west-1
    credentialsSecret: backup-keys
