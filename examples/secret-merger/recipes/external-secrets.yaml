# External Secrets writes the Secret `db-password`. It overrides a default from Git.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: db-password
spec:
  secretStoreRef:
    kind: SecretStore
    name: vault
  data:
    - secretKey: DB_PASSWORD
      remoteRef:
        key: shop/db
        property: password
  target:
    name: db-password
    template:
      mergePolicy: Merge   # keeps the fetched keys
      metadata:
        annotations:
          kmerge.io/name: shop-env
          kmerge.io/order: "10"
          namespace.kmerge.io/to: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-defaults
  annotations:
    kmerge.io/name: shop-env
stringData:
  DB_HOST: db.internal
  DB_PASSWORD: change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-env
  annotations:
    kmerge.io/name: shop-env
    kmerge.io/primary: ""
    kmerge.io/keys: all
    kmerge.io/type: replace
    kmerge.io/require: db-password
    namespace.kmerge.io/from: ""
