# One pull secret for two registries. Each registry's login is taken whole from one source.
apiVersion: v1
kind: Secret
metadata:
  name: login-apps
  annotations:
    kmerge.io/name: registry-logins
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"apps.example.com": {"username": "ci", "password": "example"}}}'
---
apiVersion: v1
kind: Secret
metadata:
  name: login-tools
  annotations:
    kmerge.io/name: registry-logins
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"tools.example.com": {"username": "ops", "password": "example"}}}'
---
apiVersion: v1
kind: Secret
metadata:
  name: pull-secret
  annotations:
    kmerge.io/name: registry-logins
    kmerge.io/primary: ""
type: kubernetes.io/dockerconfigjson
stringData:
  # The API server requires this key, with JSON in it.
  .dockerconfigjson: "{}"
