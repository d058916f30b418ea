# Restores database `shop` as `shop_copy`, from the bucket alone.
apiVersion: doris.selectdb.com/v1alpha1
kind: DorisRestore
metadata:
  name: shop-copy
spec:
  clusterName: demo
  source:
    backup: nightly-20260504-000000
    s3:
      bucket: my-backups
      path: doris/prod
      region: eu-west-1
      credentialsSecret: backup-keys
  databases:
    - name: shop
      into: shop_copy
