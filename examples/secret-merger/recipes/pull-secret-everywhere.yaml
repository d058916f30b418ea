# Merges the logins of the namespace `registry`, and keeps a copy in every other namespace.
apiVersion: v1
kind: Secret
metadata:
  name: registry-login
  namespace: registry
  annotations:
    kmerge.io/name: registry-login
    kmerge.io/primary: ""
    kmerge.io/copy-to: "*"
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: "{}"
