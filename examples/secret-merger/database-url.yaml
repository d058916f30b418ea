# A connection string, built from two teams' Secrets. It is not written until both exist.
apiVersion: v1
kind: Secret
metadata:
  name: db-address
  annotations:
    kmerge.io/name: shop-db
stringData:
  host: db.internal
---
apiVersion: v1
kind: Secret
metadata:
  name: db-login
  annotations:
    kmerge.io/name: shop-db
    kmerge.io/share-keys: user, password
stringData:
  user: shop
  password: example/p@ssword
  admin-password: not-shared
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  annotations:
    kmerge.io/name: shop-db
    kmerge.io/primary: ""
    kmerge.io/require: db-address, db-login
    template.kmerge.io/url: postgres://{{ user }}:{{ password | urlencode }}@{{ host }}/shop
