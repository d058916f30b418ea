# An application's config, from a base and an override. Later sources win.
apiVersion: v1
kind: Secret
metadata:
  name: config-base
  annotations:
    kmerge.io/name: shop-config
stringData:
  config.yaml: |
    database:
      host: db.internal
      port: 5432
      password: change-me
    log: info
---
apiVersion: v1
kind: Secret
metadata:
  name: config-override
  annotations:
    kmerge.io/name: shop-config
    kmerge.io/order: "10"
stringData:
  config.yaml: |
    database:
      password: example-password
---
# The primary: the Secret that pods mount.
apiVersion: v1
kind: Secret
metadata:
  name: config
  annotations:
    kmerge.io/name: shop-config
    kmerge.io/primary: ""
    kmerge.io/type: yaml
    kmerge.io/keys: all
