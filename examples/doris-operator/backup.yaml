# One backup of every database of cluster `demo`. The Secret is in backups.yaml.
apiVersion: doris.selectdb.com/v1alpha1
kind: DorisBackup
metadata:
  name: before-upgrade
spec:
  clusterName: demo
  s3:
    bucket: my-backups
    path: doris/prod
    region: eu-west-1
    credentialsSecret: backup-keys
