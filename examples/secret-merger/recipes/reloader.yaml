# Reloader restarts this Deployment when the data of the primary `config` changes.
# `config` is from ../config.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  annotations:
    secret.reloader.stakater.com/reload: config
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: shop
          image: registry.example.com/shop:1
          volumeMounts:
            - {name: config, mountPath: /etc/shop}
      volumes:
        - name: config
          secret:
            secretName: config
            # With the key named here, the pod does not start until it is merged.
            items:
              - {key: config.yaml, path: config.yaml}
