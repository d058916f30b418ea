# Apply this in each namespace that is to have the logins of the namespace `registry`.
apiVersion: v1
kind: Secret
metadata:
  name: registry-login
  annotations:
    kmerge.io/name: registry-login
    kmerge.io/primary: ""
    namespace.kmerge.io/from: registry
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: "{}"
